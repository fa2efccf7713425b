import { KEY_VERSIONS } from '../../coordinator/record-layout';
import type { Fields } from '../../protocol/schema/fields';
import { Reader } from '../../protocol/wire/reader';
import { JsonLayout } from './json-layout';
import type { JsonObject } from './json-text';

/** As Kafka's formatters print it, once given to `jsonText`. */
export interface InternalRecord extends JsonObject {
  readonly key: { readonly type: number; readonly data: JsonObject };
  /** Null for a tombstone. */
  readonly value: { readonly version: number; readonly data: JsonObject } | null;
}

/** Undefined for a type of record that it doesn't know. If the bytes are malformed, it throws an error that says how. */
export type DecodeInternalRecord = (key: Buffer, value: Buffer | null) => InternalRecord | undefined;

/** By the number that the key starts with. */
type RecordTypes = Readonly<Partial<Record<number, readonly [key: JsonLayout, value: JsonLayout]>>>;

export function keyLayout(fields: Fields): JsonLayout {
  return new JsonLayout('Key', fields, KEY_VERSIONS);
}

export function decoderOf(types: RecordTypes): DecodeInternalRecord {
  return (key, value) => {
    const type = new Reader().reset(key).int16();
    const layouts = types[type];
    return layouts && { key: { type, data: layouts[0].decode(key).data }, value: value && layouts[1].decode(value) };
  };
}
