import fc from 'fast-check';
import { ZERO_UUID } from '../../src/base/uuid';
import { type Field, type Fields, isNullableIn, isPresentIn } from '../../src/protocol/schema/fields';

const buffers = fc.uint8Array({ maxLength: 200 }).map((bytes) => Buffer.from(bytes));

function signed(bits: number) {
  return fc.integer({ min: -(2 ** (bits - 1)), max: 2 ** (bits - 1) - 1 });
}

function defaultOf(field: Field): unknown {
  if (field.default !== undefined) return field.default;
  if (field.type.kind === 'struct') return defaultsOf(field.type.fields);
  return field.type.kind === 'array' ? [] : Buffer.alloc(0);
}

export function defaultsOf(fields: Fields) {
  return Object.fromEntries(Object.entries(fields).map(([name, field]) => [name, defaultOf(field)]));
}

/** Messages in decoded form that `version` can carry whole. */
export function messages(fields: Fields, version: number): fc.Arbitrary<Record<string, unknown>> {
  const members = Object.entries(fields).map(([name, field]) => {
    if (!isPresentIn(field, version)) return [name, fc.constant(defaultOf(field))];
    const choices = [{ arbitrary: values(field, version), weight: 4 }];
    if (isNullableIn(field, version)) choices.push({ arbitrary: fc.constant(null), weight: 1 });
    if (field.tag !== undefined) choices.push({ arbitrary: fc.constant(defaultOf(field)), weight: 2 });
    return [name, fc.oneof(...choices)];
  });
  return fc.record(Object.fromEntries(members), { noNullPrototype: true });
}

function values({ type }: Field, version: number): fc.Arbitrary<unknown> {
  switch (type.kind) {
    case 'boolean':
      return fc.boolean();
    case 'int8':
      return signed(8);
    case 'int16':
      return signed(16);
    case 'int32':
      return signed(32);
    case 'int64':
      return fc.oneof(fc.maxSafeInteger(), fc.constantFrom(2 ** 31, 2 ** 32, 2 ** 63, -(2 ** 63)));
    case 'bigInt64':
      return fc.bigInt({ min: -(2n ** 63n), max: 2n ** 63n - 1n });
    case 'float64':
      return fc.double();
    case 'uuid':
      return fc.oneof(
        fc.constant(ZERO_UUID),
        fc.uint8Array({ minLength: 16, maxLength: 16 }).map((bytes) => Buffer.from(bytes).toString('base64url')),
      );
    case 'string':
      return fc.oneof(
        fc.string(),
        fc.string({ unit: 'binary' }),
        fc.nat(200).map((length) => 'x'.repeat(length)),
      );
    case 'bytes':
    case 'records':
      return buffers;
    case 'array':
      return fc.array(values(type.element, version), { maxLength: 3 });
    case 'struct':
      return messages(type.fields, version);
  }
}
