import {
  changeEntries,
  Content,
  MemoryFile,
  MemoryFolder,
  type FileChange,
  type FolderChange,
  type MemoryNode,
} from '../../src/platform/disk/memory-nodes';
import type { Random } from '../../src/ports/random';

/** What becomes of unsynced changes: all stay unsynced, or chance picks those that reached the device. */
type Survival = 'all' | { random: Random | undefined };

function contentOf(bytes: Buffer) {
  const content = new Content();
  content.apply({ position: 0, bytes });
  return content;
}

/** The returned function saves what was unsynced at this call, and no more. */
function startSync<Change>(node: { unsynced: Change[]; save(change: Change): void }) {
  const last = node.unsynced.at(-1);
  return () => {
    const count = last === undefined ? 0 : node.unsynced.indexOf(last) + 1;
    for (const change of node.unsynced.splice(0, count)) node.save(change);
  };
}

/** Its `content` is the page cache's. */
export class FileNode extends MemoryFile {
  unsynced: FileChange[] = [];
  private device = new Content();

  override change(change: FileChange, nowMs: number) {
    super.change(change, nowMs);
    this.unsynced.push('bytes' in change ? { ...change, bytes: Buffer.from(change.bytes) } : change);
  }

  startSync() {
    return startSync(this);
  }

  setDurably(bytes: Buffer, nowMs: number) {
    this.content = contentOf(bytes);
    this.device = contentOf(bytes);
    this.unsynced = [];
    this.modifiedMs = nowMs;
  }

  forgetUnsynced() {
    this.unsynced = [];
  }

  copy(survival: Survival) {
    const copy = new FileNode(this.modifiedMs);
    copy.device = contentOf(this.device.bytes());
    if (survival === 'all') copy.unsynced = [...this.unsynced];
    else if (survival.random) for (const change of tear(this.unsynced, survival.random)) copy.save(change);
    copy.content = contentOf((survival === 'all' ? this.content : copy.device).bytes());
    return copy;
  }

  save(change: FileChange) {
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

export class FolderNode extends MemoryFolder {
  unsynced: FolderChange[] = [];
  private readonly device = new Map<string, MemoryNode>();

  override change(change: FolderChange) {
    super.change(change);
    this.unsynced.push(change);
  }

  startSync() {
    return startSync(this);
  }

  setDurably(name: string, node: MemoryNode | undefined) {
    changeEntries(this.entries, [[name, node]]);
    this.save([[name, node]]);
    this.unsynced = this.unsynced.map((change) => change.filter(([changed]) => changed !== name));
  }

  copy(survival: Survival, copyOf: (node: MemoryNode) => MemoryNode) {
    const copy = new FolderNode();
    const copyChange = (change: FolderChange): FolderChange =>
      change.map(([name, node]) => [name, node && copyOf(node)]);
    copy.save(copyChange([...this.device]));
    if (survival === 'all') copy.unsynced = this.unsynced.map(copyChange);
    else for (const change of this.unsynced) if (survival.random?.below(2)) copy.save(copyChange(change));
    changeEntries(copy.entries, survival === 'all' ? copyChange([...this.entries]) : [...copy.device]);
    return copy;
  }

  save(change: FolderChange) {
    changeEntries(this.device, change);
  }
}

export function copyTree(root: FolderNode, survival: Survival) {
  const copies = new Map<MemoryNode, MemoryNode>();
  const copyOf = (node: MemoryNode): MemoryNode => {
    if (!copies.has(node)) copies.set(node, (node as FileNode | FolderNode).copy(survival, copyOf));
    return copies.get(node)!;
  };
  return copyOf(root) as FolderNode;
}
