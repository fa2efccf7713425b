import type { Acl, AclFilter, AclOperation } from '../../../client/api/admin-access';
import { CLUSTER_RESOURCE } from '../../../protocol/acl-codes';
import type { Terminal } from '../../shell/terminal';
import {
  operationName,
  OPERATIONS_ON,
  type AclsFlags,
  type Action,
  type PatternChoice,
  type ResourceType,
} from './flags';

export interface Resource {
  readonly resourceType: ResourceType;
  readonly resourceName: string;
  readonly patternType: PatternChoice;
}

export type Entry = Pick<Acl, 'principal' | 'host' | 'operation' | 'permission'>;

/** A removal that has no entries is of all that the resource has. */
export interface Target {
  readonly resource: Resource;
  readonly entries: readonly Entry[];
}

type Rights = Partial<Record<ResourceType, readonly AclOperation[]>>;

const CLUSTER: Resource = { resourceType: 'cluster', resourceName: CLUSTER_RESOURCE, patternType: 'literal' };
const PRODUCER: Rights = { topic: ['write', 'describe', 'create'], 'transactional-id': ['write', 'describe'] };
const CONSUMER: Rights = { topic: ['read', 'describe'], group: ['read'] };

const flagOf = (type: ResourceType): string => (type === 'user' ? '--user-principal' : `--${type}`);
const distinct = <Item>(items: readonly Item[] = []): Item[] => [...new Set(items)].sort();

export function filterOf({ patternType, ...named }: Resource): AclFilter {
  return patternType === 'any' ? named : { ...named, patternType };
}

/** Where Kafka's tool passes over a flag in silence, this and `targetsOf` do the same with a warning. */
export function resourcesOf(flags: AclsFlags, terminal: Terminal): Resource[] {
  const { resourcePatternType: patternType = 'literal' } = flags;
  const named = (resourceType: ResourceType, names: readonly string[] | undefined): Resource[] =>
    distinct(names).map((resourceName) => ({ resourceType, resourceName, patternType }));
  if (flags.cluster && patternType !== 'literal') {
    terminal.warn(`--cluster has no effect with --resource-pattern-type ${patternType}.`);
  }
  return [
    ...((flags.cluster && patternType === 'literal') || flags.idempotent ? [CLUSTER] : []),
    ...named('delegation-token', flags.delegationToken),
    ...named('group', flags.group),
    ...named('topic', flags.topic),
    ...named('transactional-id', flags.transactionalId),
    ...named('user', flags.userPrincipal),
  ];
}

export function targetsOf(flags: AclsFlags, action: Action, terminal: Terminal): Target[] {
  checkPrincipals(flags, action);
  checkRoles(flags);
  const resources = resourcesOf(flags, terminal);
  if (resources.length === 0) {
    throw new Error(`${action} needs a resource: --topic, --group, --cluster or --transactional-id.`);
  }
  if (flags.allowHost && !flags.allowPrincipal) terminal.warn('--allow-host has no effect without --allow-principal.');
  if (flags.denyHost && !flags.denyPrincipal) terminal.warn('--deny-host has no effect without --deny-principal.');
  return resources.flatMap((resource) => {
    const { resourceType: type } = resource;
    const operations = flags.producer || flags.consumer ? operationsOfRoles(flags, type) : namedOperations(flags, type);
    if (operations.length > 0) return { resource, entries: entriesOf(flags, operations) };
    terminal.warn(`${flagOf(type)} has no effect with ${flags.producer ? '--producer' : '--consumer'}.`);
    return [];
  });
}

function checkPrincipals(flags: AclsFlags, action: Action): void {
  if (flags.allowPrincipal ?? flags.denyPrincipal) return;
  if (action === '--add') throw new Error('--add needs --allow-principal or --deny-principal.');
  // Kafka's tool would take these for a removal of everything.
  if (flags.operation ?? flags.allowHost ?? flags.denyHost ?? flags.producer ?? flags.consumer) {
    throw new Error(
      "Add --allow-principal or --deny-principal. To remove all of a resource's ACLs, give only the resource.",
    );
  }
}

function checkRoles({ producer, consumer, topic, group, cluster, transactionalId }: AclsFlags): void {
  if (producer && !topic) throw new Error('--producer needs --topic.');
  if (consumer && !(topic && group)) throw new Error('--consumer needs --topic and --group.');
  if (consumer && !producer && (cluster ?? transactionalId)) {
    throw new Error(`${cluster ? '--cluster' : '--transactional-id'} doesn't go with --consumer alone.`);
  }
}

function operationsOfRoles({ producer, consumer, idempotent }: AclsFlags, type: ResourceType): AclOperation[] {
  if (type === 'cluster') return idempotent ? ['idempotent-write'] : [];
  return distinct([...((producer && PRODUCER[type]) || []), ...((consumer && CONSUMER[type]) || [])]);
}

function namedOperations({ operation: given = ['all'] }: AclsFlags, type: ResourceType): AclOperation[] {
  const possible: AclOperation[] = [...OPERATIONS_ON[type], 'all'];
  const wrong = given.find((operation) => !possible.includes(operation));
  if (wrong === undefined) return distinct(given);
  const choices = possible.map(operationName).join(', ');
  throw new Error(`${flagOf(type)} has no operation ${operationName(wrong)}. It has ${choices}.`);
}

function entriesOf(flags: AclsFlags, operations: readonly AclOperation[]): Entry[] {
  const all = (permission: Entry['permission'], principals: string[] = [], hosts = ['*']): Entry[] =>
    distinct(principals).flatMap((principal) =>
      distinct(hosts).flatMap((host) => operations.map((operation) => ({ principal, host, operation, permission }))),
    );
  return [...all('allow', flags.allowPrincipal, flags.allowHost), ...all('deny', flags.denyPrincipal, flags.denyHost)];
}
