import { createPrivateKey, X509Certificate } from 'node:crypto';
import type { Store } from '../../ports/tls';
import { bytesOf, childAt, childrenOf, decodeDer, encodeDer, MalformedDerError, oidOf, type Asn1 } from './der';
import { decrypt, isMacRight } from './pkcs12-ciphers';
import { decryptedKey, plainKey } from './private-key';
import { passwordProblem, StoreProblem, type StoreContent } from './store-content';

const DATA = '1.2.840.113549.1.7.1';
const KEY_BAG = '1.2.840.113549.1.12.10.1.1';
const ENCRYPTED_KEY_BAG = '1.2.840.113549.1.12.10.1.2';
const CERTIFICATE_BAG = '1.2.840.113549.1.12.10.1.3';
/** A key's own certificate has the first attribute, and one that Java was told to trust has the second. */
const ENTRY_MARKS = ['1.2.840.113549.1.9.21', '2.16.840.1.113894.746875.1.1'];

/**
 * Node opens PKCS#12 only as one key with its chain. It can't read a trust store, a key with a password of its own,
 * or the ciphers of Java 8 and OpenSSL 1.
 */
export function readPkcs12(file: Asn1, store: Store, wantsKeys: boolean): StoreContent {
  const password = store.password?.value;
  const safes = bytesOf(childAt(file, 1, 1, 0));
  const macData = childrenOf(file)[2];
  // As in Java, a trust store's unencrypted certificates can be read with no password.
  const checksMac = macData !== undefined && (password !== undefined || wantsKeys);
  if (checksMac && !isMacRight(macData, safes, password ?? '')) throw passwordProblem('needs', store.password);

  const bags = childrenOf(decodeDer(safes)).flatMap((safe) => bagsOf(safe, store));
  const hasKeys = bags.some((bag) => [KEY_BAG, ENCRYPTED_KEY_BAG].includes(oidOf(childAt(bag, 0))));
  const content: StoreContent = { keys: [], certificates: [], issuers: [] };
  for (const bag of bags) {
    const type = oidOf(childAt(bag, 0));
    const value = childAt(bag, 1, 0);
    if (type === CERTIFICATE_BAG) {
      (hasKeys && !isEntry(bag) ? content.issuers : content.certificates).push(certificateOf(value));
    } else if (type === KEY_BAG && wantsKeys) {
      content.keys.push(plainKey({ key: encodeDer(value), format: 'der', type: 'pkcs8' }));
    } else if (type === ENCRYPTED_KEY_BAG && wantsKeys) {
      const open = (secret: string): Buffer => decrypt(childAt(value, 0), bytesOf(childAt(value, 1)), secret);
      content.keys.push(
        decryptedKey(store, (secret) => createPrivateKey({ key: open(secret), format: 'der', type: 'pkcs8' })),
      );
    }
  }
  return content;
}

function bagsOf(safe: Asn1, { password }: Store): Asn1[] {
  if (oidOf(childAt(safe, 0)) === DATA) return childrenOf(decodeDer(bytesOf(childAt(safe, 1, 0))));
  const encrypted = childAt(safe, 1, 0, 1);
  const [algorithm, bytes] = [childAt(encrypted, 1), bytesOf(childAt(encrypted, 2))];
  try {
    return childrenOf(decodeDer(decrypt(algorithm, bytes, password?.value ?? '')));
  } catch (error) {
    throw error instanceof StoreProblem ? error : passwordProblem('needs', password);
  }
}

function isEntry(bag: Asn1): boolean {
  const attributes = childrenOf(bag)[2];
  return attributes !== undefined && childrenOf(attributes).some((one) => ENTRY_MARKS.includes(oidOf(childAt(one, 0))));
}

function certificateOf(bagValue: Asn1): X509Certificate {
  const der = bytesOf(childAt(bagValue, 1, 0));
  try {
    return new X509Certificate(der);
  } catch (cause) {
    throw new MalformedDerError('not a certificate', { cause });
  }
}
