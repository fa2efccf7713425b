import { hostname as machineName } from 'node:os';
import type { MiddlewareHandler } from 'hono';
import { canonicalIp } from '../../base/ip-address';
import { DEFAULT_HOST, isLoopback, withoutBrackets, type ConsoleOptions } from './console-options';
import { Refusal } from './refusal';

const PROXY_HEADERS = ['Forwarded', 'X-Forwarded-For', 'X-Forwarded-Host', 'X-Forwarded-Proto', 'X-Real-IP'];

/**
 * Any site can point its own name at this address, and its scripts could then read the replies. It can't do that with an
 * IP address or with a name that the operator gave. The port doesn't count, since a tunnel changes it.
 */
export function isKnownHost(
  hostname: string,
  { host = DEFAULT_HOST, publicOrigins = [] }: Pick<ConsoleOptions, 'host' | 'publicOrigins'>,
): boolean {
  if (isLoopback(hostname) || publicOrigins.some((origin) => new URL(origin).hostname === hostname)) return true;
  if (isLoopback(host)) return false;
  const isAddress = canonicalIp(withoutBrackets(hostname)) !== undefined;
  return isAddress || hostname === host.toLowerCase() || hostname === machineName().toLowerCase();
}

/** For every request. */
export function hostCheck(options: ConsoleOptions): MiddlewareHandler {
  return ({ req: request }, next) => {
    if (!isKnownHost(new URL(request.url).hostname, options)) {
      throw new Refusal('FORBIDDEN', "This console doesn't answer to that name. Give it the address as a public URL.");
    }
    // A proxy that rewrites Host would otherwise open a console that has no login to the proxy's whole network.
    if (!options.users?.length && PROXY_HEADERS.some((name) => request.header(name) !== undefined)) {
      throw new Refusal('FORBIDDEN', 'Behind a proxy, this console needs a login and its public URL.');
    }
    return next();
  };
}

/** For /api. Other sites may link to the pages, but only the console's own pages may ask it anything. */
export function originCheck({ publicOrigins = [] }: ConsoleOptions): MiddlewareHandler {
  return ({ req: request }, next) => {
    const origin = request.header('Origin');
    // Browsers leave it out of a GET, and say by the other header who asks.
    const isOwn =
      origin === undefined
        ? request.method === 'GET'
        : origin === new URL(request.url).origin || publicOrigins.includes(origin);
    if (!isOwn || !['same-origin', 'none'].includes(request.header('Sec-Fetch-Site') ?? 'none')) {
      throw new Refusal(
        'FORBIDDEN',
        "The request doesn't come from this console's own pages. Behind a proxy, give the console its public URL.",
      );
    }
    return next();
  };
}
