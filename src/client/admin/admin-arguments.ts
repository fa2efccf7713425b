import { quoted } from '../../base/settings/quoted';
import { MAX_STRING_BYTES } from '../../protocol/wire/limits';
import type { ConfigValue } from '../api/admin-topics';
import {
  checkArray,
  checkChoice,
  checkText,
  checkWhole,
  invalidArgument,
  isObject,
  kindOf,
  MAX_INT32,
} from '../arguments';

export const MAX_ITEMS_PER_CALL = 100_000;
export const MAX_INT16 = 2 ** 15 - 1;

/** Checks each item, and that none comes twice, since outcomes are told apart by name. */
export function checkItems<Given, Item>(
  caller: string,
  name: string,
  given: readonly Given[],
  check: (item: Given) => Item,
  nameOf: (item: Item) => string,
): Item[] {
  if (checkArray(caller, name, given).length > MAX_ITEMS_PER_CALL) {
    throw invalidArgument(caller, `${name} may have ${MAX_ITEMS_PER_CALL} items at most, got ${given.length}.`);
  }
  const seen = new Set<string>();
  return Array.from(given, (each) => {
    const item = check(each);
    if (seen.has(nameOf(item))) throw invalidArgument(caller, `${name} has ${quoted(nameOf(item))} twice.`);
    seen.add(nameOf(item));
    return item;
  });
}

function checkFits(caller: string, name: string, text: string): string {
  if (Buffer.byteLength(text) <= MAX_STRING_BYTES) return text;
  throw invalidArgument(caller, `${name} may have ${MAX_STRING_BYTES} bytes at most.`);
}

export function checkId(caller: string, name: string, id: unknown): string {
  if (id === '') throw invalidArgument(caller, `${name} can't be empty.`);
  return checkFits(caller, name, checkText(caller, name, id));
}

export function checkIds(caller: string, name: string, ids: readonly string[]): string[] {
  return checkItems(caller, name, ids, (id) => checkId(caller, `each of ${name}`, id), String);
}

export function checkBrokerIds(caller: string, name: string, ids: readonly number[]): number[] {
  return checkItems(caller, name, ids, (id) => checkWhole(caller, `each id in ${name}`, id, 0, MAX_INT32), String);
}

export function checkFlag(caller: string, name: string, value: unknown, byDefault = false): boolean {
  return value === undefined ? byDefault : checkChoice(caller, name, value, [true, false]);
}

/** On the wire an empty filter lets everything pass, which is not what an empty list says. */
export function checkFilter<Item>(
  caller: string,
  name: string,
  given: readonly Item[] | undefined,
  check: (item: Item) => Item,
): Item[] {
  if (given === undefined) return [];
  if (checkArray(caller, name, given).length > 0) return checkItems(caller, name, given, check, String);
  throw invalidArgument(caller, `${name} can't be empty. Leave it out to list them all.`);
}

export function checkEntries<Value>(
  caller: string,
  name: string,
  given: Readonly<Record<string, Value>>,
  example = "{ 'retention.ms': 60000 }",
): [string, Value][] {
  if (!isObject(given) || Symbol.iterator in given) {
    throw invalidArgument(caller, `${name} must be a plain object, like ${example}.`);
  }
  return Object.entries(given).map(([key, value]) => [checkId(caller, `a name in ${name}`, key), value]);
}

export function checkConfigValue(caller: string, name: string, value: ConfigValue): string {
  if (typeof value === 'string') return checkFits(caller, name, value);
  if (typeof value === 'boolean' || Number.isFinite(value)) return String(value);
  throw invalidArgument(caller, `${name} must be a string, a finite number or a boolean, got ${kindOf(value)}.`);
}
