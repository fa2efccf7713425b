import { createHash, createHmac, pbkdf2, randomBytes, timingSafeEqual } from 'node:crypto';
import { promisify } from 'node:util';
import type { Crypto, HashName } from '../ports/crypto';

const HASH_BYTES: Readonly<Record<HashName, number>> = { sha256: 32, sha512: 64 };

const hash = (name: HashName, data: Buffer): Buffer => createHash(name).update(data).digest();

export const systemCrypto: Crypto = {
  hash,
  hmac: (name, key, data) => createHmac(name, key).update(data).digest(),
  stretch: (name, password, salt, iterations) => promisify(pbkdf2)(password, salt, iterations, HASH_BYTES[name], name),
  // Hashing first hides their lengths too.
  isSameSecret: (left, right) => timingSafeEqual(hash('sha256', left), hash('sha256', right)),
  secretBytes: (count) => randomBytes(count),
};
