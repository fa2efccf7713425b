import type { Command } from 'commander';
import { quoted } from '../../../base/settings/quoted';
import type { ConfigResource } from '../../../client/api/admin-topics';
import { chosenFlag, isGiven, MAX_INT32 } from '../../shell/options';

type EntityType = 'topic' | 'broker' | 'group';

/** Without a resource, all of its type. */
export interface Entity {
  readonly type: EntityType;
  readonly resource: ConfigResource | undefined;
}

export interface EntityFlags {
  readonly entityType?: string;
  readonly entityName?: string;
  readonly entityDefault?: boolean;
  readonly topic?: string;
  readonly broker?: string;
  readonly brokerDefaults?: boolean;
  readonly group?: string;
}

/** Kafka's, known here only so that the refusal can say why. */
export const UNSUPPORTED_FLAGS = [
  '--bootstrap-controller <host:port>',
  '--broker-logger <id>',
  '--client <id>',
  '--client-defaults',
  '--client-metrics <name>',
  '--ip <address>',
  '--ip-defaults',
  '--user <name>',
  '--user-defaults',
];

const TYPES: readonly EntityType[] = ['topic', 'broker', 'group'];
const SCOPE = 'This tool has the settings of topics, brokers and groups, through a broker.';

export function entityOf(command: Command, flags: EntityFlags): Entity {
  const unsupported = UNSUPPORTED_FLAGS.map((each) => each.replace(/ .*/, '')).find((flag) => isGiven(command, flag));
  if (unsupported !== undefined) throw new Error(`${unsupported} is not supported. ${SCOPE}`);
  const form = chosenFlag(command, ['--entity-type', '--topic', '--broker', '--broker-defaults', '--group']);
  const { entityType = '', entityName, entityDefault } = flags;
  if (form !== '--entity-type') {
    if (entityName !== undefined || entityDefault) {
      throw new Error(`${form} takes the place of --entity-type, --entity-name and --entity-default.`);
    }
    if (flags.topic !== undefined) return named('topic', flags.topic);
    if (flags.group !== undefined) return named('group', flags.group);
    return flags.broker === undefined ? BROKER_DEFAULTS : named('broker', flags.broker);
  }
  const type = TYPES.find((each) => `${each}s` === entityType);
  if (type === undefined) throw new Error(`--entity-type ${quoted(entityType)} is not supported. ${SCOPE}`);
  if (!entityDefault) return entityName === undefined ? { type, resource: undefined } : named(type, entityName);
  if (entityName !== undefined) throw new Error("--entity-name and --entity-default can't be used together.");
  if (type !== 'broker')
    throw new Error(`Only brokers have --entity-default. Set the defaults of ${entityType} there.`);
  return BROKER_DEFAULTS;
}

const BROKER_DEFAULTS: Entity = { type: 'broker', resource: { type: 'cluster' } };

function named(type: EntityType, name: string): Entity {
  if (name === '') throw new Error(`The name of the ${type} is empty.`);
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
