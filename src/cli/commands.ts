import type { Command } from 'commander';
import type { Terminal } from './shell/terminal';

export type DefineCommand = (command: Command, terminal: Terminal) => void;

export interface CommandEntry {
  readonly summary: string;
  /** Only the command that runs is loaded: a tool doesn't pay for the broker's start, nor the broker for the client's. */
  readonly load: () => Promise<{ define: DefineCommand }>;
}

/** By the heading that they have in the help. */
export const COMMANDS: Readonly<Record<string, Readonly<Record<string, CommandEntry>>>> = {
  'Brokers:': {
    start: { summary: 'run a broker', load: () => import('./broker/start') },
    cluster: {
      summary: 'run several brokers in one process, with no ZooKeeper',
      load: () => import('./broker/cluster'),
    },
    'migrate-metadata': {
      summary: "move a single broker's metadata to ZooKeeper, so that more brokers can join it",
      load: () => import('./broker/migrate-metadata'),
    },
    'repair-log': {
      summary: "mend a damaged partition's log while its broker is stopped, and list the offsets that are lost",
      load: () => import('./broker/repair-log'),
    },
  },
  'Topics and settings:': {
    topics: { summary: 'list, describe, create, grow and delete topics', load: () => import('./tools/topics/command') },
    configs: {
      summary: 'show and change the settings of topics, brokers and groups',
      load: () => import('./tools/configs/command'),
    },
  },
  'Records:': {
    'console-producer': {
      summary: 'send each line of the input as a record',
      load: () => import('./tools/console-producer/command'),
    },
    'console-consumer': {
      summary: 'print records as they arrive',
      load: () => import('./tools/console-consumer/command'),
    },
    export: { summary: "write a topic's records as NDJSON", load: () => import('./tools/export/command') },
    import: { summary: 'send the records of an NDJSON export', load: () => import('./tools/import/command') },
  },
  'Offsets, groups and transactions:': {
    'consumer-groups': {
      summary: 'show groups and their lag, and reset or delete their offsets',
      load: () => import('./tools/consumer-groups/command'),
    },
    'get-offsets': {
      summary: "print partitions' first or last offsets, or those at a time",
      load: () => import('./tools/get-offsets/command'),
    },
    'delete-records': {
      summary: 'delete the records before given offsets',
      load: () => import('./tools/delete-records/command'),
    },
    transactions: {
      summary: 'list and describe transactions, and find and abort hanging ones',
      load: () => import('./tools/transactions/command'),
    },
  },
  'Replicas:': {
    'reassign-partitions': {
      summary: 'plan, start, verify and cancel moves of replicas between brokers',
      load: () => import('./tools/reassign-partitions/command'),
    },
    'leader-election': {
      summary: 'hand partitions to their preferred leaders, or force an unclean election',
      load: () => import('./tools/leader-election/command'),
    },
    'preferred-replica-election': {
      summary: 'the same for preferred leaders, with the flags of older Kafka',
      load: () => import('./tools/preferred-replica-election/command'),
    },
  },
  'Disks:': {
    'log-dirs': {
      summary: 'show the size of each replica in each data folder',
      load: () => import('./tools/log-dirs/command'),
    },
    'dump-log': { summary: 'print and check segment and index files', load: () => import('./tools/dump-log/command') },
  },
  'Load tests:': {
    'producer-perf-test': {
      summary: 'measure how fast records can be sent',
      load: () => import('./tools/producer-perf-test/command'),
    },
    'consumer-perf-test': {
      summary: 'measure how fast records can be read',
      load: () => import('./tools/consumer-perf-test/command'),
    },
  },
};
