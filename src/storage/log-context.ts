import type { Host } from '../ports/host';
import type { IndexCache } from './index-cache';
import type { LogConfig } from './log-config';
import type { PartitionFolder } from './partition-folder';

export type StorageHost = Pick<Host, 'clock' | 'random' | 'disk' | 'compression' | 'crc32c' | 'logger'>;

/** What the parts of one log share. */
export interface LogContext {
  readonly host: StorageHost;
  readonly folder: PartitionFolder;
  readonly indexCache: IndexCache;
  config: LogConfig;
  /** Grows with each change that the next checkpoint must record. Zero until there is one. */
  revision: number;
}
