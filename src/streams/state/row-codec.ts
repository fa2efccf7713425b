import type { Serde } from '../../client/api/serde';
import { serdes } from '../../client/serdes';
import type { ByteString } from '../../ports/key-value-store';
import { codecOf, encodeTime, TIME_BYTES } from './byte-strings';

/** A number, written as Java's Long. */
export const COUNT_SERDE: Serde<unknown> = {
  serialize: (count, topic) => serdes.int64.serialize(count as number, topic),
  deserialize: (bytes, topic) =>
    bytes.length === 8
      ? bytes.readInt32BE(0) * 2 ** 32 + bytes.readUInt32BE(4)
      : serdes.int64.deserialize(bytes, topic),
};

/** A row is a timestamp, and then a value. */
export interface RowCodec {
  encode(timestamp: number, value: unknown): ByteString;
  decode(row: ByteString): unknown;
}

/** Our own serdes of whole numbers go without a Buffer, which costs more than the rest of an update. */
export function rowCodecOf(serde: Serde<unknown>, topic: string): RowCodec {
  const values = codecOf(serde, topic);
  const general: RowCodec = {
    encode: (timestamp, value) => encodeTime(timestamp) + values.encode(value),
    decode: (row) => values.decode(row.slice(TIME_BYTES)),
  };
  if (serde === COUNT_SERDE) {
    return {
      encode: (timestamp, value) =>
        Number.isSafeInteger(value) ? int64Row(timestamp, value as number) : general.encode(timestamp, value),
      decode: (row) =>
        row.length === TIME_BYTES + 8
          ? int32At(row, TIME_BYTES) * 2 ** 32 + (int32At(row, TIME_BYTES + 4) >>> 0)
          : general.decode(row),
    };
  }
  if (serde === serdes.int32) {
    return {
      encode: (timestamp, value) =>
        typeof value === 'number' && value === (value | 0)
          ? encodeTime(timestamp) +
            String.fromCharCode(value >>> 24, (value >>> 16) & 255, (value >>> 8) & 255, value & 255)
          : general.encode(timestamp, value),
      decode: (row) => (row.length === TIME_BYTES + 4 ? int32At(row, TIME_BYTES) : general.decode(row)),
    };
  }
  return general;
}

function int32At(row: ByteString, start: number): number {
  let value = 0;
  for (let index = start; index < start + 4; index++) value = (value << 8) | row.charCodeAt(index);
  return value;
}

/** In one piece: V8 would keep two as a rope, and copy them at the first read. */
function int64Row(timestamp: number, value: number): ByteString {
  const [time, high] = [Math.floor(timestamp / 2 ** 32), Math.floor(value / 2 ** 32)];
  // prettier-ignore
  return String.fromCharCode(
    time >>> 16, (time >>> 8) & 255, time & 255,
    timestamp >>> 24, (timestamp >>> 16) & 255, (timestamp >>> 8) & 255, timestamp & 255,
    high >>> 24, (high >>> 16) & 255, (high >>> 8) & 255, high & 255,
    value >>> 24, (value >>> 16) & 255, (value >>> 8) & 255, value & 255,
  );
}
