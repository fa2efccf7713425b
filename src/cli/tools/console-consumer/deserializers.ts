import { quoted } from '../../../base/settings/quoted';
import { findSetting, invalidEntry, type SettingEntry } from '../../../base/settings/setting-table';
import { javaDecimal } from '../../shell/java-decimal';

/** Gives what Java would print of the value. It throws if the bytes aren't such a value. */
export type Deserializer = (bytes: Buffer) => Buffer | string;

const PACKAGE = 'org.apache.kafka.common.serialization.';
const UUID = /^[\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12}$/i;
const FLOAT_DIGITS = [1, 2, 3, 4, 5, 6, 7, 8, 9];

const unchanged: Deserializer = (bytes) => bytes;

const DESERIALIZERS: Readonly<Record<string, Deserializer>> = {
  StringDeserializer: (bytes) => bytes.toString(),
  ByteArrayDeserializer: unchanged,
  ByteBufferDeserializer: unchanged,
  BytesDeserializer: (bytes) =>
    bytes
      .toString('latin1')
      .replace(/[^ -[\]-~]/g, (byte) => `\\x${Buffer.from(byte, 'latin1').toString('hex').toUpperCase()}`),
  ShortDeserializer: (bytes) => String(sized(bytes, 2).readInt16BE()),
  IntegerDeserializer: (bytes) => String(sized(bytes, 4).readInt32BE()),
  LongDeserializer: (bytes) => String(sized(bytes, 8).readBigInt64BE()),
  FloatDeserializer: (bytes) => javaDecimal(shortestFloat(sized(bytes, 4).readFloatBE())),
  DoubleDeserializer: (bytes) => javaDecimal(sized(bytes, 8).readDoubleBE()),
  BooleanDeserializer(bytes) {
    const byte = sized(bytes, 1).readUInt8();
    if (byte > 1) throw new Error(`a boolean is 0 or 1, and this is ${byte}`);
    return String(byte === 1);
  },
  UUIDDeserializer(bytes) {
    const text = bytes.toString();
    if (!UUID.test(text)) throw new Error(`${quoted(text)} is not a UUID`);
    return text.toLowerCase();
  },
  VoidDeserializer() {
    throw new Error('VoidDeserializer takes only null');
  },
};

/** The class's name may lack its package. */
export function deserializerOf(entry: SettingEntry | undefined): Deserializer {
  const name = entry?.value.trim().replace(PACKAGE, '');
  if (entry === undefined || !name) return unchanged;
  const known = findSetting(DESERIALIZERS, name);
  if (known !== undefined) return known;
  const problem = `${quoted(entry.value)} is a Java class, which can't be loaded.`;
  throw invalidEntry(entry, `${problem} Built in are ${Object.keys(DESERIALIZERS).join(', ')}.`);
}

function sized(bytes: Buffer, size: number): Buffer {
  if (bytes.length === size) return bytes;
  throw new Error(`the deserializer takes a length of ${size} bytes, and got ${bytes.length}`);
}

/** The number with the fewest digits that stands for the same 32 bits. */
function shortestFloat(value: number): number {
  const candidates = FLOAT_DIGITS.map((digits) => Number(value.toPrecision(digits)));
  return candidates.find((candidate) => Object.is(Math.fround(candidate), value)) ?? value;
}
