import type { Clock } from '../../ports/clock';
import { DiskError, type Disk, type DiskFile, type FolderEntry, type FolderLock } from '../../ports/disk';
import { MemoryFile, MemoryFolder, type FileChange, type MemoryNode } from './memory-nodes';

const MAX_NAME_LENGTH = 255;
/** The size that a disk without a limit claims. */
const UNLIMITED_BYTES = 2 ** 40;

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

/** A disk in this process's memory. The protected methods are where the tests' disk adds faults and power cuts. */
export class MemoryDisk implements Disk {
  /** Files that are open or retained. */
  readonly openFiles = new Set<DiskFile>();

  protected root = new MemoryFolder();
  private namedBytes = 0;
  private readonly locked = new Set<MemoryNode>();

  constructor(
    protected readonly clock: Pick<Clock, 'nowMs'>,
    /** Counts the bytes of files that have a name. A write that doesn't fit is cut short, and throws. */
    public capacityBytes = Infinity,
  ) {}

  get usedBytes(): number {
    return this.namedBytes;
  }

  open(path: string, mode: 'existing' | 'create'): DiskFile {
    this.begin?.('open', path);
    if (mode === 'create' && this.find(path) === undefined) {
      const [folder, name] = this.parentOf(path);
      folder.change([[name, this.newFile()]]);
    }
    return this.fileHandle(path, this.fileAt(path));
  }

  stat(path: string): { size: number; modifiedMs: number } | undefined {
    this.begin?.('stat', path);
    const node = this.find(path);
    if (node instanceof MemoryFile) return { size: node.content.size, modifiedMs: node.modifiedMs };
    return node && { size: 0, modifiedMs: 0 };
  }

  list(folder: string): FolderEntry[] {
    this.begin?.('list', folder);
    return [...this.folderAt(folder).entries].map(([name, node]) => ({ name, isFolder: node instanceof MemoryFolder }));
  }

  makeFolder(path: string): void {
    this.begin?.('makeFolder', path);
    let folder = this.root;
    for (const name of path.split('/').filter(Boolean)) {
      if (name.length > MAX_NAME_LENGTH) throw new DiskError('failed', `Can't create ${path}: name too long`);
      if (!folder.entries.has(name)) folder.change([[name, this.newFolder()]]);
      const child = folder.entries.get(name);
      if (!(child instanceof MemoryFolder)) throw new DiskError('failed', `Can't create ${path}: not a folder`);
      folder = child;
    }
  }

  rename(from: string, to: string): void {
    this.begin?.('rename', from);
    const [node, replaced] = [this.find(from), this.find(to)];
    if (node === undefined) throw new DiskError('missing', `Can't rename ${from}: no such file`);
    if (replaced instanceof MemoryFolder) throw new DiskError('failed', `Can't rename ${from}: ${to} is a folder`);
    const [source, oldName] = this.parentOf(from);
    const [target, newName] = this.parentOf(to);
    if (source !== target) source.change([[oldName, undefined]]);
    target.change(source === target ? [[oldName, undefined], [newName, node]] : [[newName, node]]); // prettier-ignore
    if (replaced !== node) this.namedBytes -= replaced?.totalBytes() ?? 0;
  }

  async remove(path: string): Promise<void> {
    await Promise.resolve();
    this.begin?.('remove', path);
    const node = this.find(path);
    if (node === undefined) return;
    this.namedBytes -= node.totalBytes();
    const [folder, name] = this.parentOf(path);
    folder.removeTree(name);
  }

  async syncFolder(path: string): Promise<void> {
    this.begin?.('syncFolder', path);
    await Promise.resolve(this.folderAt(path));
  }

  space(folder: string): { totalBytes: number; usableBytes: number } {
    this.begin?.('space', folder);
    const totalBytes = Math.min(this.capacityBytes, UNLIMITED_BYTES);
    return { totalBytes, usableBytes: Math.max(0, totalBytes - this.usedBytes) };
  }

  tryLock(folder: string): FolderLock | undefined {
    this.begin?.('lock', folder);
    const node = this.folderAt(folder);
    if (this.locked.has(node)) return undefined;
    this.locked.add(node);
    return { release: () => void this.locked.delete(node) };
  }

  /** Called before each operation, which it fails by throwing. */
  protected begin?(operation: DiskOperation, path: string): void;

  protected newFile(): MemoryFile {
    return new MemoryFile(this.clock.nowMs());
  }

  protected newFolder(): MemoryFolder {
    return new MemoryFolder();
  }

  protected readFrom(node: MemoryFile, ...[target, offset, length, position]: Parameters<DiskFile['read']>): number {
    const bytes = node.content.bytes().subarray(position, position + length);
    target.set(bytes, offset);
    return bytes.length;
  }

  /** `check` throws if the file can't be synced. */
  protected async syncFile(_node: MemoryFile, _path: string, check: () => void): Promise<void> {
    check();
    await Promise.resolve();
  }

  protected fileHandle(path: string, node: MemoryFile): DiskFile {
    let closed = false;
    let retains = 0;
    const isNamed = (): boolean => this.find(path) === node;
    const use = (operation: DiskOperation): void => {
      this.begin?.(operation, path);
      // The real disk may reopen a file by its path at any time, unless it is retained.
      if (retains === 0 && (closed || !isNamed())) {
        throw new DiskError('missing', `Can't ${operation} ${path}: closed, moved or removed`);
      }
    };
    const apply = (change: FileChange): void => {
      const sizeBefore = node.content.size;
      node.change(change, this.clock.nowMs());
      if (retains === 0 || isNamed()) this.namedBytes += node.content.size - sizeBefore;
    };
    const file: DiskFile = {
      path,
      size: () => {
        use('size');
        return node.content.size;
      },
      isCached: () => true,
      readSync: (...range) => {
        use('readSync');
        return this.readFrom(node, ...range);
      },
      read: async (...range) => {
        use('read');
        await Promise.resolve();
        return this.readFrom(node, ...range);
      },
      writeSync: (source, offset, length, position) => {
        use('write');
        const freeBytes = this.capacityBytes === Infinity ? Infinity : Math.max(0, this.capacityBytes - this.usedBytes);
        const fitting = Math.max(0, Math.min(length, node.content.size + freeBytes - position));
        if (fitting > 0) apply({ position, bytes: source.subarray(offset, offset + fitting) });
        if (fitting < length) throw new DiskError('full', `Can't write ${path}: no space left`);
      },
      truncate: (size) => {
        use('truncate');
        apply({ size });
      },
      sync: () => this.syncFile(node, path, () => use('sync')),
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

  protected find(path: string): MemoryNode | undefined {
    let node: MemoryNode | undefined = this.root;
    for (const name of path.split('/')) {
      if (name !== '') node = node instanceof MemoryFolder ? node.entries.get(name) : undefined;
    }
    return node;
  }

  protected folderAt(path: string): MemoryFolder {
    const node = this.find(path);
    if (node instanceof MemoryFolder) return node;
    throw new DiskError(node === undefined ? 'missing' : 'failed', `There is no folder ${path}`);
  }

  protected fileAt(path: string): MemoryFile {
    const node = this.find(path);
    if (node instanceof MemoryFile) return node;
    throw new DiskError(node === undefined ? 'missing' : 'failed', `There is no file ${path}`);
  }

  protected parentOf(path: string): [MemoryFolder, string] {
    const cut = path.lastIndexOf('/');
    const name = path.slice(cut + 1);
    if (name.length > MAX_NAME_LENGTH) throw new DiskError('failed', `Can't use ${path}: name too long`);
    return [this.folderAt(path.slice(0, cut)), name];
  }
}
