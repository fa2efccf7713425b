import { MemoryDisk, type DiskOperation } from '../../src/platform/disk/memory-disk';
import { DiskError, type DiskFault, type DiskFile } from '../../src/ports/disk';
import type { Random } from '../../src/ports/random';
import { copyTree, FileNode, FolderNode } from './fake-disk-nodes';

export type { DiskOperation };

interface Fault {
  /** `read` covers `readSync` too. */
  operation: DiskOperation;
  /** A part of the path, or a pattern. Without it, any path. */
  path?: string | RegExp;
  fault?: DiskFault;
  /** Once, unless given. */
  times?: number;
}

const matches = (path: string, pattern: string | RegExp = '') =>
  typeof pattern === 'string' ? path.includes(pattern) : pattern.test(path);

/** A disk in memory that knows what is durable and what is only in the page cache. */
export class FakeDisk extends MemoryDisk {
  /** What `isCached` answers. */
  cached = true;
  /** Operations since the last `resetCounts`. */
  counts: Partial<Record<DiskOperation, number>> = {};
  bytesRead = 0;
  /** Called before each operation: the place to take an `afterPowerLoss` at every step. */
  onOperation: (operation: DiskOperation, path: string) => void = () => undefined;

  protected override root = new FolderNode();
  private faults: Required<Fault>[] = [];
  private hold: { path: string | RegExp; waiting: (() => void)[] } | undefined;

  constructor(clock: { nowMs(): number } = { nowMs: () => 0 }) {
    super(clock);
  }

  /**
   * The disk that a restart would find; this one is unchanged. Without `random`, all that wasn't synced is gone.
   * With it, each unsynced write, truncation and folder entry is kept, dropped or torn, in no order.
   */
  afterPowerLoss(random?: Random) {
    return this.withRoot(copyTree(this.root, { random }));
  }

  /** The disk after the process was killed: locks are gone, and the page cache is still unsynced. */
  afterKill() {
    return this.withRoot(copyTree(this.root, 'all'));
  }

  /** A failed file sync also forgets the writes that it should have saved, as Linux does. */
  fail(fault: Fault) {
    this.faults.push({ path: '', fault: 'failed', times: 1, ...fault });
  }

  heal() {
    this.faults = [];
  }

  /** Syncs of matching files and folders wait from now on. */
  holdSyncs(path: string | RegExp = '') {
    const hold = { path, waiting: [] as (() => void)[] };
    this.hold = hold;
    return {
      get waiting() {
        return hold.waiting.length;
      },
      /** Lets the oldest finish, and goes on holding. */
      finishOne: () => hold.waiting.shift()?.(),
      release: () => {
        this.hold = undefined;
        for (const finish of hold.waiting.splice(0)) finish();
      },
    };
  }

  resetCounts() {
    this.counts = {};
    this.bytesRead = 0;
  }

  get operationCount() {
    return Object.values(this.counts).reduce((sum, count) => sum + count, 0);
  }

  /** Counted afresh, since files also come and go by `put`, `erase` and power cuts. */
  override get usedBytes() {
    return this.root.totalBytes();
  }

  exists(path: string) {
    return this.find(path) !== undefined;
  }

  /** Sorted. This and the next three are for tests: they aren't counted, and never meet an injected fault. */
  namesIn(folder: string) {
    return [...this.folderAt(folder).entries.keys()].sort();
  }

  contentOf(path: string) {
    return Buffer.from(this.fileAt(path).content.bytes());
  }

  /** Durably creates or replaces a file, with its folders. */
  put(path: string, content: Uint8Array | string) {
    const names = path.split('/').filter(Boolean);
    const fileName = names.pop()!;
    let folder = this.root;
    for (const name of names) {
      const child = (folder.entries.get(name) as FolderNode | undefined) ?? new FolderNode();
      folder.setDurably(name, child);
      folder = child;
    }
    const file = (folder.entries.get(fileName) as FileNode | undefined) ?? new FileNode();
    file.setDurably(Buffer.from(content), this.clock.nowMs());
    folder.setDurably(fileName, file);
  }

  /** Durably removes a file or a folder. */
  erase(path: string) {
    const [folder, name] = this.parentOf(path);
    (folder as FolderNode).setDurably(name, undefined);
  }

  override async syncFolder(path: string) {
    this.begin('syncFolder', path);
    const finish = (this.folderAt(path) as FolderNode).startSync();
    await this.waitIfHeld(path);
    finish();
  }

  protected override newFile() {
    return new FileNode(this.clock.nowMs());
  }

  protected override newFolder() {
    return new FolderNode();
  }

  protected override fileHandle(path: string, node: FileNode) {
    return Object.assign(super.fileHandle(path, node), { isCached: () => this.cached });
  }

  protected override readFrom(node: FileNode, ...range: Parameters<DiskFile['read']>) {
    const count = super.readFrom(node, ...range);
    this.bytesRead += count;
    return count;
  }

  protected override async syncFile(node: FileNode, path: string, check: () => void) {
    try {
      check();
    } catch (error) {
      if ((error as DiskError).fault !== 'exhausted') node.forgetUnsynced();
      throw error;
    }
    const finish = node.startSync();
    await this.waitIfHeld(path);
    finish();
  }

  protected override begin(operation: DiskOperation, path: string) {
    this.onOperation(operation, path);
    this.counts[operation] = (this.counts[operation] ?? 0) + 1;
    const kind = operation === 'readSync' ? 'read' : operation;
    const fault = this.faults.find((each) => each.times > 0 && each.operation === kind && matches(path, each.path));
    if (fault === undefined) return;
    fault.times--;
    throw new DiskError(fault.fault, `Can't ${kind} ${path}: injected fault`);
  }

  private waitIfHeld(path: string) {
    const { hold } = this;
    if (hold === undefined || !matches(path, hold.path)) return Promise.resolve();
    return new Promise<void>((resolve) => hold.waiting.push(resolve));
  }

  private withRoot(root: FolderNode) {
    const disk = new FakeDisk(this.clock);
    disk.root = root;
    disk.capacityBytes = this.capacityBytes;
    disk.cached = this.cached;
    return disk;
  }
}
