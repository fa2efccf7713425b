import type { Serde } from '../../client/api/serde';
import {
  checkChoice,
  checkMethods,
  checkNames,
  checkText,
  checkWhole,
  invalidArgument,
  MAX_INT32,
} from '../../client/arguments';
import { quoted } from '../../base/settings/quoted';
import type { Storage } from '../api/stores';
import { invalidTopology } from '../topology/graph';
import { MAX_DURATION_MS } from './windows';

const MAX_NAME_CHARACTERS = 100;
const MAX_CONCURRENCY = 10_000;

/** All that any step takes. */
export interface Options {
  readonly key?: Serde<unknown> | undefined;
  readonly value?: Serde<unknown> | undefined;
  readonly otherValue?: Serde<unknown> | undefined;
  readonly name?: string | undefined;
  readonly storage?: Storage | undefined;
  readonly caching?: boolean | undefined;
  readonly retentionMs?: number | undefined;
  readonly windowSizeMs?: number | undefined;
  readonly type?: 'key-value' | 'window' | 'session' | undefined;
  readonly partitionCount?: number | undefined;
  readonly concurrency?: number | undefined;
  readonly timestampExtractor?: unknown;
  readonly partitioner?: unknown;
}

type Check = (caller: string, name: string, value: unknown) => unknown;

type SerdeMethod = keyof Serde<unknown>;

const SERDES = ['key', 'value', 'otherValue'];

const CHECKS: Readonly<Partial<Record<string, Check>>> = {
  name: checkName,
  storage: (caller, name, value) => checkChoice(caller, name, value, ['disk', 'memory']),
  caching: (caller, name, value) => checkChoice(caller, name, value, [true, false]),
  retentionMs: (caller, name, value) => checkWhole(caller, name, value, 1, MAX_DURATION_MS),
  windowSizeMs: (caller, name, value) => checkWhole(caller, name, value, 1, MAX_DURATION_MS),
  type: (caller, name, value) => checkChoice(caller, name, value, ['key-value', 'window', 'session']),
  partitionCount: (caller, name, value) => checkWhole(caller, name, value, 1, MAX_INT32),
  concurrency: (caller, name, value) => checkWhole(caller, name, value, 1, MAX_CONCURRENCY),
};

export const GROUPED = ['key', 'value', 'name'] as const;
export const MATERIALIZED = [...GROUPED, 'storage', 'caching'] as const;

export function readOptions(
  caller: string,
  given: unknown,
  names: readonly (keyof Options)[],
  serdeMethods: readonly SerdeMethod[] = ['serialize', 'deserialize'],
): Options {
  const options = given ?? {};
  checkNames(caller, options, names);
  for (const [name, value] of Object.entries(options)) {
    if (value === undefined) continue;
    if (SERDES.includes(name)) for (const method of serdeMethods) checkMethods(caller, name, value, [method]);
    else CHECKS[name]?.(caller, name, value);
  }
  return options;
}

/** It becomes part of the names of topics and files. */
export function checkName(caller: string, name: string, value: unknown): string {
  const text = checkText(caller, name, value);
  if (/^\w[\w.-]*$/.test(text) && text.length <= MAX_NAME_CHARACTERS) return text;
  const rule = `up to ${MAX_NAME_CHARACTERS} ASCII letters, digits, ".", "_" and "-", and start with none of "." and "-"`;
  throw invalidArgument(caller, `${name} must be ${rule}, got ${quoted(text)}.`);
}

/** There is no default: a key in another encoding would go to another partition, and never meet its partners. */
export function neededSerde(caller: string, name: string, known: Serde<unknown> | undefined): Serde<unknown> {
  if (known !== undefined) return known;
  const example = name === 'key' ? 'serdes.string' : 'serdes.json()';
  throw invalidTopology(
    `${caller} must store or send its ${name}, and has no serde for it. Give it one, like { ${name}: ${example} }.`,
  );
}
