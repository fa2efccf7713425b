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
  readonly minCleanableDirtyRatio: number;
  readonly minCompactionLagMs: number;
  readonly maxCompactionLagMs: number;
  readonly deleteRetentionMs: number;
  readonly maxMessageBytes: number;
  /** Of one record in a compressed batch. */
  readonly maxDecompressedMessageBytes: number;
  readonly compressionType: CodecName | 'uncompressed' | 'producer';
  /** The level that goes with `compressionType`, where that codec has levels. */
  readonly compressionLevel: number | undefined;
  readonly timestampType: 'CreateTime' | 'LogAppendTime';
  readonly timestampBeforeMaxMs: number;
  readonly timestampAfterMaxMs: number;
  /** As it was set, so it may be above a partition's replica count. */
  readonly minInsyncReplicas: number;
  readonly uncleanLeaderElection: boolean;
  /** Whether this replica, as the leader, serves followers under the throttle. */
  readonly throttlesLeader: ReplicaTest;
  readonly throttlesFollower: ReplicaTest;
}

type ReplicaTest = (partition: number, brokerId: number) => boolean;

const NO_REPLICA: ReplicaTest = () => false;
const EVERY_REPLICA: ReplicaTest = () => true;

/** The items are `partition:broker`, or one `*`. */
function isListedIn(items: readonly string[]): ReplicaTest {
  if (items.length === 0) return NO_REPLICA;
  if (items.includes('*')) return EVERY_REPLICA;
  const listed = new Set(items.map((item) => item.split(':').map(Number).join(':')));
  return (partition, brokerId) => listed.has(`${partition}:${brokerId}`);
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
    minCleanableDirtyRatio: values.minCleanableDirtyRatio,
    minCompactionLagMs: values.minCompactionLagMs,
    maxCompactionLagMs: values.maxCompactionLagMs,
    deleteRetentionMs: values.deleteRetentionMs,
    maxMessageBytes: values.maxMessageBytes,
    maxDecompressedMessageBytes: values.maxDecompressedMessageBytes,
    compressionType: values.compressionType,
    compressionLevel: levels[values.compressionType],
    timestampType: values.messageTimestampType,
    timestampBeforeMaxMs: values.messageTimestampBeforeMaxMs,
    timestampAfterMaxMs: values.messageTimestampAfterMaxMs,
    minInsyncReplicas: values.minInsyncReplicas,
    uncleanLeaderElection: values.uncleanLeaderElectionEnable,
    throttlesLeader: isListedIn(values.leaderReplicationThrottledReplicas),
    throttlesFollower: isListedIn(values.followerReplicationThrottledReplicas),
  };
}
