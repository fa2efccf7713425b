import { saslAuthenticateApi } from '../../../../src/protocol/apis/sasl-authenticate';
import { saslHandshakeApi } from '../../../../src/protocol/apis/sasl-handshake';
import { inEveryVersion } from '../script';

/** ../sasl.test.ts compares the logins themselves. */
export const noSaslScripts = [
  inEveryVersion(saslHandshakeApi, 'on a listener without SASL', async (s) => {
    await s.check('a handshake', saslHandshakeApi, { mechanism: 'PLAIN' });
  }),
  inEveryVersion(saslAuthenticateApi, 'on a listener without SASL', async (s) => {
    await s.check('a token', saslAuthenticateApi, { authBytes: Buffer.from('\0ann\0secret') });
  }),
];
