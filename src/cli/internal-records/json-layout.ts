import { isDeepStrictEqual } from 'node:util';
import { Layout } from '../../coordinator/record-layout';
import { bigInt64, type Field, type Fields, isPresentIn } from '../../protocol/schema/fields';
import { Reader } from '../../protocol/wire/reader';
import type { Json, JsonObject } from './json-text';

/** Two bytes of version and then fields, decoded to the JSON that Kafka's tools show of them. */
export class JsonLayout {
  private readonly fields: Fields;
  private readonly layout: Layout<Fields>;

  /** `names` has Kafka's name for each field, at any depth, that we call otherwise. */
  constructor(
    name: string,
    fields: Fields,
    versions: { readonly newest: number; readonly firstFlexible: number },
    names: Readonly<Record<string, string>> = {},
  ) {
    const adaptAll = (all: Fields): Fields =>
      Object.fromEntries(Object.entries(all).map(([ours, field]) => [names[ours] ?? ours, adapt(field)]));
    const adapt = (original: Field): Field => {
      const field = original.tag === undefined ? original : { ...original, since: versions.firstFlexible };
      const { type } = field;
      if (type.kind === 'int64') return { ...field, ...bigInt64({ default: BigInt(field.default ?? 0) }) };
      if (type.kind === 'array') return { ...field, type: { ...type, element: adapt(type.element) } };
      return type.kind === 'struct' ? { ...field, type: { ...type, fields: adaptAll(type.fields) } } : field;
    };
    this.fields = adaptAll(fields);
    this.layout = new Layout(name, this.fields, versions);
  }

  /** Throws an error that says what is wrong with the bytes. */
  decode(bytes: Buffer): { version: number; data: JsonObject } {
    const decoded = this.layout.decode(new Reader(Infinity).reset(bytes));
    const version = bytes.readInt16BE(0);
    return { version, data: structJson(this.fields, decoded, version) };
  }
}

/** A field is left out where its version lacks it, and a tagged one at its default. */
function structJson(fields: Fields, values: Readonly<Record<string, unknown>>, version: number): JsonObject {
  const json: Record<string, Json> = {};
  for (const [name, field] of Object.entries(fields)) {
    if (!isPresentIn(field, version)) continue;
    if (field.tag !== undefined && isDeepStrictEqual(values[name], defaultOf(field))) continue;
    json[name] = valueJson(field, values[name], version);
  }
  return json;
}

function valueJson({ type }: Field, value: unknown, version: number): Json {
  if (value === null) return null;
  if (Buffer.isBuffer(value)) return value.toString('base64');
  if (type.kind === 'array') return (value as unknown[]).map((item) => valueJson(type.element, item, version));
  return type.kind === 'struct' ? structJson(type.fields, value as Record<string, unknown>, version) : (value as Json);
}

function defaultOf({ type, default: value }: Field): unknown {
  if (value !== undefined) return value;
  if (type.kind !== 'struct') return type.kind === 'array' ? [] : Buffer.alloc(0);
  return Object.fromEntries(Object.entries(type.fields).map(([name, field]) => [name, defaultOf(field)]));
}
