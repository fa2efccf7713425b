import type { Random } from '../../src/ports/random';

export type Node = FileNode | FolderNode;
type FileChange = { position: number; bytes: Buffer } | { size: number };
/** Names that change together; undefined removes one. */
type FolderChange = [string, Node | undefined][];
/** What becomes of unsynced changes: all stay unsynced, or chance picks those that reached the device. */
type Survival = 'all' | { random: Random | undefined };

class Content {
  size = 0;
  private buffer = Buffer.alloc(0);

  bytes() {
    return this.buffer.subarray(0, this.size);
  }

  apply(change: FileChange) {
    const size = 'size' in change ? change.size : Math.max(this.size, change.position + change.bytes.length);
    if (size > this.buffer.length) this.buffer = Buffer.concat([this.bytes()], Math.max(size, this.size * 2));
    if (size > this.size) this.buffer.fill(0, this.size, size);
    this.size = size;
    if ('bytes' in change) change.bytes.copy(this.buffer, change.position);
  }

  static of(bytes: Buffer) {
    const content = new Content();
    content.apply({ position: 0, bytes });
    return content;
  }
}

abstract class Syncable<Change> {
  protected unsynced: Change[] = [];

  protected abstract save(change: Change): void;

  /** The returned function saves what was unsynced at this call, and no more. */
  startSync() {
    const last = this.unsynced.at(-1);
    return () => {
      const count = last === undefined ? 0 : this.unsynced.indexOf(last) + 1;
      for (const change of this.unsynced.splice(0, count)) this.save(change);
    };
  }
}

export class FileNode extends Syncable<FileChange> {
  cache = new Content();
  private device = new Content();

  constructor(public modifiedMs = 0) {
    super();
  }

  totalBytes() {
    return this.cache.size;
  }

  change(change: FileChange, nowMs: number) {
    this.cache.apply(change);
    this.unsynced.push(change);
    this.modifiedMs = nowMs;
  }

  setDurably(bytes: Buffer, nowMs: number) {
    this.cache = Content.of(bytes);
    this.device = Content.of(bytes);
    this.unsynced = [];
    this.modifiedMs = nowMs;
  }

  forgetUnsynced() {
    this.unsynced = [];
  }

  copy(survival: Survival) {
    const copy = new FileNode(this.modifiedMs);
    copy.device = Content.of(this.device.bytes());
    if (survival === 'all') copy.unsynced = [...this.unsynced];
    else if (survival.random) for (const change of tear(this.unsynced, survival.random)) copy.save(change);
    copy.cache = Content.of((survival === 'all' ? this.cache : copy.device).bytes());
    return copy;
  }

  protected save(change: FileChange) {
    this.device.apply(change);
  }
}

/** A first run of changes is whole. Each later one is lost, whole, cut short, or zero from some byte on. */
function tear(changes: FileChange[], random: Random): FileChange[] {
  if (changes.length === 0) return [];
  const wholeCount = random.below(changes.length + 1);
  const later = changes.slice(wholeCount, wholeCount + random.below(changes.length + 1));
  const torn = later.flatMap((change): FileChange[] => {
    const fate = random.below(4);
    if (fate === 0) return [];
    if (fate === 1 || 'size' in change) return [change];
    const start = change.bytes.subarray(0, random.below(change.bytes.length));
    return [{ ...change, bytes: fate === 2 ? start : Buffer.concat([start], change.bytes.length) }];
  });
  return [...changes.slice(0, wholeCount), ...torn];
}

export class FolderNode extends Syncable<FolderChange> {
  readonly entries = new Map<string, Node>();
  private readonly device = new Map<string, Node>();

  totalBytes(): number {
    let total = 0;
    for (const node of this.entries.values()) total += node.totalBytes();
    return total;
  }

  change(change: FolderChange) {
    applyTo(this.entries, change);
    this.unsynced.push(change);
  }

  /** One name at a time, so that a power cut can leave any part of the tree. */
  removeTree(name: string) {
    const node = this.entries.get(name);
    if (node instanceof FolderNode) for (const child of [...node.entries.keys()]) node.removeTree(child);
    this.change([[name, undefined]]);
  }

  setDurably(name: string, node: Node | undefined) {
    applyTo(this.entries, [[name, node]]);
    this.save([[name, node]]);
    this.unsynced = this.unsynced.map((change) => change.filter(([changed]) => changed !== name));
  }

  copy(survival: Survival, copyOf: (node: Node) => Node) {
    const copy = new FolderNode();
    const copyChange = (change: FolderChange): FolderChange =>
      change.map(([name, node]) => [name, node && copyOf(node)]);
    copy.save(copyChange([...this.device]));
    if (survival === 'all') copy.unsynced = this.unsynced.map(copyChange);
    else for (const change of this.unsynced) if (survival.random?.below(2)) copy.save(copyChange(change));
    applyTo(copy.entries, survival === 'all' ? copyChange([...this.entries]) : [...copy.device]);
    return copy;
  }

  protected save(change: FolderChange) {
    applyTo(this.device, change);
  }
}

function applyTo(entries: Map<string, Node>, change: FolderChange) {
  for (const [name, node] of change) {
    if (node === undefined) entries.delete(name);
    else entries.set(name, node);
  }
}

export function copyTree(root: FolderNode, survival: Survival) {
  const copies = new Map<Node, Node>();
  const copyOf = (node: Node): Node => {
    if (!copies.has(node)) copies.set(node, node.copy(survival, copyOf));
    return copies.get(node)!;
  };
  return copyOf(root) as FolderNode;
}
