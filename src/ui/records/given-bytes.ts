import type { BytesToSend } from '../api/records';
import { Refusal } from '../server/refusal';

/** Strictly, since Node passes over what it can't decode. `what` begins a sentence. */
export function bytesOfGiven(what: string, { encoding, data }: NonNullable<BytesToSend>): Buffer {
  const refusal = (problem: string): Refusal => new Refusal('INVALID_REQUEST', `${what} ${problem}.`);
  if (encoding === 'text') {
    if (/\p{Surrogate}/u.test(data)) throw refusal("has half of a surrogate pair, which UTF-8 can't hold");
    return Buffer.from(data);
  }
  const packed = data.replace(/\s/g, '');
  if (encoding === 'hex') {
    const digits = packed.replace(/^0x/i, '');
    if (digits.length % 2 !== 0 || /[^0-9a-f]/i.test(digits))
      throw refusal('is not hex: write two digits for each byte');
    return Buffer.from(digits, 'hex');
  }
  const bytes = Buffer.from(packed, 'base64');
  const padded = packed
    .replaceAll('-', '+')
    .replaceAll('_', '/')
    .padEnd(4 * Math.ceil(packed.length / 4), '=');
  if (bytes.toString('base64') !== padded) throw refusal('is not base64');
  return bytes;
}
