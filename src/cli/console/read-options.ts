import { dirname } from 'node:path';
import type * as Tls from 'node:tls';
import { fileURLToPath } from 'node:url';
import { messageOf } from '../../base/millrace-error';
import { readUpTo } from '../../entry/bounded-file';
import { loadPackage } from '../../platform/load-package';
import { hostAndPort } from '../../ports/network';
import { DEFAULT_HOST, isExposed, type ConsoleOptions } from '../../ui/server/console-options';
import { DEFAULT_CONSOLE_PORT, PASSWORD_VARIABLE, type ConsoleFlags, type FlagPrefix } from './console-flags';
import { readUsers, type Variables } from './read-users';

const MAX_PEM_BYTES = 1024 * 1024;

/** Where cli.js and the console's assets are. In a bundle, the module's URL is a path. */
export function bundleFolder(): string {
  const url = import.meta.url;
  return dirname(url.startsWith('file:') ? fileURLToPath(url) : url);
}

/** Reads the files that the flags name, and refuses what can't work or isn't safe. */
export function readConsoleOptions(flags: ConsoleFlags, variables: Variables): ConsoleOptions {
  const { prefix, host } = flags;
  const options = {
    host,
    port: flags.port ?? DEFAULT_CONSOLE_PORT,
    mayChangePort: flags.port === undefined,
    isReadOnly: flags.readOnly === true,
    users: readUsers(flags.usersFile, variables),
    publicOrigins: flags.publicUrl?.map((url) => originOf(url, prefix)),
    tls: readTls(flags),
    assetsFolder: bundleFolder(),
  };
  if (isExposed(options) && options.users.length === 0) {
    const cause = isExposed({ host }) ? `${prefix}host ${host ?? ''}` : `${prefix}public-url`;
    throw new Error(
      `With ${cause}, other machines can reach the console, so it needs a login. Give ${prefix}users-file, or set ${PASSWORD_VARIABLE}.`,
    );
  }
  return options;
}

/** A wrong one isn't shown, as it may hold a password. */
function originOf(text: string, prefix: FlagPrefix): string {
  const url = URL.canParse(text) ? new URL(text) : undefined;
  if (url !== undefined && /^https?:$/.test(url.protocol) && url.href === `${url.origin}/`) return url.origin;
  throw new Error(`${prefix}public-url must be an HTTP or HTTPS URL with no path, like https://kafka.example.com.`);
}

function readTls({ prefix, tlsCert, tlsKey }: ConsoleFlags): ConsoleOptions['tls'] {
  if (tlsCert === undefined && tlsKey === undefined) return undefined;
  if (tlsCert === undefined || tlsKey === undefined)
    throw new Error(`${prefix}tls-cert and ${prefix}tls-key go together.`);
  const tls = { cert: readPem(tlsCert, 'certificate'), key: readPem(tlsKey, 'private key') };
  try {
    (loadPackage('node:tls') as typeof Tls).createSecureContext({ ...tls, passphrase: '' });
  } catch (cause) {
    const problem = `${prefix}tls-cert and ${prefix}tls-key must be a certificate and its own unencrypted key, in PEM`;
    throw new Error(`${problem} (${messageOf(cause)}).`, { cause });
  }
  return tls;
}

function readPem(path: string, kind: string): string {
  const content = readUpTo(path, kind, MAX_PEM_BYTES + 1);
  if (content.length > MAX_PEM_BYTES) throw new Error(`${path} is over the limit of 1 MiB for a ${kind}.`);
  if (!content.includes('-----BEGIN ')) throw new Error(`${path} holds no ${kind} in PEM.`);
  return content.toString();
}

/** Puts the system's refusal to listen in terms of the flags. Any other error stays as it is. */
export function explainListening(error: unknown, options: ConsoleOptions, prefix: FlagPrefix): unknown {
  const { syscall, code } = error as NodeJS.ErrnoException;
  if (syscall !== 'listen' && syscall !== 'getaddrinfo') return error;
  const otherPort = `Choose another with ${prefix}port, or a free one with ${prefix}port 0.`;
  const causes: Partial<Record<string, string>> = {
    EADDRINUSE: `the port is taken. ${otherPort}`,
    EACCES: `this user may not use the port. ${otherPort}`,
  };
  const cause = causes[code ?? ''] ?? `${messageOf(error)}. Give ${prefix}host an address of this machine.`;
  const address = hostAndPort(options.host ?? DEFAULT_HOST, options.port);
  return new Error(`The console can't listen on ${address}: ${cause}`, { cause: error });
}
