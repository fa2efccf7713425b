import { InvalidArgumentError, Option, type Command } from 'commander';
import type { AclOperation, AclResourceType } from '../../../client/api/admin-access';
import { addConnectionOptions, type ConnectionFlags } from '../../connection/connection-flags';
import { RepeatableOption } from '../../shell/options';

export const ACTIONS = ['--list', '--add', '--remove'] as const;
export type Action = (typeof ACTIONS)[number];

const CHANGES = ['--add', '--remove'] as const;

export const FLAG_OWNERS: Readonly<Record<string, readonly Action[]>> = {
  '--principal': ['--list'],
  '--allow-principal': CHANGES,
  '--allow-host': CHANGES,
  '--deny-principal': CHANGES,
  '--deny-host': CHANGES,
  '--producer': CHANGES,
  '--consumer': CHANGES,
};

export type ResourceType = Exclude<AclResourceType, 'unknown'>;

/** What an ACL on each kind of resource can be about, besides `all`. */
export const OPERATIONS_ON: Readonly<Record<ResourceType, readonly AclOperation[]>> = {
  topic: ['read', 'write', 'create', 'delete', 'alter', 'describe', 'describe-configs', 'alter-configs'],
  group: ['read', 'delete', 'describe', 'describe-configs', 'alter-configs'],
  cluster: ['create', 'alter', 'describe', 'cluster-action', 'describe-configs', 'alter-configs', 'idempotent-write'],
  'transactional-id': ['write', 'describe', 'two-phase-commit'],
  'delegation-token': ['describe'],
  user: ['create-tokens', 'describe-tokens'],
};

const OPERATIONS = [...new Set<AclOperation>(['all', ...Object.values(OPERATIONS_ON).flat()])];
const PATTERN_TYPES = ['literal', 'prefixed', 'match', 'any'] as const;
export type PatternChoice = (typeof PATTERN_TYPES)[number];

export interface AclsFlags extends ConnectionFlags {
  readonly topic?: string[];
  readonly group?: string[];
  readonly cluster?: boolean;
  readonly transactionalId?: string[];
  readonly delegationToken?: string[];
  readonly userPrincipal?: string[];
  readonly resourcePatternType?: PatternChoice;
  readonly principal?: string[];
  readonly allowPrincipal?: string[];
  readonly allowHost?: string[];
  readonly denyPrincipal?: string[];
  readonly denyHost?: string[];
  readonly operation?: AclOperation[];
  readonly producer?: boolean;
  readonly consumer?: boolean;
  readonly idempotent?: boolean;
  readonly force?: boolean;
}

/** As `--operation` takes it: `DescribeConfigs`. */
export function operationName(operation: AclOperation): string {
  return operation.replace(/(?:^|-)(.)/g, (_, letter: string) => letter.toUpperCase());
}

export function addAclsOptions(command: Command): Command {
  const repeatable = (flags: string, description: string, parse: (text: string) => string = parseName): Option =>
    new RepeatableOption(flags, description, parse);
  const role = (flags: string, description: string): Option =>
    new Option(flags, description).conflicts(['operation', 'denyPrincipal', 'denyHost']);
  command
    .option('--list', 'print the ACLs of the resources given, or all')
    .option('--add', 'add ACLs')
    .option('--remove', "remove ACLs; without a principal, all of the resource's")
    .addOption(repeatable('--topic <name>', 'a topic, or * for all'))
    .addOption(repeatable('--group <id>', 'a group, or * for all'))
    .option('--cluster', 'the cluster')
    .addOption(repeatable('--transactional-id <id>', 'a transactional id, or * for all'))
    .addOption(repeatable('--delegation-token <id>', 'a delegation token of Apache Kafka, or * for all'))
    .addOption(repeatable('--user-principal <User:name>', "an owner of Apache Kafka's delegation tokens"))
    .option(
      '--resource-pattern-type <type>',
      'literal (the default) or prefixed; to list or remove also any, or match for all that apply to the name',
      parsePatternType,
    )
    .addOption(repeatable('--allow-principal <User:name>', 'who may, or User:* for everyone', parsePrincipal))
    .addOption(repeatable('--allow-host <address>', 'from which IP address; by default any'))
    .addOption(repeatable('--deny-principal <User:name>', 'who may not, whatever allows it', parsePrincipal))
    .addOption(repeatable('--deny-host <address>', 'from which IP address; by default any'))
    .addOption(
      repeatable('--operation <name>', `${OPERATIONS.map(operationName).join(', ')}; by default All`, parseOperation),
    )
    .addOption(role('--producer', 'Write, Describe and Create on the topic; Write and Describe on a transactional id'))
    .option('--idempotent', 'with --producer, also IdempotentWrite on the cluster')
    .addOption(role('--consumer', 'Read and Describe on the topic, and Read on the group'))
    .addOption(repeatable('--principal <User:name>', "list only this one's", parsePrincipal))
    .option('--force', "don't ask before removing")
    // Known only so that the refusal can say what to use.
    .addOption(new Option('--bootstrap-controller <host:port>').hideHelp())
    .addOption(new Option('--authorizer-properties <key=value...>').hideHelp());
  return addConnectionOptions(command);
}

function parseName(text: string): string {
  if (text.trim() === '') throw new InvalidArgumentError("It can't be empty.");
  return text.trim();
}

function parsePrincipal(text: string): string {
  if (/^[^:]+:./s.test(text.trim())) return text.trim();
  throw new InvalidArgumentError('It must be a type and a name, like User:billing.');
}

function parsePatternType(text: string): PatternChoice {
  const type = PATTERN_TYPES.find((each) => each === text.trim().toLowerCase());
  if (type === undefined) throw new InvalidArgumentError(`It must be one of ${PATTERN_TYPES.join(', ')}.`);
  return type;
}

/** It also takes what a listing prints: `DESCRIBE_CONFIGS`. */
function parseOperation(text: string): AclOperation {
  const letters = (name: string): string => name.trim().toLowerCase().replace(/[-_]/g, '');
  const operation = OPERATIONS.find((each) => letters(each) === letters(text));
  if (operation !== undefined) return operation;
  throw new InvalidArgumentError(`It must be one of ${OPERATIONS.map(operationName).join(', ')}.`);
}
