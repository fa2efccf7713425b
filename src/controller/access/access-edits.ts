import { keyOf, type AccessEntry, type AccessImage } from '../../metadata/access-image';
import { ACCESS_BRANCHES } from '../../metadata/access-layout';
import type { AccessChange } from '../../metadata/image-delta';
import type { Random } from '../../ports/random';
import { ErrorCode } from '../../protocol/error-codes';
import { refusal, type Refusal } from '../controller-api';
import type { ClusterState } from '../plan';
import { storedBytesOf, type Tally } from './access-census';

export const MAX_ITEMS_PER_REQUEST = 10_000;
/** Of each kind. With names of six characters, ZooKeeper lists that many nodes in 1,000,000 bytes. */
export const MAX_ENTRIES = 100_000;
const NODE_NAME_LENGTH = 6;
/** Of each kind. Every broker holds them all in memory. */
export const MAX_STORED_BYTES = 32 * 1024 * 1024;
export const MAX_NAME_BYTES = 4096;

const PLURALS = { acl: 'ACLs', scram: 'SCRAM credentials', quota: 'entities with quotas' } as const;

export function itemLimitRefusal(count: number): Refusal | undefined {
  if (count <= MAX_ITEMS_PER_REQUEST) return undefined;
  const problem = `One request may make ${MAX_ITEMS_PER_REQUEST} changes at most, and this one makes ${count}.`;
  return refusal(ErrorCode.POLICY_VIOLATION, problem);
}

/** `what` begins a sentence. */
export function nameLengthProblem(what: string, name: string): string | undefined {
  const bytes = Buffer.byteLength(name);
  return bytes > MAX_NAME_BYTES
    ? `${what} may take ${MAX_NAME_BYTES} bytes at most, and this takes ${bytes}.`
    : undefined;
}

/** The changes that one request makes to ACLs, credentials and quotas. Each sees those before it. */
export class AccessEdits {
  /** Before any of them. */
  readonly access: AccessImage;
  /** By the key of the entry. */
  private readonly changes = new Map<string, AccessChange>();
  private readonly newPaths = new Set<string>();
  private readonly tallies: Record<AccessEntry['kind'], Tally>;

  constructor(
    private readonly state: Pick<ClusterState, 'image' | 'accessCensus'>,
    private readonly random: Random,
  ) {
    this.access = state.image.access;
    this.tallies = { ...state.accessCensus.tallies };
  }

  get delta(): AccessChange[] {
    return [...this.changes.values()].filter(({ removedPath, added }) => (removedPath ?? added) !== undefined);
  }

  get(key: string): AccessEntry | undefined {
    const change = this.changes.get(key);
    if (change !== undefined) return change.added?.entry;
    const path = this.state.accessCensus.pathOf(key);
    return path === undefined ? undefined : this.access.entries.get(path);
  }

  /** In the place of the entry with its key, if there is one. */
  put(entry: AccessEntry): Refusal | undefined {
    const { kind } = entry;
    const key = keyOf(entry);
    const replaced = this.get(key);
    const before = this.tallies[kind];
    const count = before.count + (replaced ? 0 : 1);
    const bytes = before.bytes + storedBytesOf(entry) - (replaced ? storedBytesOf(replaced) : 0);
    if (count > MAX_ENTRIES || bytes > MAX_STORED_BYTES) {
      const problem = `A cluster may have ${MAX_ENTRIES} ${PLURALS[kind]} at most, which may take ${MAX_STORED_BYTES} bytes. Delete some first.`;
      return refusal(ErrorCode.POLICY_VIOLATION, problem);
    }
    this.tallies[kind] = { count, bytes };
    this.change(key, { path: this.newPath(kind), entry });
    return undefined;
  }

  remove(key: string): void {
    const removed = this.get(key);
    if (removed === undefined) return;
    const { count, bytes } = this.tallies[removed.kind];
    this.tallies[removed.kind] = { count: count - 1, bytes: bytes - storedBytesOf(removed) };
    this.change(key, undefined);
  }

  private change(key: string, added: AccessChange['added']): void {
    this.changes.set(key, { type: 'access', removedPath: this.state.accessCensus.pathOf(key), added });
  }

  private newPath(kind: AccessEntry['kind']): string {
    while (true) {
      const name = this.random.bytes(NODE_NAME_LENGTH).toString('base64url').slice(0, NODE_NAME_LENGTH);
      const path = `${ACCESS_BRANCHES[kind]}/${name}`;
      if (this.access.entries.has(path) || this.newPaths.has(path)) continue;
      this.newPaths.add(path);
      return path;
    }
  }
}
