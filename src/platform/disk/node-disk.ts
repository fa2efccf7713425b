import {
  chmodSync,
  closeSync,
  constants,
  mkdirSync,
  openSync,
  promises,
  readdirSync,
  renameSync,
  statfsSync,
  statSync,
} from 'node:fs';
import { JobLimiter } from '../../base/job-limiter';
import type { Disk, DiskFile, FolderEntry, FolderLock } from '../../ports/disk';
import type { SystemCalls } from '../system-calls';
import { Descriptors } from './descriptors';
import { attempt, toDiskError } from './disk-errors';
import { tryLockFolder } from './folder-lock';
import { NodeFile } from './node-file';

const MAX_KEPT_FILES = 4096;
/** Each holds a descriptor, and deleting a topic asks for thousands at once. */
const MAX_FOLDER_SYNCS = 8;
/** Leaves the thread pool to the reads and syncs that requests wait for. */
const MAX_REMOVALS = 2;

/** A new file is private from its first moment, since a descriptor that another user opened would stay good. */
function makePrivate(path: string, creates: boolean): void {
  if (creates) attempt('create', path, () => closeSync(openSync(path, constants.O_RDWR | constants.O_CREAT, 0o600)));
  try {
    chmodSync(path, 0o600);
  } catch {
    // Only its owner may, and some file systems have no modes. Any other fault shows when the file is opened.
  }
}

export class NodeDisk implements Disk {
  private readonly descriptors: Descriptors;
  private readonly folderSyncs = new JobLimiter(MAX_FOLDER_SYNCS);
  /** By path. One that hasn't begun serves all who ask meanwhile. */
  private readonly waitingFolderSyncs = new Map<string, Promise<void>>();
  private readonly removals = new JobLimiter(MAX_REMOVALS);

  constructor(
    private readonly systemCalls?: SystemCalls,
    { maxKeptFiles = MAX_KEPT_FILES, maxOpenFiles = Infinity } = {},
  ) {
    this.descriptors = new Descriptors(maxKeptFiles, maxOpenFiles);
  }

  open(path: string, mode: 'existing' | 'create', access?: 'private'): DiskFile {
    if (access === 'private') makePrivate(path, mode === 'create');
    return new NodeFile(path, mode === 'create', this.descriptors, this.systemCalls);
  }

  stat(path: string): { size: number; modifiedMs: number } | undefined {
    const stats = attempt('look up', path, () => statSync(path, { throwIfNoEntry: false }));
    return stats && { size: stats.size, modifiedMs: stats.mtimeMs };
  }

  list(folder: string): FolderEntry[] {
    return attempt('list', folder, () =>
      readdirSync(folder, { withFileTypes: true }).map((entry) => {
        // Operators move a partition to another disk and leave a link.
        const target = entry.isSymbolicLink() ? statSync(`${folder}/${entry.name}`) : entry;
        return { name: entry.name, isFolder: target.isDirectory() };
      }),
    );
  }

  makeFolder(path: string): void {
    attempt('create', path, () => mkdirSync(path, { recursive: true }));
  }

  rename(from: string, to: string): void {
    attempt('rename', from, () => renameSync(from, to));
  }

  async remove(path: string): Promise<void> {
    try {
      await this.removals.run(() => promises.rm(path, { recursive: true, force: true }));
    } catch (error) {
      throw toDiskError(error, 'remove', path);
    }
  }

  syncFolder(path: string): Promise<void> {
    // Windows can't open a folder for syncing; NTFS journals names on its own.
    if (process.platform === 'win32') return Promise.resolve();
    const waiting = this.waitingFolderSyncs.get(path);
    if (waiting !== undefined) return waiting;
    const start = async (): Promise<void> => {
      this.waitingFolderSyncs.delete(path);
      try {
        const folder = await promises.open(path, 'r');
        await folder.sync().finally(() => folder.close());
      } catch (error) {
        throw toDiskError(error, 'sync', path);
      }
    };
    const sync = Promise.resolve().then(() => this.folderSyncs.run(start));
    this.waitingFolderSyncs.set(path, sync);
    return sync;
  }

  space(folder: string): { totalBytes: number; usableBytes: number } {
    const { bsize, blocks, bavail } = attempt('measure', folder, () => statfsSync(folder));
    return { totalBytes: blocks * bsize, usableBytes: bavail * bsize };
  }

  tryLock(folder: string): FolderLock | undefined {
    return attempt('lock', folder, () => tryLockFolder(folder, this.systemCalls));
  }
}
