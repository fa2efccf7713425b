import type { CodecName } from '../ports/compression';

/**
 * The settings in force for a topic: its own, else the broker's `log.*` forms, else the defaults.
 * "No limit", whether Kafka writes it as −1 or as the largest int64, is Infinity.
 */
export interface TopicPolicy {
  readonly segmentBytes: number;
  readonly segmentMs: number;
  readonly segmentJitterMs: number;
  readonly segmentIndexBytes: number;
  readonly indexIntervalBytes: number;
  readonly flushMessages: number;
  readonly flushMs: number;
  readonly retentionMs: number;
  readonly retentionBytes: number;
  readonly fileDeleteDelayMs: number;
  /** `cleanup.policy` holds `delete`. */
  readonly deletes: boolean;
  /** `cleanup.policy` holds `compact`. */
  readonly compacts: boolean;
  readonly maxMessageBytes: number;
  readonly compressionType: CodecName | 'uncompressed' | 'producer';
  /** The level that goes with `compressionType`, where that codec has levels. */
  readonly compressionLevel: number | undefined;
  readonly timestampType: 'CreateTime' | 'LogAppendTime';
  readonly timestampBeforeMaxMs: number;
  readonly timestampAfterMaxMs: number;
  readonly minInsyncReplicas: number;
  readonly uncleanLeaderElection: boolean;
}
