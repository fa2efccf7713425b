import type { ConsumerRecord } from '../../client/api/common';
import type { Failures } from '../task/failures';
import { deserialize, encodeTime, toByteString } from './byte-strings';
import { DATA, MAX_KEY_BYTES } from './key-spaces';
import type { KeyedStore } from './keyed-store';

/** Applies a record of a global table's topic. It is decoded now, so that a faulty one can't fail every join that meets it. */
export function applyGlobalRow(
  { spec, bytes }: KeyedStore,
  record: ConsumerRecord,
  failures: Pick<Failures, 'inDeserializing'>,
): void {
  const { topic, key, value, timestamp } = record;
  if (key === null) return;
  try {
    if (key.length > MAX_KEY_BYTES)
      throw new RangeError(`its key has ${key.length} bytes, and a store takes up to ${MAX_KEY_BYTES}`);
    deserialize(spec.key, key, topic);
    const isDeletion = value === null || deserialize(spec.value, value, topic) === null;
    bytes.restore(
      DATA + toByteString(key),
      isDeletion ? null : encodeTime(Math.max(0, timestamp)) + toByteString(value),
    );
  } catch (error) {
    failures.inDeserializing(error, spec.name, record);
  }
}
