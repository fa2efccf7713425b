/** Whether a value from parsed JSON is what its reader takes it for. */
export type Check = (value: unknown) => boolean;

/** A check for each field, optional ones too. */
export type Shape<Value> = { readonly [Field in keyof Value]-?: Check };

export const isText: Check = (value) => typeof value === 'string';
export const isFlag: Check = (value) => typeof value === 'boolean';
export const isInteger: Check = Number.isSafeInteger;
export const isUuid: Check = (value) => typeof value === 'string' && /^[\w-]{22}$/.test(value);

export function isBetween(lowest: number, highest: number): Check {
  return (value) => isInteger(value) && (value as number) >= lowest && (value as number) <= highest;
}

export function isKeyOf(table: object): Check {
  return (value) => typeof value === 'string' && Object.hasOwn(table, value);
}

export function optional(check: Check): Check {
  return (value) => value === undefined || check(value);
}

export function listOf(check: Check): Check {
  return (value) => Array.isArray(value) && value.every(check);
}

function isObject(value: unknown): value is object {
  return typeof value === 'object' && value !== null && !Array.isArray(value);
}

export function recordOf(check: Check): Check {
  return (value) => isObject(value) && Object.values(value).every(check);
}

export function objectOf(shape: Readonly<Record<string, Check>>): Check {
  return (value) => isObject(value) && badFieldOf(value, shape) === undefined;
}

/** Fields that the shape doesn't name are let be. */
export function badFieldOf(value: object, shape: Readonly<Record<string, Check>>): string | undefined {
  return Object.keys(shape).find((field) => shape[field]?.((value as Record<string, unknown>)[field]) === false);
}
