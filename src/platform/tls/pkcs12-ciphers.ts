import { createDecipheriv, createHmac, getCipherInfo, pbkdf2Sync } from 'node:crypto';
import type * as Forge from 'node-forge';
import { loadPackage } from '../load-package';
import { bytesOf, childAt, childrenOf, integerOf, oidOf, type Asn1 } from './der';
import { StoreProblem } from './store-content';

/** Stores are read on the event loop. Java writes 10,000, and older versions wrote up to 100,000. */
const MAX_ITERATIONS = 1_000_000;

const PBES2 = '1.2.840.113549.1.5.13';
const PBKDF2 = '1.2.840.113549.1.5.12';
const PBMAC1 = '1.2.840.113549.1.5.14';
const SHA1_WITH_3DES = '1.2.840.113549.1.12.1.3';
/** By the bits of the key. Node's OpenSSL has no RC2. */
const SHA1_WITH_RC2 = new Map([
  ['1.2.840.113549.1.12.1.5', 128],
  ['1.2.840.113549.1.12.1.6', 40],
]);

const CIPHERS = new Map([
  ['2.16.840.1.101.3.4.1.2', 'aes-128-cbc'],
  ['2.16.840.1.101.3.4.1.22', 'aes-192-cbc'],
  ['2.16.840.1.101.3.4.1.42', 'aes-256-cbc'],
  ['1.2.840.113549.3.7', 'des-ede3-cbc'],
]);

type HashName = 'sha1' | 'sha256' | 'sha384' | 'sha512';

/** By their own identifiers, and by those of their HMACs. */
const HASHES = new Map<string, HashName>([
  ['1.3.14.3.2.26', 'sha1'],
  ['2.16.840.1.101.3.4.2.1', 'sha256'],
  ['2.16.840.1.101.3.4.2.2', 'sha384'],
  ['2.16.840.1.101.3.4.2.3', 'sha512'],
  ['1.2.840.113549.2.7', 'sha1'],
  ['1.2.840.113549.2.9', 'sha256'],
  ['1.2.840.113549.2.10', 'sha384'],
  ['1.2.840.113549.2.11', 'sha512'],
]);

const Purpose = { KEY: 1, IV: 2, MAC: 3 } as const;

function forge(): typeof Forge {
  return loadPackage('node-forge') as typeof Forge;
}

/** Throws a StoreProblem for an algorithm that we lack, and mostly something else for a wrong password. */
export function decrypt(algorithm: Asn1, encrypted: Buffer, password: string): Buffer {
  const oid = oidOf(childAt(algorithm, 0));
  const parameters = childAt(algorithm, 1);
  if (oid === PBES2) {
    const cipher = known(CIPHERS, childAt(parameters, 1, 0));
    const key = pbkdf2Key(childAt(parameters, 0), password, getCipherInfo(cipher)?.keyLength);
    return decipher(cipher, key, bytesOf(childAt(parameters, 1, 1)), encrypted);
  }
  const derive = (purpose: number, length: number): Buffer =>
    pkcs12Key('sha1', password, childAt(parameters, 0), iterationsOf(childAt(parameters, 1)), purpose, length);
  if (oid === SHA1_WITH_3DES)
    return decipher('des-ede3-cbc', derive(Purpose.KEY, 24), derive(Purpose.IV, 8), encrypted);

  const bits = known(SHA1_WITH_RC2, childAt(algorithm, 0));
  const { rc2, util } = forge();
  const cipher = rc2.createDecryptionCipher(derive(Purpose.KEY, bits / 8).toString('latin1'), bits);
  cipher.start(derive(Purpose.IV, 8).toString('latin1'));
  cipher.update(util.createBuffer(encrypted.toString('latin1')));
  if (!cipher.finish()) throw new Error('bad padding');
  return Buffer.from(cipher.output.getBytes(), 'latin1');
}

export function isMacRight(macData: Asn1, content: Buffer, password: string): boolean {
  const algorithm = childAt(macData, 0, 0);
  const expected = bytesOf(childAt(macData, 0, 1));
  const matches = (hash: HashName, key: Buffer): boolean =>
    createHmac(hash, key).update(content).digest().equals(expected);
  if (oidOf(childAt(algorithm, 0)) === PBMAC1) {
    return matches(known(HASHES, childAt(algorithm, 1, 1, 0)), pbkdf2Key(childAt(algorithm, 1, 0), password));
  }
  const hash = known(HASHES, childAt(algorithm, 0));
  const count = childrenOf(macData)[2];
  const iterations = count === undefined ? 1 : iterationsOf(count);
  return matches(hash, pkcs12Key(hash, password, childAt(macData, 1), iterations, Purpose.MAC));
}

function decipher(name: string, key: Buffer, iv: Buffer, encrypted: Buffer): Buffer {
  const cipher = createDecipheriv(name, key, iv);
  return Buffer.concat([cipher.update(encrypted), cipher.final()]);
}

/** After the salt and the count, the key's length and the hash are each optional. */
function pbkdf2Key(derivation: Asn1, password: string, length?: number): Buffer {
  if (oidOf(childAt(derivation, 0)) !== PBKDF2) throw unsupported(childAt(derivation, 0));
  const parameters = childAt(derivation, 1);
  const optional = childrenOf(parameters).slice(2);
  const hmac = optional.find(({ constructed }) => constructed);
  const statedLength = optional.find(({ constructed }) => !constructed);
  return pbkdf2Sync(
    password,
    bytesOf(childAt(parameters, 0)),
    iterationsOf(childAt(parameters, 1)),
    length ?? Math.min(statedLength === undefined ? 32 : integerOf(statedLength), 128),
    hmac === undefined ? 'sha1' : known(HASHES, childAt(hmac, 0)),
  );
}

function pkcs12Key(
  hash: HashName,
  password: string,
  salt: Asn1,
  count: number,
  purpose: number,
  length?: number,
): Buffer {
  const { md, pkcs12, util } = forge();
  const digest = md[hash].create();
  const saltBytes = util.createBuffer(bytesOf(salt).toString('latin1'));
  const key = pkcs12.generateKey(password, saltBytes, purpose, count, length ?? digest.digestLength, digest);
  return Buffer.from(key.getBytes(), 'latin1');
}

function iterationsOf(node: Asn1): number {
  const count = integerOf(node);
  if (count >= 1 && count <= MAX_ITERATIONS) return count;
  throw new StoreProblem(`stretches its password ${count} times, and the limit is ${MAX_ITERATIONS}.`);
}

function known<T>(table: ReadonlyMap<string, T>, oid: Asn1): T {
  const value = table.get(oidOf(oid));
  if (value === undefined) throw unsupported(oid);
  return value;
}

function unsupported(oid: Asn1): StoreProblem {
  const name = oidOf(oid).slice(0, 60);
  return new StoreProblem(`uses an algorithm that Millrace lacks (${name}). Export it anew with AES, or as PEM.`);
}
