import { type Uuid, ZERO_UUID } from '../../base/uuid';
import type { FileRegion } from '../../ports/disk';

type Scalar = boolean | number | bigint | string | null;

type FieldType =
  | { readonly kind: 'boolean' | 'int8' | 'int16' | 'int32' | 'int64' | 'bigInt64' | 'float64' }
  | { readonly kind: 'uuid' | 'bytes' | 'records' }
  | { readonly kind: 'string'; readonly clipped: boolean }
  | { readonly kind: 'array'; readonly element: Field }
  | { readonly kind: 'struct'; readonly fields: Fields };

interface Options<Default> {
  /** The first version that has the field. Left out, it is there whenever what holds it is. */
  readonly since?: number;
  /** The last version that has the field. */
  readonly until?: number;
  /** Travels among the tagged fields, and only when it isn't at its default. */
  readonly tag?: number;
  /** A version that lacks the field may drop its value. Otherwise only the default can be encoded there. */
  readonly ignorable?: boolean;
  /** Left out, it is zero, false or empty, even where null is allowed. */
  readonly default?: Default;
}

interface NullableOptions extends Options<null> {
  /** The first version that allows null. */
  readonly nullableSince?: number;
}

export interface Field<Decoded = unknown, Input = unknown> extends Options<Scalar> {
  readonly type: FieldType;
  readonly nullableSince?: number;
  /** Never set. It carries the TypeScript types. */
  readonly forms?: { readonly decoded: Decoded; readonly input: Input };
}

/** In wire order. */
export type Fields = Readonly<Record<string, Field>>;

/** Every field is present: in a version that lacks it, at its default. */
export type DecodedOf<F extends Fields> = { [Name in keyof F]: NonNullable<F[Name]['forms']>['decoded'] };

/** A field left out takes its default. */
export type InputOf<F extends Fields> = { [Name in keyof F]?: NonNullable<F[Name]['forms']>['input'] };

export function boolean(options?: Options<boolean>): Field<boolean, boolean> {
  return { type: { kind: 'boolean' }, default: false, ...options };
}

export function int8(options?: Options<number>): Field<number, number> {
  return { type: { kind: 'int8' }, default: 0, ...options };
}

export function int16(options?: Options<number>): Field<number, number> {
  return { type: { kind: 'int16' }, default: 0, ...options };
}

export function int32(options?: Options<number>): Field<number, number> {
  return { type: { kind: 'int32' }, default: 0, ...options };
}

/** Exact within ±2^53. */
export function int64(options?: Options<number>): Field<number, number> {
  return { type: { kind: 'int64' }, default: 0, ...options };
}

/** An int64 that must keep all its bits. */
export function bigInt64(options?: Options<bigint>): Field<bigint, bigint> {
  return { type: { kind: 'bigInt64' }, default: 0n, ...options };
}

export function float64(options?: Options<number>): Field<number, number> {
  return { type: { kind: 'float64' }, default: 0, ...options };
}

export function uuid(options?: Options<never>): Field<Uuid, Uuid> {
  return { type: { kind: 'uuid' }, default: ZERO_UUID, ...options };
}

export function string(options?: Options<never>): Field<string, string> {
  return { type: { kind: 'string', clipped: false }, default: '', ...options };
}

export function nullableString(options?: NullableOptions): Field<string | null, string | null> {
  return { ...string(), nullableSince: 0, ...options };
}

/** A nullable string for people to read. One that is too long for the wire is cut short rather than refused. */
export function explanation(options?: NullableOptions): Field<string | null, string | null> {
  return { ...nullableString(options), type: { kind: 'string', clipped: true } };
}

/** Decodes as a copy. */
export function bytes(options?: Options<never>): Field<Buffer, Buffer> {
  return { type: { kind: 'bytes' }, ...options };
}

/** Record batches. They decode as a view of the input, and are never copied out of a file to be encoded. */
export function records(): Field<Buffer | null, Buffer | FileRegion | null> {
  return { type: { kind: 'records' }, nullableSince: 0, default: null };
}

export function array<D, I>(element: Field<D, I>, options?: Options<never>): Field<D[], readonly I[]> {
  return { type: { kind: 'array', element }, ...options };
}

export function nullableArray<D, I>(
  element: Field<D, I>,
  options?: NullableOptions,
): Field<D[] | null, readonly I[] | null> {
  return { ...array(element), nullableSince: 0, ...options };
}

export function struct<F extends Fields>(fields: F, options?: Options<never>): Field<DecodedOf<F>, InputOf<F>> {
  return { type: { kind: 'struct', fields }, ...options };
}

export function nullableStruct<F extends Fields>(
  fields: F,
  options?: NullableOptions,
): Field<DecodedOf<F> | null, InputOf<F> | null> {
  return { ...struct(fields), nullableSince: 0, ...options };
}

export function isPresentIn(field: Field, version: number): boolean {
  return version >= (field.since ?? 0) && version <= (field.until ?? Infinity);
}

export function isNullableIn(field: Field, version: number): boolean {
  return version >= (field.nullableSince ?? Infinity);
}

/** The byte that stands for a null struct. Kafka writes another among the tagged fields. */
export function nullStructMarker(field: Field): number {
  return field.tag === undefined ? -1 : 0;
}
