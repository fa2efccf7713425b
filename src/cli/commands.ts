import type { Command } from 'commander';
import type { Terminal } from './shell/terminal';

/** By name. Only the command that runs is loaded. */
export type Loaders = Readonly<
  Partial<Record<string, () => Promise<{ define: (command: Command, terminal: Terminal) => void }>>>
>;

const BROKERS_HEADING = 'Brokers:';

/** Each command's summary, by the heading that it has in the help. */
export const SUMMARIES: Readonly<Record<string, Readonly<Record<string, string>>>> = {
  [BROKERS_HEADING]: {
    start: 'run a broker',
    cluster: 'run several brokers in one process, with no ZooKeeper',
    'migrate-metadata': "move a single broker's metadata to ZooKeeper, so that more brokers can join it",
    'repair-log': "mend a damaged partition's log while its broker is stopped, and list the offsets that are lost",
  },
  'Console:': {
    ui: 'serve the web console, for any Kafka cluster',
  },
  'Topics, settings and access:': {
    topics: 'list, describe, create, grow and delete topics',
    configs: 'show and change the settings of topics, brokers and groups, and quotas and SCRAM passwords',
    acls: 'list, add and remove the rules of who may do what',
  },
  'Records:': {
    'console-producer': 'send each line of the input as a record',
    'console-consumer': 'print records as they arrive',
    export: "write a topic's records as NDJSON",
    import: 'send the records of an NDJSON export',
  },
  'Offsets, groups and transactions:': {
    'consumer-groups': 'show groups and their lag, and reset or delete their offsets',
    'get-offsets': "print partitions' first or last offsets, or those at a time",
    'delete-records': 'delete the records before given offsets',
    'streams-application-reset': 'make a streams application start over: rewind its input and delete its state',
    transactions: 'list and describe transactions, and find and abort hanging ones',
  },
  'Replicas:': {
    'reassign-partitions': 'plan, start, verify and cancel moves of replicas between brokers',
    'leader-election': 'hand partitions to their preferred leaders, or force an unclean election',
    'preferred-replica-election': 'the same for preferred leaders, with the flags of older Kafka',
  },
  'Disks:': {
    'log-dirs': 'show the size of each replica in each data folder',
    'dump-log': 'print and check segment and index files',
  },
  'Load tests:': {
    'producer-perf-test': 'measure how fast records can be sent',
    'consumer-perf-test': 'measure how fast records can be read',
  },
};

/** The one that the arguments run, or ask help for. */
export function commandNameIn(args: readonly string[]): string {
  return (args[0] === 'help' ? args[1] : args[0]) ?? '';
}

export function runsBrokers(name: string): boolean {
  return Object.hasOwn(SUMMARIES[BROKERS_HEADING] ?? {}, name);
}
