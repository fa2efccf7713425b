export type HashName = 'sha256' | 'sha512';

export interface Crypto {
  hash(name: HashName, data: Buffer): Buffer;
  hmac(name: HashName, key: Buffer, data: Buffer): Buffer;
  /** PBKDF2, off the event loop. The key is as long as the hash. */
  stretch(name: HashName, password: Buffer, salt: Buffer, iterations: number): Promise<Buffer>;
  /** Its time tells nothing of where they differ. */
  isSameSecret(left: Buffer, right: Buffer): boolean;
  /** Unpredictable, which those of `Random` need not be. */
  secretBytes(count: number): Buffer;
}
