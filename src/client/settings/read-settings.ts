import { nearestName } from '../../base/settings/nearest-name';
import { quoted } from '../../base/settings/quoted';
import {
  camelCase,
  defaultValues,
  findSetting,
  parseValue,
  type SettingEntry,
  type SettingTable,
  type SettingValues,
} from '../../base/settings/setting-table';
import type { SettingKind } from '../../base/settings/setting-types';
import { MAX_LONG } from '../../base/settings/whole-numbers';
import { isObject, kindOf } from '../arguments';
import { ClientError } from '../client-error';
import type { ConnectionSettings } from './connection-settings';
import { NO_SECURITY, SECURITY_OPTIONS, type Security } from './security-settings';

/** One setting from a file or from code. */
export interface GivenSetting extends SettingEntry {
  /** As the user spelled it. */
  readonly shownName: string;
  /** On `security.protocol`, which a client hands down in the place of all its security settings and their secrets. */
  readonly security?: Security;
}

export interface SettingSources {
  /** Such as `client.producer`. */
  readonly caller: string;
  /** From the client and its properties file. A later one wins, and those that the table lacks are passed over. */
  readonly inherited: readonly GivenSetting[];
  /** The caller's own options in camelCase, which win. */
  readonly options: unknown;
  /** Options that aren't settings, and that the caller reads itself. */
  readonly otherNames: readonly string[];
  /** Settings that might be given here by mistake, by the call that takes them. */
  readonly elsewhere?: Readonly<Record<string, SettingTable>>;
}

export interface ReadSettings<Table> {
  readonly values: SettingValues<Table> & Pick<ConnectionSettings, 'bootstrapServers' | 'security'>;
  readonly given: readonly GivenSetting[];
  readonly isGiven: (name: keyof Table & string) => boolean;
  /** By the caller itself, and not for all that the client makes. */
  readonly isOwn: (name: keyof Table & string) => boolean;
  readonly refuse: (name: keyof Table & string, problem: string) => ClientError;
}

/** What a user of kafkajs would write first. */
const KAFKAJS_NAMES: Readonly<Record<string, string>> = {
  brokers: 'bootstrapServers',
  fromBeginning: 'autoOffsetReset',
  idempotent: 'enableIdempotence',
  autoCommit: 'enableAutoCommit',
  compression: 'compressionType',
  maxInFlightRequests: 'maxInFlightRequestsPerConnection',
  topic: 'topics',
  tls: 'ssl',
};

export function invalidSetting(origin: string, problem: string): ClientError {
  return new ClientError('INVALID_SETTING', `${origin}: ${problem}`);
}

/** For the checks of options that aren't settings, so that every wrong option has the same code. */
export function asSettingErrors<Result>(check: () => Result): Result {
  try {
    return check();
  } catch (error) {
    throw error instanceof ClientError ? new ClientError('INVALID_SETTING', error.message) : error;
  }
}

export function readSettings<Table extends SettingTable>(table: Table, sources: SettingSources): ReadSettings<Table> {
  const given = [...sources.inherited, ...settingsInCode(table, sources)];
  const values: Record<string, unknown> = defaultValues(table);
  const winners = new Map<string, GivenSetting>();
  for (const entry of given) {
    if (findSetting(table, entry.name) === undefined) continue;
    values[camelCase(entry.name)] = valueOf(table, entry);
    winners.set(entry.name, entry);
  }
  const addresses = winners.get('bootstrap.servers');
  if (addresses === undefined) {
    throw invalidSetting(sources.caller, "bootstrapServers is required, like ['localhost:9092'].");
  }
  const security = given.find((entry) => entry.security)?.security;
  if (security !== undefined) checkListenerNames(addresses, security);
  values.security = security ?? NO_SECURITY;
  return {
    values: values as ReadSettings<Table>['values'],
    given,
    isGiven: (name) => winners.has(name),
    isOwn: (name) => winners.get(name)?.origin === sources.caller,
    refuse(name, problem) {
      const { origin = sources.caller, shownName = camelCase(name) } = winners.get(name) ?? {};
      return invalidSetting(origin, `${shownName} ${problem}`);
    },
  };
}

/** Java passes over a name before an address. Whoever wrote SSL there doesn't mean to send in the clear. */
export function checkListenerNames({ value, origin, shownName }: GivenSetting, { tls, login }: Security): void {
  for (const [name] of value.matchAll(/(?<![\w-])[\w-]+(?=:\/\/)/g)) {
    if ((tls !== undefined || !/SSL/i.test(name)) && (login !== undefined || !/SASL/i.test(name))) continue;
    const advice = "but such a name doesn't choose the protocol. Set security.protocol, or in code ssl and sasl.";
    throw invalidSetting(origin, `${shownName} names the listener ${quoted(name)}, ${advice}`);
  }
}

/** The table must have the entry's name. */
export function valueOf(table: SettingTable, { name, shownName, value, origin, doubt }: GivenSetting): unknown {
  const type = findSetting(table, name)?.type;
  const parsed = doubt === undefined && type !== undefined ? parseValue(type, value) : { problem: doubt };
  if ('value' in parsed) return parsed.value;
  throw invalidSetting(origin, `${shownName} ${parsed.problem ?? 'is unknown.'}`);
}

function settingsInCode(
  table: SettingTable,
  { caller, options, otherNames, elsewhere = {} }: SettingSources,
): GivenSetting[] {
  if (!isObject(options)) throw invalidSetting(caller, `the options must be an object, got ${kindOf(options)}.`);
  const dottedNames = new Map(Object.keys(table).map((name) => [camelCase(name), name]));
  return Object.entries(options).flatMap(([shownName, value]) => {
    const name = dottedNames.get(shownName);
    if (name === undefined && !otherNames.includes(shownName)) {
      const home = Object.entries(elsewhere).find(([, settings]) =>
        Object.keys(settings).map(camelCase).includes(shownName),
      );
      if (home !== undefined) throw invalidSetting(caller, `${shownName} is an option of ${home[0]}.`);
      throw unknownOption(caller, shownName, [...dottedNames.keys(), ...otherNames]);
    }
    if (name === undefined || value === undefined) return [];
    return { name, shownName, value: textOf(caller, shownName, value, table[name]?.type.kind), origin: caller };
  });
}

function unknownOption(caller: string, name: string, knownNames: readonly string[]): ClientError {
  if (SECURITY_OPTIONS.includes(name)) {
    return invalidSetting(caller, `${name} is an option of new Client. For another identity, make another client.`);
  }
  const candidates = [findSetting(KAFKAJS_NAMES, name), nearestName(name, knownNames)];
  const meant = candidates.find((candidate) => candidate !== undefined && knownNames.includes(candidate));
  const advice = meant === undefined ? 'docs/client-settings.md lists them all.' : `Did you mean ${meant}?`;
  return invalidSetting(caller, `there is no option ${quoted(name)}. ${advice}`);
}

function textOf(caller: string, name: string, value: unknown, kind: SettingKind | undefined): string {
  if (value === Infinity && (kind === 'int' || kind === 'long')) return MAX_LONG;
  if (typeof value === 'string') return value;
  if (typeof value === 'number' || typeof value === 'boolean') return String(value);
  if (Array.isArray(value) && value.every((item) => typeof item === 'string')) return value.join(',');
  throw invalidSetting(caller, `${name} can't be ${kindOf(value)}.`);
}
