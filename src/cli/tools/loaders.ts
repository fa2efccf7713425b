import type { Loaders } from '../commands';

export const TOOLS: Loaders = {
  ui: () => import('./ui/command'),
  topics: () => import('./topics/command'),
  configs: () => import('./configs/command'),
  acls: () => import('./acls/command'),
  'console-producer': () => import('./console-producer/command'),
  'console-consumer': () => import('./console-consumer/command'),
  export: () => import('./export/command'),
  import: () => import('./import/command'),
  'consumer-groups': () => import('./consumer-groups/command'),
  'get-offsets': () => import('./get-offsets/command'),
  'delete-records': () => import('./delete-records/command'),
  'streams-application-reset': () => import('./streams-application-reset/command'),
  transactions: () => import('./transactions/command'),
  'reassign-partitions': () => import('./reassign-partitions/command'),
  'leader-election': () => import('./leader-election/command'),
  'preferred-replica-election': () => import('./preferred-replica-election/command'),
  'log-dirs': () => import('./log-dirs/command'),
  'dump-log': () => import('./dump-log/command'),
  'producer-perf-test': () => import('./producer-perf-test/command'),
  'consumer-perf-test': () => import('./consumer-perf-test/command'),
};
