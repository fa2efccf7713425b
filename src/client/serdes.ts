import type { Serde, Serdes, StandardSchema } from './api/serde';
import { invalidArgument, isBytes, kindOf } from './arguments';
import { isThenable } from './thenable';

function expecting(expected: string, value: unknown): TypeError {
  return new TypeError(`expected ${expected}, got ${typeof value === 'number' ? value : kindOf(value)}`);
}

function fixedSize<Value, Written>(
  size: number,
  write: (bytes: Buffer, value: Written) => void,
  read: (bytes: Buffer) => Value,
): Serde<Value, Written> {
  return {
    serialize(value) {
      const bytes = Buffer.allocUnsafe(size);
      write(bytes, value);
      return bytes;
    },
    deserialize(bytes) {
      if (bytes.length !== size) throw new RangeError(`expected ${size} bytes, got ${bytes.length}`);
      return read(bytes);
    },
  };
}

/** Buffer would write 1.5 as 1, and NaN as 0. */
function whole(value: number): number {
  if (!Number.isSafeInteger(value)) throw expecting('a whole number', value);
  return value;
}

function anyNumber(value: unknown): number {
  if (typeof value !== 'number') throw expecting('a number', value);
  return value;
}

function toJson(value: unknown): string {
  const text = JSON.stringify(value) as string | undefined;
  if (text === undefined) throw expecting('a value that JSON can hold', value);
  return text;
}

type Validation = Awaited<ReturnType<StandardSchema<unknown, unknown>['~standard']['validate']>>;

const MAX_ISSUES_SHOWN = 5;
const BYTE_ORDER_MARK = '\ufeff';

function validValue(validation: Validation): unknown {
  if (validation.issues === undefined) return validation.value;
  const issues = validation.issues.slice(0, MAX_ISSUES_SHOWN).map(({ message, path = [] }) => {
    const keys = path.map((step) => String(typeof step === 'object' ? step.key : step));
    return keys.length > 0 ? `${keys.join('.')}: ${message}` : message;
  });
  throw new TypeError(`it doesn't fit the schema (${issues.join('; ')})`, { cause: validation.issues });
}

function json(schema?: StandardSchema<unknown, unknown>): Serde<unknown> {
  const parse = (bytes: Buffer): unknown => {
    const text = bytes.toString();
    return JSON.parse(text.startsWith(BYTE_ORDER_MARK) ? text.slice(1) : text);
  };
  if (schema === undefined) return { serialize: toJson, deserialize: parse };
  if (typeof (schema as Partial<typeof schema> | null)?.['~standard']?.validate !== 'function') {
    throw invalidArgument('serdes.json', 'the schema must follow Standard Schema, as those of Zod and Valibot do.');
  }
  const validated = <Result>(value: unknown, use: (output: unknown) => Result): Result | PromiseLike<Result> => {
    const validation = schema['~standard'].validate(value);
    return isThenable(validation) ? validation.then(validValue).then(use) : use(validValue(validation));
  };
  return {
    serialize(value) {
      // The input is what is stored, since the reader's schema transforms it again.
      const text = toJson(value);
      // Checked as a reader will see it: JSON turns a Date into a string, and a Map into {}.
      return validated(JSON.parse(text), () => text);
    },
    deserialize: (bytes) => validated(parse(bytes), (output) => output),
  };
}

export const serdes: Serdes = Object.freeze({
  string: {
    serialize(value: unknown): string {
      if (typeof value !== 'string') throw expecting('a string', value);
      return value;
    },
    deserialize: (bytes: Buffer) => bytes.toString(),
  },
  bytes: {
    serialize(value: Uint8Array): Uint8Array {
      if (!isBytes(value)) throw expecting('bytes', value);
      return value;
    },
    deserialize: (bytes: Buffer) => bytes,
  },
  int16: fixedSize(
    2,
    (bytes, value: number) => bytes.writeInt16BE(whole(value)),
    (bytes) => bytes.readInt16BE(),
  ),
  int32: fixedSize(
    4,
    (bytes, value: number) => bytes.writeInt32BE(whole(value)),
    (bytes) => bytes.readInt32BE(),
  ),
  int64: fixedSize(
    8,
    (bytes, value: bigint | number) => bytes.writeBigInt64BE(typeof value === 'bigint' ? value : BigInt(whole(value))),
    (bytes) => bytes.readBigInt64BE(),
  ),
  float32: fixedSize(
    4,
    (bytes, value: number) => bytes.writeFloatBE(anyNumber(value)),
    (bytes) => bytes.readFloatBE(),
  ),
  float64: fixedSize(
    8,
    (bytes, value: number) => bytes.writeDoubleBE(anyNumber(value)),
    (bytes) => bytes.readDoubleBE(),
  ),
  json: json,
});
