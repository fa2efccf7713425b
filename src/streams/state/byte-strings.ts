import type { Deserializer, Serde, Serializer } from '../../client/api/serde';
import { isBytes, kindOf } from '../../client/arguments';
import { serdes } from '../../client/serdes';
import { isThenable } from '../../client/thenable';
import type { ByteString } from '../../ports/key-value-store';

/** What a serializer gives, and a producer takes. A string stands for its UTF-8. */
export type Field = string | Uint8Array;

/** Enough for any safe integer. */
export const TIME_BYTES = 7;
export const MAX_TIME = Number.MAX_SAFE_INTEGER;

const BEYOND_ASCII = /[^\0-\x7f]/;
/** Up to this, a loop is faster than a call into Node. */
const MAX_LOOPED_BYTES = 32;

export interface Codec<Value> {
  encode(value: Value): ByteString;
  decode(bytes: ByteString): Value;
}

function atOnce<Value>(result: Value | PromiseLike<Value>): Value {
  if (!isThenable(result)) return result;
  result.then(undefined, () => undefined);
  throw new TypeError("a serde in a topology can't be async. Read bytes, and decode them in mapValuesAsync");
}

/** Without a serializer, strings and bytes pass as they are. */
export function serialize(serializer: Serializer<unknown> | undefined, value: unknown, topic: string): Field | null {
  if (value === null || value === undefined) return null;
  const field: unknown = serializer === undefined ? value : atOnce(serializer.serialize(value, topic));
  if (typeof field === 'string' || isBytes(field)) return field;
  const advice = serializer === undefined ? ' Give a serde.' : '';
  throw new TypeError(`${topic} takes strings or bytes, and got ${kindOf(field)}.${advice}`);
}

export function deserialize(
  deserializer: Deserializer<unknown> | undefined,
  bytes: Buffer | null,
  topic: string,
): unknown {
  if (bytes === null || deserializer === undefined) return bytes;
  return atOnce(deserializer.deserialize(bytes, topic)) ?? null;
}

export function toBuffer(field: Field): Buffer {
  if (typeof field === 'string') return Buffer.from(field);
  return Buffer.isBuffer(field) ? field : Buffer.from(field.buffer, field.byteOffset, field.byteLength);
}

export function toByteString(field: Field): ByteString {
  return typeof field === 'string' && !BEYOND_ASCII.test(field) ? field : toBuffer(field).toString('latin1');
}

export function fromByteString(bytes: ByteString): Buffer {
  if (bytes.length > MAX_LOOPED_BYTES) return Buffer.from(bytes, 'latin1');
  const buffer = Buffer.allocUnsafe(bytes.length);
  for (let index = 0; index < bytes.length; index++) buffer[index] = bytes.charCodeAt(index);
  return buffer;
}

export function codecOf(serde: Serde<unknown>, topic: string): Codec<unknown> {
  return {
    encode(value) {
      const field = serialize(serde, value, topic);
      if (field === null) throw new TypeError("a store's key can't be null");
      return toByteString(field);
    },
    decode: (bytes) =>
      serde === serdes.string && !BEYOND_ASCII.test(bytes) ? bytes : deserialize(serde, fromByteString(bytes), topic),
  };
}

/** Big-endian, so that times sort as their bytes do. It must be a whole number from 0 to `MAX_TIME`. */
export function encodeTime(time: number): ByteString {
  const high = Math.floor(time / 2 ** 24);
  const low = time - high * 2 ** 24;
  return String.fromCharCode(
    high >>> 24,
    (high >>> 16) & 255,
    (high >>> 8) & 255,
    high & 255,
    low >>> 16,
    (low >>> 8) & 255,
    low & 255,
  );
}

export function decodeTime(bytes: ByteString, start: number): number {
  let time = 0;
  for (let index = start; index < start + TIME_BYTES; index++) time = time * 256 + bytes.charCodeAt(index);
  return time;
}

export function isTime(value: unknown): value is number {
  return Number.isSafeInteger(value) && (value as number) >= 0;
}
