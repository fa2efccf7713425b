import { generateKeyPairSync } from 'node:crypto';
import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { SignJWT } from 'jose';

export const AUDIENCE = 'kafka';
export const ISSUER = 'https://issuer.example';
const HEADER = { alg: 'ES256', kid: 'first' };
const LIFETIME_S = 3600;

const newKeys = () => generateKeyPairSync('ec', { namedCurve: 'P-256' });

/**
 * Serves its public key, and gives a token to each of the clients, whose ids map to their secrets. Those that
 * `/forged-token` gives are signed with another key.
 */
export async function startIdentityProvider(clients: Readonly<Record<string, string>>) {
  const [keys, otherKeys] = [newKeys(), newKeys()];
  const tokenFor = (subject: string, { isForged = false } = {}) =>
    new SignJWT({ scope: 'kafka' })
      .setProtectedHeader(HEADER)
      .setSubject(subject)
      .setIssuer(ISSUER)
      .setAudience(AUDIENCE)
      .setIssuedAt()
      .setExpirationTime(`${LIFETIME_S}s`)
      .sign((isForged ? otherKeys : keys).privateKey);

  async function answer(path = '', authorization = ''): Promise<[status: number, body: object]> {
    if (path === '/keys')
      return [200, { keys: [{ ...keys.publicKey.export({ format: 'jwk' }), ...HEADER, use: 'sig' }] }];
    const [id = '', secret = ''] = Buffer.from(authorization.replace('Basic ', ''), 'base64').toString().split(':');
    if (clients[id] !== secret) return [401, { error: 'invalid_client' }];
    const token = await tokenFor(id, { isForged: path === '/forged-token' });
    return [200, { access_token: token, token_type: 'Bearer', expires_in: LIFETIME_S }];
  }

  const server = createServer((request, response) => {
    void answer(request.resume().url, request.headers.authorization).then(([status, body]) =>
      response.writeHead(status, { 'content-type': 'application/json' }).end(JSON.stringify(body)),
    );
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const origin = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
  return {
    keysUrl: `${origin}/keys`,
    tokenUrl: `${origin}/token`,
    forgedTokenUrl: `${origin}/forged-token`,
    tokenFor,
    async close() {
      server.closeAllConnections();
      await once(server.close(), 'close');
    },
  };
}
