import { messageOf } from '../../base/millrace-error';
import { encodeHeaders, SizedRecord, type RecordField } from '../../protocol/records/batch-writer';
import type { ProducerRecord } from '../api/producer';
import type { Serializer } from '../api/serde';
import { checkNames, checkText, checkWhole, invalidArgument, isBytes, isObject, kindOf, MAX_INT32 } from '../arguments';
import { ClientError } from '../client-error';
import { BYTE_ARRAY_OVERHEAD_BYTES } from '../settings/producer-settings';
import { isThenable } from '../thenable';

export interface Serializers {
  readonly key?: Serializer<unknown> | undefined;
  readonly value?: Serializer<unknown> | undefined;
}

const CALLER = 'send';
const RECORD_FIELDS = ['topic', 'key', 'value', 'headers', 'partition', 'timestamp'];

/** Other properties are let through, so that a consumed record can be sent on. */
export function checkRecord(record: ProducerRecord<unknown, unknown>): void {
  if (!isObject(record)) throw invalidArgument(CALLER, `a record must be an object, got ${kindOf(record)}.`);
  if (record.value === undefined) {
    if (isThenable(record))
      throw invalidArgument(CALLER, "the record is a promise. An interceptor's onSend can't be async.");
    if ('messages' in record)
      throw invalidArgument(CALLER, 'it takes one { topic, key, value }. For several, use sendBatch.');
    checkNames(CALLER, record, RECORD_FIELDS);
    throw invalidArgument(CALLER, 'value is missing. For a tombstone, pass null.');
  }
  if (record.partition !== undefined) checkWhole(CALLER, 'partition', record.partition, 0, MAX_INT32);
  if (record.timestamp !== undefined) checkWhole(CALLER, 'timestamp', record.timestamp);
}

/** A promise only if a serializer returned one. */
export function serialize(
  record: ProducerRecord<unknown, unknown>,
  serializers: Serializers,
  nowMs: number,
): SizedRecord | Promise<SizedRecord> {
  const { topic, timestamp = nowMs } = record;
  const headers = record.headers === undefined ? undefined : encodeHeaders(headerList(record.headers));
  const key = fieldOf('key', record.key ?? null, serializers.key, topic);
  if (key instanceof Promise) key.catch(() => undefined); // The value's serializer may throw before this is awaited.
  const value = fieldOf('value', record.value, serializers.value, topic);
  if (!(key instanceof Promise || value instanceof Promise)) return new SizedRecord(timestamp, key, value, headers);
  const kept = [key, value].map(async (field) => (field instanceof Promise ? field : copyOf(field)));
  return Promise.all(kept).then((fields) => new SizedRecord(timestamp, fields[0] ?? null, fields[1] ?? null, headers));
}

/**
 * For a record that must wait. The caller may reuse its buffers as soon as `send` returns. The copy shares no memory,
 * which it would keep alive, and is no string that takes two bytes for each character.
 */
export function detached({ timestamp, key, value, headers }: SizedRecord): SizedRecord {
  return new SizedRecord(timestamp, copyOf(key), copyOf(value), headers && new Uint8Array(headers));
}

/** What `detached` keeps of it. */
export function detachedBytesOf({ key, keyBytes, value, valueBytes, headers, fieldsBytes }: SizedRecord): number {
  const arrayCount =
    Number(needsCopy(key, keyBytes)) + Number(needsCopy(value, valueBytes)) + Number(headers !== undefined);
  return fieldsBytes + arrayCount * BYTE_ARRAY_OVERHEAD_BYTES;
}

function needsCopy(field: RecordField, bytes: number): boolean {
  return typeof field === 'string' ? bytes !== field.length : field !== null;
}

function copyOf(field: RecordField): RecordField {
  if (typeof field !== 'string') return field && new Uint8Array(field);
  return Buffer.byteLength(field) === field.length ? field : new Uint8Array(Buffer.from(field));
}

function isField(value: unknown): value is RecordField {
  return typeof value === 'string' || value === null || isBytes(value);
}

function fieldOf(
  name: 'key' | 'value',
  given: unknown,
  serializer: Serializer<unknown> | undefined,
  topic: string,
): RecordField | Promise<RecordField> {
  if (serializer === undefined || given === null) {
    if (isField(given)) return given;
    const problem = `it is ${kindOf(given)}. Pass a string or bytes, or give the producer a serde, like ${name}: serdes.json().`;
    throw new ClientError('SERIALIZATION_FAILED', `Couldn't serialize the ${name}: ${problem}`, { topic });
  }
  try {
    const field = serializer.serialize(given, topic);
    if (!isThenable(field)) return checkedResult(field);
    return Promise.resolve(field)
      .then(checkedResult)
      .catch((cause: unknown) => Promise.reject(serializationError(name, topic, cause)));
  } catch (cause) {
    throw serializationError(name, topic, cause);
  }
}

function checkedResult(field: unknown): RecordField {
  if (isField(field)) return field;
  throw new TypeError(`the serializer returned ${kindOf(field)}, and not a string or bytes`);
}

function serializationError(name: string, topic: string, cause: unknown): ClientError {
  return new ClientError('SERIALIZATION_FAILED', `Couldn't serialize the ${name}: ${messageOf(cause)}`, {
    cause,
    topic,
  });
}

export function headerList(given: unknown): { key: string; value: RecordField }[] {
  const headers: { key: string; value: RecordField }[] = [];
  const add = (key: unknown, value: unknown): void => {
    if (value === undefined) return;
    if (!isField(value))
      throw invalidArgument(CALLER, `a header's value must be a string, bytes or null, got ${kindOf(value)}.`);
    headers.push({ key: checkText(CALLER, "a header's key", key), value });
  };
  if (Array.isArray(given)) {
    for (const header of given as ({ key?: unknown; value?: unknown } | null)[])
      add(header?.key, header?.value ?? null);
  } else if (isObject(given) && !(Symbol.iterator in given)) {
    for (const key of Object.keys(given)) add(key, given[key]);
  } else {
    throw invalidArgument(CALLER, 'headers must be a plain object, or an array of { key, value }.');
  }
  return headers;
}
