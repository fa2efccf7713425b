import type { ConsumerRecord } from '../../api/common';
import type { Deserializers } from '../../api/consumer';
import type { Deserializer } from '../../api/serde';
import { checkMethods } from '../../arguments';
import { ClientError } from '../../client-error';
import { nameOf } from '../../partitions';
import { ignore, isThenable } from '../../thenable';
import { textOf } from './thrown';

/** Throws, or rejects with, DESERIALIZATION_FAILED. The result is a promise only if a deserializer returned one. */
export type Decode<Key, Value> = (
  raw: ConsumerRecord,
) => ConsumerRecord<Key, Value> | Promise<ConsumerRecord<Key, Value>>;

export function decoderOf<Key, Value>(caller: string, { key, value }: Deserializers<Key, Value>): Decode<Key, Value> {
  if (key === undefined && value === undefined) return (raw) => raw as ConsumerRecord<Key, Value>;
  if (key !== undefined) checkMethods(caller, 'key', key, ['deserialize']);
  if (value !== undefined) checkMethods(caller, 'value', value, ['deserialize']);
  return (raw) => {
    const decodedKey = decodeField(raw, 'key', raw.key, key);
    if (decodedKey instanceof Promise) decodedKey.catch(ignore); // The value's deserializer may throw before this is awaited.
    const decodedValue = decodeField(raw, 'value', raw.value, value);
    if (!(decodedKey instanceof Promise || decodedValue instanceof Promise))
      return withFields(raw, decodedKey, decodedValue);
    return Promise.all([decodedKey, decodedValue]).then((fields) =>
      withFields(raw, fields[0] as Key, fields[1] as Value),
    );
  };
}

function withFields<Key, Value>(raw: ConsumerRecord, key: Key | null, value: Value | null): ConsumerRecord<Key, Value> {
  const { topic, partition, offset, timestamp, headers } = raw;
  return { topic, partition, offset, timestamp, key, value, headers };
}

function decodeField<Field>(
  raw: ConsumerRecord,
  name: 'key' | 'value',
  bytes: Buffer | null,
  deserializer: Deserializer<Field> | undefined,
): Field | null | Promise<Field> {
  if (bytes === null || deserializer === undefined) return bytes as Field | null;
  try {
    const field = deserializer.deserialize(bytes, raw.topic);
    if (!isThenable(field)) return field;
    return Promise.resolve(field).catch((cause: unknown) => Promise.reject(decodingError(raw, name, cause)));
  } catch (cause) {
    throw decodingError(raw, name, cause);
  }
}

function decodingError(raw: ConsumerRecord, name: string, cause: unknown): ClientError {
  const { topic, partition, offset } = raw;
  const message = `Couldn't deserialize the ${name} at offset ${offset} of ${nameOf(raw)}: ${textOf(cause)}`;
  return new ClientError('DESERIALIZATION_FAILED', message, { cause, topic, partition, offset });
}
