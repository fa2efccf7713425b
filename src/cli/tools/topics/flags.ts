import { InvalidArgumentError, Option, type Command } from 'commander';
import { addConnectionOptions, type ConnectionFlags } from '../../connection/connection-flags';
import { MAX_INT32, RepeatableOption, wholeNumber } from '../../shell/options';

const MAX_REPLICATION_FACTOR = 2 ** 15 - 1;

export const ACTIONS = ['--list', '--describe', '--create', '--alter', '--delete'] as const;
export type Action = (typeof ACTIONS)[number];

export const FLAG_OWNERS: Readonly<Record<string, readonly Action[]>> = {
  '--topic-id': ['--describe'],
  '--partitions': ['--create', '--alter'],
  '--replication-factor': ['--create'],
  '--replica-assignment': ['--create', '--alter'],
  '--config': ['--create'],
  '--if-exists': ['--describe', '--alter', '--delete'],
  '--if-not-exists': ['--create'],
  '--topics-with-overrides': ['--describe'],
  '--under-replicated-partitions': ['--describe'],
  '--under-min-isr-partitions': ['--describe'],
  '--at-min-isr-partitions': ['--describe'],
  '--unavailable-partitions': ['--describe'],
};

export interface TopicsFlags extends ConnectionFlags {
  readonly topic?: string;
  readonly topicId?: string;
  readonly partitions?: number;
  readonly replicationFactor?: number;
  readonly replicaAssignment?: number[][];
  readonly config?: string[];
  readonly deleteConfig?: string[];
  readonly ifExists?: boolean;
  readonly ifNotExists?: boolean;
  readonly excludeInternal?: boolean;
  readonly topicsWithOverrides?: boolean;
  readonly underReplicatedPartitions?: boolean;
  readonly underMinIsrPartitions?: boolean;
  readonly atMinIsrPartitions?: boolean;
  readonly unavailablePartitions?: boolean;
}

export function addTopicsOptions(command: Command): Command {
  command
    .option('--list', 'print the names')
    .option('--describe', "print each topic's settings, and each partition's leader and replicas")
    .option('--create', 'create a topic')
    .option('--alter', 'add partitions')
    .option('--delete', 'delete topics, with their records')
    .option('--topic <name>', 'the topic; except with --create, it may be a regular expression')
    .option('--topic-id <id>', 'describe the topic with this id')
    .option(
      '--partitions <count>',
      "how many in all; by default the broker's num.partitions",
      wholeNumber(1, MAX_INT32),
    )
    .option(
      '--replication-factor <count>',
      "copies of each partition; by default the broker's default.replication.factor",
      wholeNumber(1, MAX_REPLICATION_FACTOR),
    )
    .option('--replica-assignment <1:2,2:3>', "each partition's brokers, the preferred leader first", parseAssignment)
    .addOption(new RepeatableOption('--config <key=value>', 'a setting of the new topic'))
    .option('--if-exists', 'succeed if no topic matches')
    .option('--if-not-exists', 'succeed if the topic is already there')
    .option('--exclude-internal', 'leave out __consumer_offsets and __transaction_state')
    .addOption(
      new Option('--topics-with-overrides', "only topics whose settings aren't all defaults").conflicts([
        'underReplicatedPartitions',
        'underMinIsrPartitions',
        'atMinIsrPartitions',
        'unavailablePartitions',
      ]),
    )
    .option('--under-replicated-partitions', 'only partitions with a replica out of sync')
    .option('--under-min-isr-partitions', 'only partitions with fewer in sync than min.insync.replicas')
    .option('--at-min-isr-partitions', 'only partitions with exactly that many in sync')
    .option('--unavailable-partitions', 'only partitions with no leader')
    .addOption(new RepeatableOption('--delete-config <key>', 'refused, as in Kafka 4').hideHelp())
    // Kafka's tool has or had these two. Neither changes a result.
    .addOption(new Option('--partition-size-limit-per-response <count>').argParser(wholeNumber(1)).hideHelp())
    .addOption(new Option('--force').hideHelp());
  return addConnectionOptions(command);
}

function parseAssignment(text: string): number[][] {
  const partitions = text.split(',').map((replicas) => replicas.split(':').map((id) => id.trim()));
  if (partitions.flat().some((id) => !/^\d+$/.test(id) || Number(id) > MAX_INT32)) {
    throw new InvalidArgumentError('It must be broker ids, with : between replicas and , between partitions.');
  }
  const assignment = partitions.map((replicas) => replicas.map(Number));
  const faulty = assignment.findIndex((replicas) => new Set(replicas).size < replicas.length);
  if (faulty >= 0) throw new InvalidArgumentError(`Partition ${faulty} has a broker twice.`);
  return assignment;
}
