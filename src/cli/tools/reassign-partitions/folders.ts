import { quoted } from '../../../base/settings/quoted';
import { isForWantOfAcl } from '../../../client/admin/needed-acls';
import { failuresOf, outcomesOf, successesOf } from '../../../client/admin/outcomes';
import type { LogDir, ReplicaPlacement, StoredReplica } from '../../../client/api/admin-cluster';
import type { TopicPartition } from '../../../client/api/common';
import { nameOf } from '../../../client/partitions';
import type { Job } from './job';
import type { PlanEntry } from './plan-files';

const TIMEOUT_MS = 5000;

export interface Replica extends TopicPartition {
  readonly brokerId: number;
}

export type InFolder<Item> = Item & { readonly path: string };

export const nameOfReplica = (replica: Replica): string => `${nameOf(replica)}-${replica.brokerId}`;

/** What the brokers have in their data folders. One that is down or doesn't answer has nothing. */
export class Folders {
  private readonly copies = new Map<string, InFolder<StoredReplica>>();

  private constructor(private readonly folders: readonly LogDir[]) {
    for (const { brokerId, path, replicas } of folders) {
      for (const replica of replicas) {
        this.copies.set(`${nameOfReplica({ ...replica, brokerId })} ${replica.isFuture}`, { ...replica, path });
      }
    }
  }

  /** Of the brokers that these are on. */
  static async read({ admin, brokers }: Job, placements: readonly ReplicaPlacement[]): Promise<Folders> {
    const involved = new Set(placements.flatMap(({ replicas }) => replicas));
    const brokerIds = brokers.map(({ id }) => id).filter((id) => involved.has(id));
    if (brokerIds.length === 0) return new Folders([]);
    const partitions = placements.map(({ topic, partition }) => ({ topic, partition }));
    const asked = admin.describeLogDirs({ brokerIds, partitions, timeoutMs: TIMEOUT_MS });
    const outcomes = await outcomesOf(asked);
    const refused = failuresOf(outcomes).find(({ error }) => isForWantOfAcl(error.code));
    if (refused !== undefined) throw refused.error;
    return new Folders(successesOf(outcomes));
  }

  /** Of the brokers on which the plan names a folder. */
  static namedIn(job: Job, plan: readonly PlanEntry[]): Promise<Folders> {
    return Folders.read(
      job,
      plan.filter(({ logDirs }) => logDirs.some((path) => path !== null)),
    );
  }

  /** A future copy is one that Kafka is making in another folder of the same broker. */
  find(replica: Replica, isFuture = false): InFolder<StoredReplica> | undefined {
    return this.copies.get(`${nameOfReplica(replica)} ${isFuture}`);
  }

  withLogDirs(placement: ReplicaPlacement): PlanEntry {
    const logDirs = placement.replicas.map((brokerId) => this.find({ ...placement, brokerId })?.path ?? null);
    return { ...placement, logDirs };
  }

  /** The assignment that is printed for a rollback names folders, so those that need no choice must pass. */
  refuseChoice(wanted: InFolder<Replica>): void {
    const held = this.find(wanted);
    const possible = held ? [held] : this.folders.filter(({ brokerId }) => brokerId === wanted.brokerId);
    if (possible.length === 1 && possible[0]?.path === wanted.path) return;
    throw new Error(
      `"log_dirs" puts ${nameOf(wanted)} in ${quoted(wanted.path)} on broker ${wanted.brokerId}, but this tool can't choose or change a replica's folder. Write "any" there, or leave "log_dirs" out.`,
    );
  }
}

/** The replicas for which the plan names a folder, by broker. */
export function wantedFolders(plan: readonly PlanEntry[]): InFolder<Replica>[] {
  const wanted = plan.flatMap(({ topic, partition, replicas, logDirs }) =>
    replicas.flatMap((brokerId, index) => {
      const path = logDirs[index];
      return typeof path === 'string' ? { topic, partition, brokerId, path } : [];
    }),
  );
  return wanted.sort((left, right) => left.brokerId - right.brokerId);
}
