import { DiskError, type Disk, type DiskFile, type FolderLock } from '../../ports/disk';

/** One run's use of a disk. Like a killed process, a run that has ended holds nothing open and changes nothing. */
export class MountedDisk implements Disk {
  /** Those that are open or retained. */
  private readonly files = new Map<DiskFile, { count: number }>();
  private readonly locks = new Set<FolderLock>();
  private readonly removals = new Set<Promise<void>>();
  private isMounted = true;

  constructor(private readonly mounted: Disk) {}

  /** Resolves once no removal is under way, which could else take the next run's files. */
  async unmount(): Promise<void> {
    this.isMounted = false;
    for (const [file, retains] of this.files) {
      for (let count = retains.count; count > 0; count--) file.release();
      file.close();
    }
    this.files.clear();
    await Promise.allSettled(this.removals);
    for (const lock of this.locks) lock.release();
    this.locks.clear();
  }

  open(path: string, mode: 'existing' | 'create', access?: 'private'): DiskFile {
    const file = this.use(this.mounted).open(path, mode, access);
    const retains = { count: 0 };
    let isClosed = false;
    const whileMounted = (action: () => void) => (): void => {
      if (!this.isMounted) return;
      action();
      if (isClosed && retains.count === 0) this.files.delete(file);
    };
    this.files.set(file, retains);
    return {
      path,
      size: () => this.use(file).size(),
      isCached: (position, length) => this.isMounted && file.isCached(position, length),
      readSync: (...range) => this.use(file).readSync(...range),
      read: async (...range) => this.use(file).read(...range),
      writeSync: (...range) => this.use(file).writeSync(...range),
      truncate: (size) => this.use(file).truncate(size),
      sync: async () => this.use(file).sync(),
      retain: whileMounted(() => {
        file.retain();
        retains.count++;
      }),
      release: whileMounted(() => {
        file.release();
        retains.count--;
      }),
      close: whileMounted(() => {
        file.close();
        isClosed = true;
      }),
    };
  }

  stat(path: string): ReturnType<Disk['stat']> {
    return this.use(this.mounted).stat(path);
  }

  list(folder: string): ReturnType<Disk['list']> {
    return this.use(this.mounted).list(folder);
  }

  makeFolder(path: string): void {
    this.use(this.mounted).makeFolder(path);
  }

  rename(from: string, to: string): void {
    this.use(this.mounted).rename(from, to);
  }

  async remove(path: string): Promise<void> {
    const removal = this.use(this.mounted).remove(path);
    this.removals.add(removal);
    await removal.finally(() => this.removals.delete(removal));
  }

  async syncFolder(path: string): Promise<void> {
    await this.use(this.mounted).syncFolder(path);
  }

  space(folder: string): ReturnType<Disk['space']> {
    return this.use(this.mounted).space(folder);
  }

  tryLock(folder: string): FolderLock | undefined {
    const lock = this.use(this.mounted).tryLock(folder);
    if (lock === undefined) return undefined;
    this.locks.add(lock);
    return {
      release: () => {
        if (this.locks.delete(lock)) lock.release();
      },
    };
  }

  private use<Part>(part: Part): Part {
    if (this.isMounted) return part;
    throw new DiskError('failed', 'The broker has crashed');
  }
}
