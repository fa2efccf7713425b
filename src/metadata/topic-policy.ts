import type { CodecName } from '../ports/compression';
import type { TopicSettingValues } from './topic-settings';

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
  /** Of one record in a compressed batch. */
  readonly maxDecompressedMessageBytes: number;
  readonly compressionType: CodecName | 'uncompressed' | 'producer';
  /** The level that goes with `compressionType`, where that codec has levels. */
  readonly compressionLevel: number | undefined;
  readonly timestampType: 'CreateTime' | 'LogAppendTime';
  readonly timestampBeforeMaxMs: number;
  readonly timestampAfterMaxMs: number;
}

export function topicPolicyOf(values: TopicSettingValues): TopicPolicy {
  const levels: Partial<Record<TopicPolicy['compressionType'], number>> = {
    gzip: values.compressionGzipLevel,
    zstd: values.compressionZstdLevel,
  };
  return {
    segmentBytes: values.internalSegmentBytes ?? values.segmentBytes,
    segmentMs: values.segmentMs,
    segmentJitterMs: values.segmentJitterMs,
    segmentIndexBytes: values.segmentIndexBytes,
    indexIntervalBytes: values.indexIntervalBytes,
    flushMessages: values.flushMessages,
    flushMs: values.flushMs,
    retentionMs: values.retentionMs,
    retentionBytes: values.retentionBytes,
    fileDeleteDelayMs: values.fileDeleteDelayMs,
    deletes: values.cleanupPolicy.includes('delete'),
    compacts: values.cleanupPolicy.includes('compact'),
    maxMessageBytes: values.maxMessageBytes,
    maxDecompressedMessageBytes: values.maxDecompressedMessageBytes,
    compressionType: values.compressionType,
    compressionLevel: levels[values.compressionType],
    timestampType: values.messageTimestampType,
    timestampBeforeMaxMs: values.messageTimestampBeforeMaxMs,
    timestampAfterMaxMs: values.messageTimestampAfterMaxMs,
  };
}
