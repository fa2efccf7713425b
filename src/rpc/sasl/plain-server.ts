import type { Crypto } from '../../ports/crypto';
import { NO_TOKEN, OTHER_IDENTITY, type ServerMechanism, type Verdict } from './server-mechanism';

/** RFC 4616, with passwords by user name. */
export function plainServer(passwords: ReadonlyMap<string, string>, crypto: Crypto): ServerMechanism {
  const refused = (message: string, cause = message): Verdict => ({ kind: 'refused', message, cause });
  return () => (token) => {
    // Kafka counts no further than this either.
    const fields = token.toString().split('\0', 4);
    const [identity, user = '', password = ''] = fields;
    if (fields.length !== 3) return refused(`Invalid SASL/PLAIN response: expected 3 tokens, got ${fields.length}`);
    if (user === '') return refused('Authentication failed: username not specified');
    if (password === '') return refused('Authentication failed: password not specified');
    const expected = passwords.get(user);
    if (!crypto.isSameSecret(Buffer.from(password), Buffer.from(expected ?? ''))) {
      const cause = expected === undefined ? 'the user is unknown' : `the password of ${user} is wrong`;
      return refused('Authentication failed: Invalid username or password', cause);
    }
    if (identity !== '' && identity !== user) return refused(OTHER_IDENTITY);
    return { kind: 'accepted', token: NO_TOKEN, user };
  };
}
