import type { Crypto, HashName } from '../../ports/crypto';

export type ScramMechanism = 'SCRAM-SHA-256' | 'SCRAM-SHA-512';

export const SCRAM_HASHES: Readonly<Record<ScramMechanism, HashName>> = {
  'SCRAM-SHA-256': 'sha256',
  'SCRAM-SHA-512': 'sha512',
};

export interface ScramKeys {
  /** Whoever has it can log in, so a server never keeps it. */
  readonly clientKey: Buffer;
  readonly storedKey: Buffer;
  readonly serverKey: Buffer;
}

export function isScramMechanism(name: string): name is ScramMechanism {
  return Object.hasOwn(SCRAM_HASHES, name);
}

/** Text is taken as UTF-8, without RFC 5802's SASLprep: Kafka leaves that out, and its credentials must fit. */
export function saltPassword(
  crypto: Crypto,
  mechanism: ScramMechanism,
  password: string | Buffer,
  salt: Buffer,
  iterations: number,
): Promise<Buffer> {
  return crypto.stretch(SCRAM_HASHES[mechanism], Buffer.from(password), salt, iterations);
}

export function scramKeys(crypto: Crypto, mechanism: ScramMechanism, saltedPassword: Buffer): ScramKeys {
  const hash = SCRAM_HASHES[mechanism];
  const clientKey = crypto.hmac(hash, saltedPassword, Buffer.from('Client Key'));
  const serverKey = crypto.hmac(hash, saltedPassword, Buffer.from('Server Key'));
  return { clientKey, storedKey: crypto.hash(hash, clientKey), serverKey };
}

/** Hides the client's key behind its signature, and uncovers it again. */
export function masked(bytes: Buffer, mask: Buffer): Buffer {
  return Buffer.from(bytes.map((byte, index) => byte ^ (mask[index] ?? 0)));
}
