import type { Settings } from '../../test/interop/peers/broker-process';
import type { Traffic } from './load-client';

export const DEPLOYMENTS = ['1 broker', '3 brokers'] as const;
export type Deployment = (typeof DEPLOYMENTS)[number];

export interface Workload {
  readonly name: string;
  readonly traffic: Traffic;
  readonly usesTls?: true;
  readonly topicConfigs?: Settings;
  /** Its topic has `WIDE_PARTITION_COUNT` partitions. */
  readonly isWide?: true;
}

export const WIDE_PARTITION_COUNT = 1000;

/** Kafka serves a connection one request at a time, so a lone producer would hold it back. */
export const PRODUCING: Traffic = { action: 'produce', recordBytes: 1024, codec: 'plain', producers: 4 };
const CONSUMING: Traffic = { ...PRODUCING, action: 'consume', consumers: 3 };
const UNBATCHED = { recordsPerBatch: 1, batchesPerRequest: 1 };

/** A broker sends stored batches as they are, so a consume row for each codec and record size would be the same row. */
export const WORKLOADS: readonly Workload[] = [
  { name: 'produce 100 B plain', traffic: { ...PRODUCING, recordBytes: 100 } },
  { name: 'produce 1 KiB plain', traffic: PRODUCING },
  { name: 'produce 100 B lz4', traffic: { ...PRODUCING, recordBytes: 100, codec: 'lz4' } },
  { name: 'produce 1 KiB lz4', traffic: { ...PRODUCING, codec: 'lz4' } },
  { name: 'produce 1 KiB zstd', traffic: { ...PRODUCING, codec: 'zstd' } },
  { name: 'produce 1 KiB TLS', traffic: PRODUCING, usesTls: true },
  { name: 'unbatched 100 B', traffic: { ...PRODUCING, ...UNBATCHED, recordBytes: 100, producers: 16 } },
  { name: 'transactions', traffic: { ...PRODUCING, producers: 8, batchesPerTransaction: 60 } },
  { name: 'flush.messages=1', traffic: PRODUCING, topicConfigs: { 'flush.messages': 1 } },
  { name: 'consume 1 KiB plain', traffic: CONSUMING },
  { name: 'consume 1 KiB TLS', traffic: CONSUMING, usesTls: true },
  { name: 'fan-out to 5 groups', traffic: { ...PRODUCING, action: 'deliver', groups: 5 } },
  { name: 'end-to-end 1 KiB', traffic: { ...PRODUCING, ...UNBATCHED, action: 'deliver', groups: 1 } },
  { name: 'cold catch-up', traffic: { ...CONSUMING, action: 'catch-up' } },
  {
    name: '100 connections, 1,000 partitions',
    traffic: { ...PRODUCING, recordBytes: 100, recordsPerBatch: 10, producers: 100, splitsPartitions: true },
    isWide: true,
  },
];

export const rowOf = (deployment: Deployment, name: string): string => `${deployment}, ${name}`;
