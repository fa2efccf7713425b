import { isUtf8 } from 'node:buffer';
import { quoted } from '../../../base/settings/quoted';
import { findSetting } from '../../../base/settings/setting-table';
import { decodeConsumerOffsetsRecord } from '../../internal-records/consumer-offsets';
import type { DecodeInternalRecord } from '../../internal-records/internal-record';
import { jsonText, type Json, type JsonObject } from '../../internal-records/json-text';
import { decodeTransactionStateRecord } from '../../internal-records/transaction-state';
import { withDecodedMembers } from './group-members';

export interface DecoderFlags {
  readonly printDataLog?: boolean;
  readonly offsetsDecoder?: boolean;
  readonly transactionLogDecoder?: boolean;
  /** True when the flag has no value. */
  readonly keyDecoderClass?: string | true;
  readonly valueDecoderClass?: string | true;
}

/** A record's key and value, for either kind of output. */
export interface Content {
  texts(): readonly [key: string | undefined, value: string | undefined];
  json(): JsonObject;
}

/** Throws an error that says why the record can't be decoded. */
export type DecodeContent = (record: { offset: bigint; key: Buffer | null; value: Buffer | null }) => Content;

type DecodeField = (bytes: Buffer) => Buffer | number | bigint;

export const DECODER_CLASSES: Readonly<Record<string, DecodeField>> = {
  StringDecoder: (bytes) => bytes,
  IntegerDecoder: (bytes) => ofLength(bytes, 4).readInt32BE(),
  LongDecoder: (bytes) => ofLength(bytes, 8).readBigInt64BE(),
};

/** Undefined when no flag asks for keys and values. */
export function contentDecoder(flags: DecoderFlags): DecodeContent | undefined {
  if (flags.offsetsDecoder)
    return internalDecoder((...bytes) => withDecodedMembers(decodeConsumerOffsetsRecord(...bytes)));
  if (flags.transactionLogDecoder) return internalDecoder(decodeTransactionStateRecord);
  if ((flags.printDataLog ?? flags.keyDecoderClass ?? flags.valueDecoderClass) === undefined) return undefined;
  const decodeKey = fieldDecoder('--key-decoder-class', flags.keyDecoderClass);
  const decodeValue = fieldDecoder('--value-decoder-class', flags.valueDecoderClass);
  return (record) => {
    const key = record.key && decodeKey(record.key);
    const value = record.value && decodeValue(record.value);
    return {
      texts: () => [fieldText(key), fieldText(value)],
      json: () => ({ key: bytesJson(key), value: bytesJson(value) }),
    };
  };
}

/** Bytes that are not text keep all their bits. */
export function bytesJson(field: ReturnType<DecodeField> | null): Json {
  if (!Buffer.isBuffer(field)) return field;
  return isUtf8(field) ? field.toString() : { base64: field.toString('base64') };
}

function fieldText(field: ReturnType<DecodeField> | null): string | undefined {
  if (!Buffer.isBuffer(field) || isUtf8(field)) return field?.toString();
  // Java puts one replacement character for an encoded surrogate, and Node one for each of its bytes.
  return Buffer.from(field.toString('latin1').replace(/\xed[\xa0-\xbf][\x80-\xbf]?/g, '\xff'), 'latin1').toString();
}

function fieldDecoder(flag: string, className: string | true = true): DecodeField {
  const name = className === true ? 'StringDecoder' : className;
  const decode = findSetting(
    DECODER_CLASSES,
    name.replace(/^(org\.apache\.kafka\.tools\.api|kafka\.serializer)\./, ''),
  );
  if (decode !== undefined) return decode;
  const known = Object.keys(DECODER_CLASSES).join(', ');
  throw new Error(
    `${flag} ${quoted(name)} is a Java class that can't be loaded. Use ${known}, or --json for the bytes.`,
  );
}

function ofLength(bytes: Buffer, length: number): Buffer {
  if (bytes.length !== length) throw new Error(`the number must have ${length} bytes, and has ${bytes.length}`);
  return bytes;
}

function internalDecoder(decode: DecodeInternalRecord): DecodeContent {
  return ({ offset, key: keyBytes, value: valueBytes }) => {
    if (keyBytes === null) throw new Error('it has no key');
    const record = decode(keyBytes, valueBytes);
    if (record === undefined) {
      const type = keyBytes.readInt16BE();
      return {
        texts: () => [`Unknown record type ${type} at offset ${offset}, skipping.`, undefined],
        json: () => ({ error: `the record has the unknown type ${type}` }),
      };
    }
    const { key, value } = record;
    return {
      texts: () => [
        jsonText({ ...key, type: String(key.type) }),
        value === null ? '<DELETE>' : jsonText({ ...value, version: String(value.version) }),
      ],
      json: () => record,
    };
  };
}
