import { createPrivateKey, type KeyObject, type PrivateKeyInput } from 'node:crypto';
import type { Store } from '../../ports/tls';
import { passwordProblem, StoreProblem } from './store-content';

export function plainKey(input: PrivateKeyInput): KeyObject {
  try {
    return createPrivateKey(input);
  } catch {
    throw new StoreProblem('has a damaged private key.');
  }
}

/** keytool gives a key the store's password whatever it is told, so both are tried. */
export function decryptedKey(store: Store, decrypt: (password: string) => KeyObject): KeyObject {
  const given = [store.keyPassword, store.password].filter((password) => password?.value !== undefined);
  for (const password of [...given.map((one) => one?.value ?? ''), '']) {
    try {
      return decrypt(password);
    } catch (error) {
      // A wrong password shows as bad padding or as bad DER, by chance.
      if (error instanceof StoreProblem) throw error;
    }
  }
  throw passwordProblem('has a private key that needs', given[0] ?? store.keyPassword);
}
