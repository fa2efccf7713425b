import type { ReplicaPlacement } from '../../../client/api/admin-cluster';
import { nameOf } from '../../../client/partitions';
import { Folders, nameOfReplica, wantedFolders, type InFolder, type Replica } from './folders';
import { placementsOf, topicsOf, type Job } from './job';
import type { PlanEntry } from './plan-files';
import { clearThrottles } from './throttles';

interface PartitionStatus extends ReplicaPlacement {
  /** `different`: it isn't moving, and isn't where the plan puts it. */
  readonly state: 'completed' | 'moving' | 'different';
  readonly targetReplicas: readonly number[];
}

export interface Verification {
  readonly partitions: readonly PartitionStatus[];
  readonly throttlesCleared: boolean;
}

export interface PlanStatus {
  readonly partitions: readonly PartitionStatus[];
  /** In the whole cluster. */
  readonly isAnyMoving: boolean;
}

export async function statusOf({ admin }: Job, plan: readonly ReplicaPlacement[]): Promise<PlanStatus> {
  const moving = new Map((await admin.listReassignments()).map((move) => [nameOf(move), move]));
  const placements = new Map((await placementsOf(admin, topicsOf(plan))).map((each) => [nameOf(each), each]));
  const partitions = plan.map(({ topic, partition, replicas: targetReplicas }): PartitionStatus => {
    const name = nameOf({ topic, partition });
    const replicas = (moving.get(name) ?? placements.get(name))?.replicas ?? [];
    const stateAtRest = replicas.join() === targetReplicas.join() ? 'completed' : 'different';
    return { topic, partition, state: moving.has(name) ? 'moving' : stateAtRest, replicas, targetReplicas };
  });
  return { partitions, isAnyMoving: moving.size > 0 };
}

/** Prints the status. The throttles go only once nothing at all moves, since other moves share the brokers' rates. */
export async function verify(
  job: Job,
  plan: readonly PlanEntry[],
  { partitions, isAnyMoving }: PlanStatus,
  keepsThrottles: boolean,
): Promise<Verification> {
  job.say('Status of partition reassignment:');
  for (const each of partitions) job.say(partitionLine(each));
  const folders = await Folders.namedIn(job, plan);
  const wanted = wantedFolders(plan);
  for (const each of wanted) job.say(folderLine(each, folders));
  if (wanted.length === 0) job.say('');
  const unsettled = wanted.find((each) => !folders.find(each) || folders.find(each, true));
  if (unsettled !== undefined && !isAnyMoving && !keepsThrottles) {
    job.terminal.warn(
      `The replica ${nameOfReplica(unsettled)} is missing or moving between folders, so any throttles stay. Verify again later, or without "log_dirs".`,
    );
  }
  const isOver = !isAnyMoving && unsettled === undefined;
  return { partitions, throttlesCleared: isOver && !keepsThrottles && (await clearThrottles(job, plan)) };
}

function partitionLine(status: PartitionStatus): string {
  const name = nameOf(status);
  if (status.state === 'completed') return `Reassignment of partition ${name} is completed.`;
  if (status.state === 'moving') return `Reassignment of partition ${name} is still in progress.`;
  return `There is no active reassignment of partition ${name}, but replica set is ${status.replicas.join(',')} rather than ${status.targetReplicas.join(',')}.`;
}

function folderLine(wanted: InFolder<Replica>, folders: Folders): string {
  const [held, future] = [folders.find(wanted), folders.find(wanted, true)];
  const [partition, broker] = [`Partition ${nameOf(wanted)}`, `on broker ${wanted.brokerId}`];
  if (held === undefined) {
    return `${partition} is not found in any live log dir ${broker}. There is likely an offline log directory on the broker.`;
  }
  if ((future ?? held).path === wanted.path) {
    return `Reassignment of replica ${nameOfReplica(wanted)} ${future ? 'is still in progress' : 'completed successfully'}.`;
  }
  return future
    ? `${partition} ${broker} is being moved to log dir ${future.path} instead of ${wanted.path}.`
    : `${partition} ${broker} is not being moved from log dir ${held.path} to ${wanted.path}.`;
}
