import { generateKeyPairSync, sign } from 'node:crypto';
import { once } from 'node:events';
import { createServer, type RequestListener } from 'node:http';
import { createServer as createSecureServer, type ServerOptions } from 'node:https';
import type { AddressInfo } from 'node:net';
import { text } from 'node:stream/consumers';

export const jwtPartOf = (part: object) => Buffer.from(JSON.stringify(part)).toString('base64url');

/** Signs with node:crypto alone, so that tokens owe nothing to the library that checks them. */
export function signingKey(kid: string | undefined, alg: 'ES256' | 'RS256' = 'ES256') {
  const { publicKey, privateKey } =
    alg === 'ES256'
      ? generateKeyPairSync('ec', { namedCurve: 'P-256' })
      : generateKeyPairSync('rsa', { modulusLength: 2048 });
  return {
    jwk: { ...publicKey.export({ format: 'jwk' }), kid, alg, use: 'sig' },
    sign(claims: object) {
      const signed = `${jwtPartOf({ alg, kid })}.${jwtPartOf(claims)}`;
      const signature = sign('sha256', Buffer.from(signed), { key: privateKey, dsaEncoding: 'ieee-p1363' });
      return `${signed}.${signature.toString('base64url')}`;
    },
  };
}

/** A JWKS and a token endpoint on loopback. A client's secret is its id and `-secret`, and its tokens last 100 s. */
export async function startFaultyProvider(nowMs: () => number = Date.now, tls?: ServerOptions) {
  const provider = {
    /** The first one signs. */
    keys: [signingKey('first')],
    /** Answers in the provider's place. */
    fault: undefined as RequestListener | undefined,
    keyReads: 0,
    grants: [] as { login: string; body: string }[],
    claimsOf: (sub: string) => ({ sub, iat: Math.floor(nowMs() / 1000), exp: Math.floor(nowMs() / 1000) + 100 }),
    tokenOf: (sub: string, claims: object = {}): string =>
      provider.keys[0].sign({ ...provider.claimsOf(sub), ...claims }),
  };
  const serve: RequestListener = async (request, response) => {
    const login = Buffer.from(request.headers.authorization?.slice('Basic '.length) ?? '', 'base64').toString();
    if (request.url === '/keys') provider.keyReads++;
    else provider.grants.push({ login, body: await text(request) });
    if (provider.fault) return provider.fault(request, response);
    const [id, secret] = login.split(':');
    if (request.url === '/keys') response.end(JSON.stringify({ keys: provider.keys.map(({ jwk }) => jwk) }));
    else if (secret === `${id}-secret`) response.end(JSON.stringify({ access_token: provider.tokenOf(id) }));
    else response.writeHead(401).end(JSON.stringify({ error: 'invalid_client', error_description: login }));
  };
  const server = tls ? createSecureServer(tls, serve) : createServer(serve);
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const origin = `${tls ? 'https' : 'http'}://127.0.0.1:${(server.address() as AddressInfo).port}`;
  return Object.assign(provider, {
    keysUrl: `${origin}/keys`,
    tokenUrl: `${origin}/token`,
    close() {
      server.close();
      server.closeAllConnections();
    },
  });
}
