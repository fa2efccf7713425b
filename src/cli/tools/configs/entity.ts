import type { Command } from 'commander';
import { quoted } from '../../../base/settings/quoted';
import type { ConfigResource } from '../../../client/api/admin-topics';
import { isGiven, MAX_INT32 } from '../../shell/options';

const RESOURCE_TYPES = ['topic', 'broker', 'group'] as const;
const CLIENT_TYPES = ['client', 'user', 'ip'] as const;
const TYPES = [...RESOURCE_TYPES, ...CLIENT_TYPES];
const TYPES_WITH_DEFAULTS = ['broker', ...CLIENT_TYPES] as const;

type EntityType = (typeof TYPES)[number];

/** Null is the default. Undefined stands for all of the type. */
type Name = string | null | undefined;

interface Part<Type = EntityType> {
  readonly type: Type;
  readonly name: Name;
}

/** Without a resource, all of its type. */
export interface Entity {
  readonly type: (typeof RESOURCE_TYPES)[number];
  readonly resource: ConfigResource | undefined;
}

type ClientPart = Part<(typeof CLIENT_TYPES)[number]>;

/** What has quotas: a user, a client id, both, or an address. Kafka's output names the first part. */
export type Clients = readonly [ClientPart, ...ClientPart[]];

export interface EntityFlags extends Partial<Readonly<Record<EntityType, string>>> {
  readonly entityType?: readonly string[];
}

/** Kafka's, known here only so that the refusal can say why. */
export const UNSUPPORTED_FLAGS = [
  '--bootstrap-controller <host:port>',
  '--broker-logger <id>',
  '--client-metrics <name>',
];

const SCOPE = 'This tool has the settings of topics, brokers, groups, users, clients and ips, through a broker.';

/** Fills as the flags are parsed. The nth name or default goes with the nth --entity-type. */
export function collectNames(command: Command): readonly Name[] {
  const names: Name[] = [];
  command.on('option:entity-name', (name: string) => names.push(name));
  command.on('option:entity-default', () => names.push(null));
  return names;
}

export function entityOf(command: Command, flags: EntityFlags, names: readonly Name[]): Entity | Clients {
  const unsupported = UNSUPPORTED_FLAGS.map((each) => each.replace(/ .*/, '')).find((flag) => isGiven(command, flag));
  if (unsupported !== undefined) throw new Error(`${unsupported} is not supported. ${SCOPE}`);
  const short = [
    ...TYPES.map((type) => ({ flag: `--${type}`, type, name: flags[type] })),
    ...TYPES_WITH_DEFAULTS.map((type) => ({ flag: `--${type}-defaults`, type, name: null })),
  ].filter(({ flag }) => isGiven(command, flag));
  if (short[0] !== undefined && (flags.entityType !== undefined || names.length > 0)) {
    throw new Error(`${short[0].flag} takes the place of --entity-type, --entity-name and --entity-default.`);
  }
  const parts = short.length > 0 ? short : longParts(flags.entityType ?? [], names);
  const [first, ...others] = parts;
  if (first === undefined) {
    throw new Error(`Give one of --entity-type, ${TYPES.map((type) => `--${type}`).join(', ')}. --help has examples.`);
  }
  const kinds = parts.map(({ type }) => type).sort();
  if (others.length > 0 && kinds.join() !== 'client,user') {
    const given = parts.map(({ flag }) => flag).join(' and ');
    throw new Error(`${given} can't be used together. Only a user and a client can.`);
  }
  for (const { type, name } of parts) if (name === '') throw new Error(`The name of the ${type} is empty.`);
  return isOfClients(first) ? [first, ...others.filter(isOfClients)] : resourceOf(first as Part<Entity['type']>);
}

function longParts(typeNames: readonly string[], names: readonly Name[]): (Part & { flag: string })[] {
  if (typeNames.length > 0 && names.length > typeNames.length) {
    throw new Error('Each --entity-type takes one --entity-name or --entity-default.');
  }
  return typeNames.map((typeName, index) => {
    const type = TYPES.find((each) => `${each}s` === typeName);
    if (type === undefined) throw new Error(`--entity-type ${quoted(typeName)} is not supported. ${SCOPE}`);
    return { flag: `--entity-type ${typeName}`, type, name: names[index] };
  });
}

function isOfClients<Given extends Part>(part: Given): part is Given & ClientPart {
  return CLIENT_TYPES.some((type) => type === part.type);
}

function resourceOf({ type, name }: Part<Entity['type']>): Entity {
  if (name === undefined) return { type, resource: undefined };
  if (name === null) {
    if (type === 'broker') return { type, resource: { type: 'cluster' } };
    throw new Error(`There is no --entity-default for ${type}s. Set their defaults with --broker-defaults.`);
  }
  if (type !== 'broker') return { type, resource: { type, name } };
  if (!/^\d+$/.test(name) || Number(name) > MAX_INT32) {
    throw new Error(`A broker is named by its id, a whole number, got ${quoted(name)}.`);
  }
  return { type, resource: { type, id: Number(name) } };
}

export function singleResource({ type, resource }: Entity): ConfigResource {
  if (resource !== undefined) return resource;
  throw new Error(`--alter needs --entity-name${type === 'broker' ? ' or --entity-default' : ''}.`);
}

/** As the output names it. The defaults of all brokers have no name. */
export function nameOf(resource: Exclude<ConfigResource, { type: 'cluster' }>): string {
  return resource.type === 'broker' ? String(resource.id) : resource.name;
}
