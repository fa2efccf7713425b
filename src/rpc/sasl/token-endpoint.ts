import { messageOf } from '../../base/millrace-error';
import type { Clock } from '../../ports/clock';
import type { TlsContext } from '../../ports/tls';
import type { Web } from '../../ports/web';
import { LoginRefusedError } from './client-mechanism';
import { jwtPart, parseJsonObject } from './json-object';

const MAX_REPLY_BYTES = 256 * 1024;
/** For a token that doesn't say how long it lasts. */
const ASSUMED_LIFETIME_MS = 60_000;

export interface IssuedToken {
  readonly token: string;
  readonly lifetimeMs: number;
}

interface Grant {
  readonly url: string;
  readonly clientId: string;
  readonly clientSecret: string;
  readonly scope: string | undefined;
  readonly encodesHeader: boolean;
  readonly timeoutMs: number;
  readonly tls: TlsContext | undefined;
  readonly signal: AbortSignal | undefined;
}

/** RFC 6749, section 4.4. */
export async function requestToken(grant: Grant, web: Web, clock: Clock): Promise<IssuedToken> {
  const { url, clientId, clientSecret, scope, timeoutMs, tls, signal } = grant;
  const login = [clientId, clientSecret].map((part) => (grant.encodesHeader ? formEncoded(part) : part)).join(':');
  const headers = {
    accept: 'application/json',
    authorization: `Basic ${Buffer.from(login).toString('base64')}`,
    'content-type': 'application/x-www-form-urlencoded',
  };
  const body = `grant_type=client_credentials${scope ? `&scope=${formEncoded(scope)}` : ''}`;
  const endpoint = `the token endpoint at ${new URL(url).host}`;
  const reply = await web
    .request({ url, headers, body, timeoutMs, tls, signal, maxBytes: MAX_REPLY_BYTES })
    .catch((cause: unknown) => {
      throw new Error(`${endpoint} failed: ${messageOf(cause)}`, { cause });
    });
  const { access_token: token, expires_in: seconds, error } = parseJsonObject(reply.body) ?? {};
  if (reply.status >= 300) {
    // Only the code: a description may repeat what we sent.
    const code = typeof error === 'string' && /^[a-z_]{1,40}$/.test(error) ? ` (${error})` : '';
    const message = `${endpoint} answered with status ${reply.status}${code}`;
    const mayPass = reply.status >= 500 || reply.status === 408 || reply.status === 429;
    throw mayPass ? new Error(message) : new LoginRefusedError(message);
  }
  if (typeof token !== 'string' || token === '') throw new Error(`${endpoint} answered with no access_token`);
  const statedMs = Number(seconds) > 0 ? Number(seconds) * 1000 : Infinity;
  const lifetimeMs = Math.min(statedMs, claimedLifetimeMs(token, clock));
  return { token, lifetimeMs: lifetimeMs === Infinity ? ASSUMED_LIFETIME_MS : lifetimeMs };
}

/** Something else keeps the file fresh, so it is read at every login. */
export async function readTokenFile(url: string, timeoutMs: number, web: Web): Promise<string> {
  return (await web.request({ url, timeoutMs, maxBytes: MAX_REPLY_BYTES })).body.trim();
}

function claimedLifetimeMs(token: string, clock: Clock): number {
  const expiry = jwtPart(token, 1)?.exp;
  return typeof expiry === 'number' ? Math.max(0, expiry * 1000 - clock.nowMs()) : Infinity;
}

function formEncoded(text: string): string {
  return new URLSearchParams({ '': text }).toString().slice(1);
}
