import type { JobLimiter } from '../base/job-limiter';
import type { Host } from '../ports/host';
import type { BatchVisitor } from './batch-scan';
import type { IndexCache } from './index-cache';
import type { LogConfig } from './log-config';
import type { PartitionFolder } from './partition-folder';

export type StorageHost = Pick<Host, 'clock' | 'random' | 'disk' | 'compression' | 'crc32c' | 'logger'>;

export interface ScannableSegment {
  readonly baseOffset: number;
  readonly endOffset: number;
  readonly sizeBytes: number;
  scan(from: number, to: number, visit: BatchVisitor): Promise<void>;
}

/** What a segment needs of its log to rebuild its abort index, since a transaction can span many segments. */
export interface LogSurroundings {
  readonly segments: readonly ScannableSegment[];
  readonly firstUnstableOffset: number;
}

/** What the parts of one log share. */
export interface LogContext {
  readonly host: StorageHost;
  readonly folder: PartitionFolder;
  readonly indexCache: IndexCache;
  /** Shared by all logs: each round holds descriptors, and one request can ask for thousands. */
  readonly flushRounds: JobLimiter;
  /** Shared too: each holds descriptors and buffers, and a new leader can ask for thousands. */
  readonly truncations: JobLimiter;
  config: LogConfig;
  /** Set by the log's state, once there is one. */
  surroundings?: LogSurroundings;
  /** Grows with each change that the next checkpoint must record. Zero until there is one. */
  revision: number;
}
