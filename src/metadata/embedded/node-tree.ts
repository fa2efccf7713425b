import { required } from '../../base/assert';
import { StoreError, type StoredNode, type StoreOperation } from '../../ports/metadata-store';
import { parentFolder as parentOf } from '../../ports/whole-files';

export interface TreeNode extends StoredNode {
  /** The session that an ephemeral node belongs to. */
  readonly owner?: number;
}

/** What a write does to one node. */
export interface NodeEffect {
  readonly path: string;
  readonly node: TreeNode;
  readonly kind: 'created' | 'set' | 'deleted';
}

const VALID_PATH = /^(\/(?!\.\.?(\/|$))[^/]+)+$/;

function conflict({ type, path }: StoreOperation, cause: string): StoreError {
  return new StoreError('conflict', `Can't ${type} ${path}: ${cause}`);
}

/** The embedded store's nodes, in memory. */
export class NodeTree {
  /** Of the latest write. */
  sequence = 0;
  /** In order of creation, so a parent comes before its children. */
  private readonly nodes = new Map<string, TreeNode>([['/', { data: '', version: 0, createdSequence: 0 }]]);
  private readonly childNames = new Map<string, Set<string>>();

  get(path: string): TreeNode | undefined {
    return this.nodes.get(path);
  }

  children(path: string): string[] {
    return [...(this.childNames.get(path) ?? [])];
  }

  *persistentNodes(): Generator<[string, TreeNode]> {
    for (const entry of this.nodes) if (entry[0] !== '/' && entry[1].owner === undefined) yield entry;
  }

  /** Works out the next write without making it, so that it can be synced before it shows. Throws on a conflict. */
  stage(operations: readonly StoreOperation[], session: number): NodeEffect[] {
    const effects: NodeEffect[] = [];
    const staged = new Map<string, TreeNode | undefined>();
    const childCounts = new Map<string, number>();
    const nodeAt = (path: string): TreeNode | undefined => (staged.has(path) ? staged : this.nodes).get(path);
    const childCount = (path: string): number => childCounts.get(path) ?? this.childNames.get(path)?.size ?? 0;

    for (const operation of operations) {
      const { path } = operation;
      if (!VALID_PATH.test(path)) throw conflict(operation, 'the path is malformed');
      const parent = parentOf(path);
      const current = nodeAt(path);
      if (operation.type === 'create') {
        const parentNode = nodeAt(parent);
        if (current !== undefined) throw conflict(operation, 'it exists');
        if (parentNode === undefined) throw conflict(operation, 'its parent is missing');
        if (parentNode.owner !== undefined) throw conflict(operation, 'its parent is ephemeral');
        const owner = operation.ephemeral === true ? session : undefined;
        const node = { data: operation.data, version: 0, createdSequence: this.sequence + 1, owner };
        staged.set(path, node);
        childCounts.set(parent, childCount(parent) + 1);
        effects.push({ path, node, kind: 'created' });
        continue;
      }
      if (current === undefined) throw conflict(operation, 'it is missing');
      if ((operation.version ?? current.version) !== current.version) throw conflict(operation, 'it has changed');
      if (operation.type === 'set') {
        const node = { ...current, data: operation.data, version: current.version + 1 };
        staged.set(path, node);
        effects.push({ path, node, kind: 'set' });
      } else if (operation.type === 'delete') {
        if (childCount(path) > 0) throw conflict(operation, 'it has children');
        staged.set(path, undefined);
        childCounts.set(parent, childCount(parent) - 1);
        effects.push({ path, node: current, kind: 'deleted' });
      }
    }
    return effects;
  }

  apply(effects: readonly NodeEffect[]): void {
    this.sequence++;
    for (const { path, node, kind } of effects) {
      if (kind === 'deleted') this.remove(path);
      else this.put(path, node);
    }
  }

  put(path: string, node: TreeNode): void {
    this.nodes.set(path, node);
    const parent = parentOf(path);
    const siblings = this.childNames.get(parent) ?? new Set();
    this.childNames.set(parent, siblings.add(nameOf(path)));
  }

  remove(path: string): void {
    this.nodes.delete(path);
    this.childNames.delete(path);
    required(this.childNames.get(parentOf(path)), "a node's parent").delete(nameOf(path));
  }
}

function nameOf(path: string): string {
  return path.slice(path.lastIndexOf('/') + 1);
}
