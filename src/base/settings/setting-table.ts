import { assert } from '../assert';
import { MillraceError } from '../millrace-error';
import type { Refusal, SettingType, SettingValue } from './setting-types';

/** Kafka's own limit, which is also the longest string that older request versions can carry. */
const MAX_VALUE_BYTES = 32_767;

export interface Setting<T = unknown> {
  readonly type: SettingType<T>;
  /** As it would be written in a file. Null for a setting that is unset by default. */
  readonly default: string | null;
  readonly description: string;
}

/** By dotted name. */
export type SettingTable = Readonly<Record<string, Setting>>;

type CamelCase<Name> = Name extends `${infer Head}.${infer Rest}` ? `${Head}${Capitalize<CamelCase<Rest>>}` : Name;

type ValueOf<S> = S extends Setting<infer T> ? (S['default'] extends string ? T : T | null) : never;

export type SettingValues<Table> = { readonly [Name in keyof Table as CamelCase<Name>]: ValueOf<Table[Name]> };

/** One `name=value` from a user. */
export interface SettingEntry {
  readonly name: string;
  readonly value: string;
  /** Where it was written, such as `server.properties:12`. */
  readonly origin: string;
  /** See `Property`. It stops the setting from being used. */
  readonly doubt?: string | undefined;
}

export function camelCase(name: string): string {
  return name.replace(/\.(.)/g, (_match, letter: string) => letter.toUpperCase());
}

/** Safe with any name that a user sends, `constructor` included. */
export function findSetting<S>(table: Readonly<Record<string, S>>, name: string): S | undefined {
  return Object.hasOwn(table, name) ? table[name] : undefined;
}

export function parseValue<T>(type: SettingType<T>, text: string): SettingValue<T> | Refusal {
  if (Buffer.byteLength(text) > MAX_VALUE_BYTES) return { problem: `is over the limit of ${MAX_VALUE_BYTES} bytes.` };
  return type.parse(text.trim());
}

export function invalidEntry(entry: SettingEntry, problem: string): MillraceError {
  return new MillraceError('INVALID_SETTING', `${entry.origin}: ${entry.name} ${problem}`);
}

export function parseEntry<T>(type: SettingType<T>, entry: SettingEntry): SettingValue<T> {
  if (entry.doubt !== undefined) throw invalidEntry(entry, entry.doubt);
  const parsed = parseValue(type, entry.value);
  if ('problem' in parsed) throw invalidEntry(entry, parsed.problem);
  return parsed;
}

export function defaultValues<Table extends SettingTable>(table: Table): SettingValues<Table> {
  const values: Record<string, unknown> = {};
  for (const [name, setting] of Object.entries(table)) {
    const parsed = setting.default === null ? { value: null } : setting.type.parse(setting.default);
    assert('value' in parsed, 'a default is valid');
    values[camelCase(name)] = parsed.value;
  }
  return values as SettingValues<Table>;
}

/**
 * Lays texts that were checked when they were given over `values`. One that this release doesn't know or accept
 * was stored by another release, and is passed over so that the broker still starts.
 */
export function withOverrides<Values extends object>(
  table: SettingTable,
  values: Values,
  overrides: Iterable<readonly [name: string, text: string]>,
): Values {
  const changed: Record<string, unknown> = {};
  for (const [name, text] of overrides) {
    const setting = findSetting(table, name);
    const parsed = setting && parseValue(setting.type, text);
    if (parsed && 'value' in parsed) changed[camelCase(name)] = parsed.value;
  }
  return { ...values, ...changed };
}
