import { MillraceError } from '../base/millrace-error';
import type { Crc32c } from '../ports/checksum';
import type { MetadataSession, StoreOperation } from '../ports/metadata-store';
import { parentFolder as parentOf } from '../ports/whole-files';
import type { NodeTree } from './embedded/node-tree';
import {
  CLUSTER_ID,
  createBranch,
  nodeWith,
  readIfPresent,
  readNode,
  ROSTER,
  type NodePath,
  type NodeValue,
} from './store-layout';

interface Progress {
  cluster_id: string;
  /** Set once every node is there: the checksum of what was copied. */
  copied?: number;
}

/** While it exists, no broker uses the store. Each write of a copy sets it, so none that was given up can land later. */
export const MIGRATION: NodePath<Progress> = '/migration';
/** A new cluster creates it too, so of a first copy and a founding only one can succeed. */
const CLUSTER_BRANCH = parentOf(CLUSTER_ID);

/** With the longest paths and the longest chroot, a write is then still under ZooKeeper's 1 MiB. */
const MAX_OPERATIONS_PER_WRITE = 200;
const MAX_DATA_BYTES_PER_WRITE = 256 * 1024;
const PARALLEL_READS = 200;
/** No registration has it, in any store. */
const NO_BROKER_EPOCH = 0;

export interface ClusterNodes {
  readonly clusterId: string;
  /** By path, each after its parent. Without the node of the cluster's id, and its parent. */
  readonly nodes: ReadonlyMap<string, string>;
  readonly checksum: number;
}

/** What another store must hold to take this one's place. `session` reads the same tree. */
export async function nodesToCopy(tree: NodeTree, session: MetadataSession, crc32c: Crc32c): Promise<ClusterNodes> {
  const [identity, roster] = await Promise.all([readNode(session, CLUSTER_ID), readNode(session, ROSTER)]);
  const nodes = new Map([...tree.persistentNodes()].map(([path, { data }]) => [path, data]));
  nodes.delete(CLUSTER_BRANCH);
  nodes.delete(CLUSTER_ID);
  // A broker's epoch counts one store's writes. In another, a new registration could get the same number.
  const brokers = Object.entries(roster.value.brokers).map(
    ([id, entry]) => [id, { ...entry, epoch: NO_BROKER_EPOCH, stopping: false }] as const,
  );
  nodes.set(ROSTER, nodeWith(ROSTER, { brokers: Object.fromEntries(brokers) }).data);
  return { clusterId: identity.value.id, nodes, checksum: crc32c(Buffer.from(JSON.stringify([...nodes]))) };
}

/** Puts a cluster's nodes into an empty store, where brokers see none of them until `publish`. */
export class StoreCopy {
  private constructor(
    private readonly target: MetadataSession,
    private readonly source: ClusterNodes,
    /** What `MIGRATION` holds, if it exists. */
    private progress: { readonly value: Progress; readonly version: number } | undefined,
    /** The store already serves this cluster. */
    readonly isPublished: boolean,
  ) {}

  /** Only reads. Refuses a store that holds anything but this cluster, or a part of it. */
  static async into(target: MetadataSession, source: ClusterNodes): Promise<StoreCopy> {
    const names = await target.children('/');
    const [marker, identity] = await Promise.all([readOurs(target, MIGRATION), readOurs(target, CLUSTER_ID)]);
    const clusterId = marker?.value.cluster_id ?? identity?.value.id;
    if (names.length > 0 && clusterId !== source.clusterId) {
      const content = clusterId === undefined ? `/${names.sort().slice(0, 3).join(', /')}` : `cluster ${clusterId}`;
      const message = `The chroot isn't empty: it holds ${content}. Name a new one, like host:2181/millrace.`;
      throw new MillraceError('CLUSTER_MISMATCH', message);
    }
    const progress = marker && { value: marker.value, version: marker.node.version };
    return new StoreCopy(target, source, progress, identity !== undefined);
  }

  /** Every node is there, as the source has it now. */
  get isComplete(): boolean {
    return this.progress?.value.copied === this.source.checksum;
  }

  /** What an earlier run left is removed first, since the broker may have changed its metadata in between. */
  async copy(): Promise<void> {
    const { source } = this;
    const underWay = { cluster_id: source.clusterId };
    await this.write(underWay, this.progress === undefined ? [createBranch(CLUSTER_BRANCH)] : []);
    const operations: StoreOperation[] = [
      ...(await this.leftoverPaths()).reverse().map((path) => ({ type: 'delete' as const, path })),
      ...[...source.nodes].map(([path, data]) => ({ type: 'create' as const, path, data })),
    ];
    for (const part of inWrites(operations)) await this.write(underWay, part);
    await this.write({ ...underWay, copied: source.checksum }, []);
  }

  /** Only once the copy is complete, and its source can no longer change. */
  publish(): Promise<void> {
    return this.target.write([
      { type: 'delete', path: MIGRATION, version: this.progress?.version },
      { type: 'create', ...nodeWith(CLUSTER_ID, { id: this.source.clusterId }) },
    ]);
  }

  private async write(value: Progress, operations: readonly StoreOperation[]): Promise<void> {
    const version = this.progress?.version;
    const marker = nodeWith(MIGRATION, value);
    await this.target.write([
      version === undefined ? { type: 'create', ...marker } : { type: 'set', version, ...marker },
      ...operations,
    ]);
    this.progress = { value, version: version === undefined ? 0 : version + 1 };
  }

  /** Each after its parent. Only those under our own top nodes: others may be somebody else's. */
  private async leftoverPaths(): Promise<string[]> {
    const { target, source } = this;
    const paths = (await target.children('/')).map((name) => `/${name}`).filter((path) => source.nodes.has(path));
    for (let listed = 0; listed < paths.length;) {
      const parents = paths.slice(listed, listed + PARALLEL_READS);
      listed += parents.length;
      const children = await Promise.all(
        parents.map(async (parent) => (await target.children(parent)).map((name) => `${parent}/${name}`)),
      );
      for (const path of children.flat()) paths.push(path);
    }
    return paths;
  }
}

/** Undefined too for a node that another program wrote. */
async function readOurs<Value>(session: MetadataSession, path: NodePath<Value>): Promise<NodeValue<Value> | undefined> {
  try {
    return await readIfPresent(session, path);
  } catch (error) {
    if (error instanceof MillraceError) return undefined;
    throw error;
  }
}

function* inWrites(operations: readonly StoreOperation[]): Generator<StoreOperation[]> {
  let part: StoreOperation[] = [];
  let partBytes = 0;
  for (const operation of operations) {
    const dataBytes = 'data' in operation ? Buffer.byteLength(operation.data) : 0;
    if (part.length === MAX_OPERATIONS_PER_WRITE || partBytes + dataBytes > MAX_DATA_BYTES_PER_WRITE) {
      yield part;
      part = [];
      partBytes = 0;
    }
    part.push(operation);
    partBytes += dataBytes;
  }
  yield part;
}
