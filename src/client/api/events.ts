import type { ConsumerRecord, PartitionOffset, TopicPartition } from './common';
import type { ProducerRecord } from './producer';

/** The message of each `diagnostics_channel`, by its name. */
export interface ClientEvents {
  'millrace:connection': { clientId: string; address: string; state: 'open' | 'closed'; reason?: string };
  'millrace:request': {
    clientId: string;
    address: string;
    api: string;
    version: number;
    durationMs: number;
    throttleTimeMs: number;
  };
  'millrace:batch': TopicPartition & { clientId: string; records: number; bytes: number; tries: number; error?: Error };
  'millrace:rebalance': {
    clientId: string;
    groupId: string;
    change: 'assigned' | 'revoked' | 'lost';
    partitions: readonly TopicPartition[];
  };
  'millrace:commit': { clientId: string; groupId: string; offsets: readonly PartitionOffset[] };
  'millrace:failure': TopicPartition & {
    clientId: string;
    offset: number;
    error: unknown;
    action: 'retry' | 'stop' | 'skip' | 'dead-letter';
  };
}

/** The context of each `tracingChannel`, by its name. */
export interface ClientTraces {
  /** A subscriber to `start` may put other records in the place of `records`, such as copies with more headers. */
  'millrace:send': { clientId: string; records: readonly ProducerRecord<unknown, unknown>[] };
  'millrace:handle': { clientId: string; groupId: string | null; records: readonly ConsumerRecord<unknown, unknown>[] };
}
