/** A bigint is an int64 with all its bits. */
export type Json = null | boolean | number | bigint | string | readonly Json[] | JsonObject;

export interface JsonObject {
  readonly [name: string]: Json;
}

/** `JSON.stringify` refuses a bigint, and Kafka's tools write the digits of an escape in capitals. */
export function jsonText(value: Json): string {
  if (typeof value === 'string') return JSON.stringify(value).replace(/\\(?:u.{4}|.)/g, inCapitals);
  if (typeof value !== 'object' || value === null) return String(value);
  if (Array.isArray(value)) return `[${value.map(jsonText).join(',')}]`;
  const members = Object.entries(value).map(([name, member]) => `${jsonText(name)}:${jsonText(member)}`);
  return `{${members.join(',')}}`;
}

function inCapitals(escape: string): string {
  return escape.slice(0, 2) + escape.slice(2).toUpperCase();
}
