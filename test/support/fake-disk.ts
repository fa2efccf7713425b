import { DiskError, type Disk, type DiskFault, type DiskFile } from '../../src/ports/disk';
import type { Random } from '../../src/ports/random';
import { copyTree, FileNode, FolderNode, type Node } from './fake-disk-nodes';

export type DiskOperation =
  | 'open'
  | 'stat'
  | 'list'
  | 'makeFolder'
  | 'rename'
  | 'remove'
  | 'syncFolder'
  | 'space'
  | 'lock'
  | 'size'
  | 'readSync'
  | 'read'
  | 'write'
  | 'truncate'
  | 'sync';

export interface Fault {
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
export class FakeDisk implements Disk {
  /** Counts the bytes of files that have a name. A write that doesn't fit is cut short, and throws. */
  capacityBytes = Infinity;
  /** What `isCached` answers. */
  cached = true;
  /** Operations since the last `resetCounts`. */
  counts: Partial<Record<DiskOperation, number>> = {};
  bytesRead = 0;
  /** Called before each operation: the place to take an `afterPowerLoss` at every step. */
  onOperation: (operation: DiskOperation, path: string) => void = () => undefined;
  /** Files that are open or retained. */
  readonly openFiles = new Set<DiskFile>();

  private root = new FolderNode();
  private faults: Required<Fault>[] = [];
  private hold: { path: string | RegExp; waiting: (() => void)[] } | undefined;
  private readonly locked = new Set<Node>();

  constructor(private readonly clock: { nowMs(): number } = { nowMs: () => 0 }) {}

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

  get usedBytes() {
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
    return Buffer.from(this.fileAt(path).cache.bytes());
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
    folder.setDurably(name, undefined);
  }

  open(path: string, mode: 'existing' | 'create'): DiskFile {
    this.begin('open', path);
    if (mode === 'create' && !this.exists(path)) {
      const [folder, name] = this.parentOf(path);
      folder.change([[name, new FileNode(this.clock.nowMs())]]);
    }
    return this.fileHandle(path, this.fileAt(path));
  }

  stat(path: string) {
    this.begin('stat', path);
    const node = this.find(path);
    if (node instanceof FileNode) return { size: node.cache.size, modifiedMs: node.modifiedMs };
    return node && { size: 0, modifiedMs: 0 };
  }

  list(folder: string) {
    this.begin('list', folder);
    return [...this.folderAt(folder).entries].map(([name, node]) => ({ name, isFolder: node instanceof FolderNode }));
  }

  makeFolder(path: string) {
    this.begin('makeFolder', path);
    let folder = this.root;
    for (const name of path.split('/').filter(Boolean)) {
      if (name.length > 255) throw new DiskError('failed', `Can't create ${path}: name too long`);
      if (!folder.entries.has(name)) folder.change([[name, new FolderNode()]]);
      const child = folder.entries.get(name);
      if (!(child instanceof FolderNode)) throw new DiskError('failed', `Can't create ${path}: not a folder`);
      folder = child;
    }
  }

  rename(from: string, to: string) {
    this.begin('rename', from);
    const node = this.find(from);
    if (node === undefined) throw new DiskError('missing', `Can't rename ${from}: no such file`);
    if (this.find(to) instanceof FolderNode) throw new DiskError('failed', `Can't rename ${from}: ${to} is a folder`);
    const [source, oldName] = this.parentOf(from);
    const [target, newName] = this.parentOf(to);
    if (source !== target) source.change([[oldName, undefined]]);
    target.change(source === target ? [[oldName, undefined], [newName, node]] : [[newName, node]]); // prettier-ignore
  }

  async remove(path: string) {
    await Promise.resolve();
    this.begin('remove', path);
    if (!this.exists(path)) return;
    const [folder, name] = this.parentOf(path);
    folder.removeTree(name);
  }

  async syncFolder(path: string) {
    this.begin('syncFolder', path);
    const finish = this.folderAt(path).startSync();
    await this.waitIfHeld(path);
    finish();
  }

  space(folder: string) {
    this.begin('space', folder);
    const totalBytes = Math.min(this.capacityBytes, 2 ** 40);
    return { totalBytes, usableBytes: Math.max(0, totalBytes - this.usedBytes) };
  }

  tryLock(folder: string) {
    this.begin('lock', folder);
    const node = this.folderAt(folder);
    if (this.locked.has(node)) return undefined;
    this.locked.add(node);
    return { release: () => void this.locked.delete(node) };
  }

  private fileHandle(path: string, node: FileNode): DiskFile {
    let closed = false;
    let retains = 0;
    const use = (operation: DiskOperation) => {
      this.begin(operation, path);
      // The real disk may reopen a file by its path at any time, unless it is retained.
      if (retains === 0 && (closed || this.find(path) !== node)) {
        throw new DiskError('missing', `Can't ${operation} ${path}: closed, moved or removed`);
      }
    };
    const copy = (target: Uint8Array, offset: number, length: number, position: number) => {
      const bytes = node.cache.bytes().subarray(position, position + length);
      target.set(bytes, offset);
      this.bytesRead += bytes.length;
      return bytes.length;
    };
    const file: DiskFile = {
      path,
      size: () => (use('size'), node.cache.size),
      isCached: () => this.cached,
      readSync: (...range) => (use('readSync'), copy(...range)),
      read: async (...range) => {
        use('read');
        await Promise.resolve();
        return copy(...range);
      },
      writeSync: (source, offset, length, position) => {
        use('write');
        const freeBytes = this.capacityBytes === Infinity ? Infinity : Math.max(0, this.capacityBytes - this.usedBytes);
        const fitting = Math.max(0, Math.min(length, node.cache.size + freeBytes - position));
        const bytes = Buffer.from(source.subarray(offset, offset + fitting));
        if (fitting > 0) node.change({ position, bytes }, this.clock.nowMs());
        if (fitting < length) throw new DiskError('full', `Can't write ${path}: no space left`);
      },
      truncate: (size) => {
        use('truncate');
        node.change({ size }, this.clock.nowMs());
      },
      sync: async () => {
        try {
          use('sync');
        } catch (error) {
          if ((error as DiskError).fault !== 'exhausted') node.forgetUnsynced();
          throw error;
        }
        const finish = node.startSync();
        await this.waitIfHeld(path);
        finish();
      },
      retain: () => {
        if (closed && retains === 0) throw new Error(`${path} is retained after it was closed`);
        retains++;
      },
      release: () => {
        if (retains === 0) throw new Error(`${path} is released more often than it was retained`);
        if (--retains === 0 && closed) this.openFiles.delete(file);
      },
      close: () => {
        closed = true;
        if (retains === 0) this.openFiles.delete(file);
      },
    };
    this.openFiles.add(file);
    return file;
  }

  private begin(operation: DiskOperation, path: string) {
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

  private find(path: string) {
    let node: Node | undefined = this.root;
    for (const name of path.split('/').filter(Boolean)) {
      node = node instanceof FolderNode ? node.entries.get(name) : undefined;
    }
    return node;
  }

  private folderAt(path: string) {
    const node = this.find(path);
    if (node instanceof FolderNode) return node;
    throw new DiskError(node === undefined ? 'missing' : 'failed', `There is no folder ${path}`);
  }

  private fileAt(path: string) {
    const node = this.find(path);
    if (node instanceof FileNode) return node;
    throw new DiskError(node === undefined ? 'missing' : 'failed', `There is no file ${path}`);
  }

  private parentOf(path: string): [FolderNode, string] {
    const cut = path.lastIndexOf('/');
    const name = path.slice(cut + 1);
    if (name.length > 255) throw new DiskError('failed', `Can't use ${path}: name too long`);
    return [this.folderAt(path.slice(0, cut)), name];
  }
}
