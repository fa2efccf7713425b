export type MemoryNode = MemoryFile | MemoryFolder;
/** The bytes are the caller's, and may be reused once the change is made. */
export type FileChange = { readonly position: number; readonly bytes: Uint8Array } | { readonly size: number };
/** Names that change together; undefined removes one. */
export type FolderChange = readonly (readonly [string, MemoryNode | undefined])[];

/** Bytes that can grow and shrink. A gap reads as zeros. */
export class Content {
  size = 0;
  private buffer = Buffer.alloc(0);

  bytes(): Buffer {
    return this.buffer.subarray(0, this.size);
  }

  apply(change: FileChange): void {
    const size = 'size' in change ? change.size : Math.max(this.size, change.position + change.bytes.length);
    if (size > this.buffer.length) {
      // The room to grow is left untouched, so that the system needn't back it with memory yet.
      const larger = Buffer.allocUnsafeSlow(Math.max(size, this.size * 2));
      larger.set(this.bytes());
      this.buffer = larger;
    }
    const gapEnd = 'size' in change ? size : change.position;
    if (gapEnd > this.size) this.buffer.fill(0, this.size, gapEnd);
    this.size = size;
    if ('bytes' in change) this.buffer.set(change.bytes, change.position);
  }
}

export class MemoryFile {
  content = new Content();

  constructor(public modifiedMs = 0) {}

  totalBytes(): number {
    return this.content.size;
  }

  change(change: FileChange, nowMs: number): void {
    this.content.apply(change);
    this.modifiedMs = nowMs;
  }
}

export class MemoryFolder {
  readonly entries = new Map<string, MemoryNode>();

  totalBytes(): number {
    let total = 0;
    for (const node of this.entries.values()) total += node.totalBytes();
    return total;
  }

  change(change: FolderChange): void {
    changeEntries(this.entries, change);
  }

  /** One name at a time, as a file system does. */
  removeTree(name: string): void {
    const node = this.entries.get(name);
    if (node instanceof MemoryFolder) for (const child of [...node.entries.keys()]) node.removeTree(child);
    this.change([[name, undefined]]);
  }
}

export function changeEntries(entries: Map<string, MemoryNode>, change: FolderChange): void {
  for (const [name, node] of change) {
    if (node === undefined) entries.delete(name);
    else entries.set(name, node);
  }
}
