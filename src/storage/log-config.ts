/** The topic settings that a log obeys. "No limit" is Infinity. */
export interface LogConfig {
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
  readonly deletes: boolean;
  readonly compacts: boolean;
  readonly minCleanableDirtyRatio: number;
  readonly minCompactionLagMs: number;
  readonly maxCompactionLagMs: number;
  readonly deleteRetentionMs: number;
}

/** For a log whose topic's settings aren't known. It deletes nothing, and any index interval is correct. */
export const UNKNOWN_TOPIC_CONFIG: LogConfig = {
  segmentBytes: 2 ** 30,
  segmentMs: Infinity,
  segmentJitterMs: 0,
  segmentIndexBytes: Infinity,
  indexIntervalBytes: 4096,
  flushMessages: Infinity,
  flushMs: Infinity,
  retentionMs: Infinity,
  retentionBytes: Infinity,
  fileDeleteDelayMs: 0,
  deletes: false,
  compacts: false,
  minCleanableDirtyRatio: 1,
  minCompactionLagMs: 0,
  maxCompactionLagMs: Infinity,
  deleteRetentionMs: Infinity,
};
