/** `full` covers quotas too. `exhausted` means no descriptor or memory is left: the disk itself is healthy. */
export type DiskFault = 'full' | 'missing' | 'exhausted' | 'failed';

/** The only error that a Disk or a DiskFile throws or rejects with. Its message names the operation and the path. */
export class DiskError extends Error {
  override readonly name = 'DiskError';

  constructor(
    readonly fault: DiskFault,
    message: string,
    options?: ErrorOptions,
  ) {
    super(message, options);
  }
}

/** Anything else is a bug, and must not be passed off as a fault of the disk. */
export function asDiskError(error: unknown): DiskError {
  if (error instanceof DiskError) return error;
  throw error;
}

/**
 * An open file. The Disk bounds the descriptors in use and reopens by path, so holding many files costs little,
 * but a file must be closed before it, or its folder, is renamed or removed.
 */
export interface DiskFile {
  readonly path: string;
  size(): number;
  /** True when reading the range won't wait for the device, so that `readSync` is safe on the event loop. */
  isCached(position: number, length: number): boolean;
  /** Returns the bytes read, which are fewer than `length` only at the end of the file. */
  readSync(target: Uint8Array, offset: number, length: number, position: number): number;
  /** As `readSync`, off the event loop. */
  read(target: Uint8Array, offset: number, length: number, position: number): Promise<number>;
  /** Writes everything to the page cache, or throws, perhaps after writing a part. */
  writeSync(source: Uint8Array, offset: number, length: number, position: number): void;
  truncate(size: number): void;
  /** Makes durable, off the event loop, all that was written before the call. Never retry a failed one. */
  sync(): Promise<void>;
  /** Keeps the file readable until the matching `release`, even if it is closed and removed meanwhile. */
  retain(): void;
  release(): void;
  /** Reads and syncs in flight still finish. */
  close(): void;
}

/** Bytes of a file that won't change while the file is retained. */
export interface FileRegion {
  readonly file: DiskFile;
  readonly position: number;
  readonly length: number;
  /** Whoever reads the region on its owner's behalf reports a failure here. */
  readonly onReadFailure?: (error: DiskError) => void;
}

export interface FolderEntry {
  readonly name: string;
  readonly isFolder: boolean;
}

export interface FolderLock {
  release(): void;
}

/** Paths are absolute and joined with `/`. A new, renamed or removed name is durable once its folder is synced. */
export interface Disk {
  /**
   * `create` makes the file if it is missing, and never empties it. A `private` file is kept from other users, where
   * the file system lets us say so.
   */
  open(path: string, mode: 'existing' | 'create', access?: 'private'): DiskFile;
  /** Undefined when there is no such file. */
  stat(path: string): { readonly size: number; readonly modifiedMs: number } | undefined;
  list(folder: string): FolderEntry[];
  /** Makes missing parents too, and accepts a folder that exists. */
  makeFolder(path: string): void;
  /** Atomic; replaces a file at `to`. */
  rename(from: string, to: string): void;
  /** Removes a file, or a folder with all in it, off the event loop. A missing path is no error. */
  remove(path: string): Promise<void>;
  syncFolder(path: string): Promise<void>;
  space(folder: string): { readonly totalBytes: number; readonly usableBytes: number };
  /** Undefined when another broker, in any process, holds it. It lives in the folder's `.lock` and dies with its holder. */
  tryLock(folder: string): FolderLock | undefined;
}
