import type { Disk, DiskFile } from '../../../src/ports/disk';
import type { FakeDisk } from '../../support/fake-disk';
import type { Process } from './process';

/** The size that the disk claims, which keeps the broker's reserve small. It fills only when a fault says so. */
const TOTAL_BYTES = 256 * 1024;

/** A process's view of a fake disk, on which whatever runs off the event loop takes virtual time. */
export function slowDisk(disk: FakeDisk, process: Process, latencyMs: () => number): Disk {
  const syncs = disk.holdSyncs();
  const delay = () => new Promise<void>((resolve) => process.deliverAfter(latencyMs(), resolve));

  /** A sync covers what was written before it began, and none of that is safe until it ends. */
  const slowSync = (begin: () => Promise<void>) => {
    const waitingBefore = syncs.waiting;
    const finished = begin();
    if (syncs.waiting > waitingBefore) process.deliverAfter(latencyMs(), syncs.finishOne);
    return finished;
  };

  const slowFile = (file: DiskFile): DiskFile => ({
    ...file,
    sync: () => slowSync(() => file.sync()),
    async read(...range) {
      // Throws if the file is closed already. If it is closed later, the read still finishes.
      file.size();
      file.retain();
      try {
        await delay();
        return await file.read(...range);
      } finally {
        file.release();
      }
    },
  });

  return {
    open: (path, mode) => slowFile(disk.open(path, mode)),
    stat: (path) => disk.stat(path),
    list: (folder) => disk.list(folder),
    makeFolder: (path) => disk.makeFolder(path),
    rename: (from, to) => disk.rename(from, to),
    remove: (path) => delay().then(() => disk.remove(path)),
    syncFolder: (path) => slowSync(() => disk.syncFolder(path)),
    space: (folder) => ({
      totalBytes: TOTAL_BYTES,
      usableBytes: Math.min(TOTAL_BYTES, disk.space(folder).usableBytes),
    }),
    tryLock: (folder) => disk.tryLock(folder),
  };
}
