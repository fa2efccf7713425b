import { mkdirSync, promises, readdirSync, renameSync, statfsSync, statSync } from 'node:fs';
import type { Disk, DiskFile, FolderEntry, FolderLock } from '../../ports/disk';
import type { SystemCalls } from '../system-calls';
import { Descriptors } from './descriptors';
import { attempt, toDiskError } from './disk-errors';
import { tryLockFolder } from './folder-lock';
import { NodeFile } from './node-file';

const MAX_OPEN_FILES = 4096;

export class NodeDisk implements Disk {
  private readonly descriptors: Descriptors;

  constructor(
    private readonly systemCalls?: SystemCalls,
    maxOpenFiles = MAX_OPEN_FILES,
  ) {
    this.descriptors = new Descriptors(maxOpenFiles);
  }

  open(path: string, mode: 'existing' | 'create'): DiskFile {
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
      await promises.rm(path, { recursive: true, force: true });
    } catch (error) {
      throw toDiskError(error, 'remove', path);
    }
  }

  async syncFolder(path: string): Promise<void> {
    // Windows can't open a folder for syncing; NTFS journals names on its own.
    if (process.platform === 'win32') return;
    try {
      const folder = await promises.open(path, 'r');
      await folder.sync().finally(() => folder.close());
    } catch (error) {
      throw toDiskError(error, 'sync', path);
    }
  }

  space(folder: string): { totalBytes: number; usableBytes: number } {
    const { bsize, blocks, bavail } = attempt('measure', folder, () => statfsSync(folder));
    return { totalBytes: blocks * bsize, usableBytes: bavail * bsize };
  }

  tryLock(folder: string): FolderLock | undefined {
    return attempt('lock', folder, () => tryLockFolder(folder, this.systemCalls));
  }
}
