import type { ReplicaPlacement } from '../../../client/api/admin-cluster';
import { missingFrom, nameOf } from '../../../client/partitions';
import { reportingFailures } from '../../shell/failures';
import { Folders, wantedFolders } from './folders';
import { placementsOf, plural, topicsOf, type Job } from './job';
import { formatPlan, type PlanEntry } from './plan-files';
import { copyingsOf, throttleCopying, throttleFolders } from './throttles';

export interface ExecuteOptions {
  readonly isAdditional: boolean;
  readonly allowReplicationFactorChange: boolean;
  /** In bytes a second. Below 0 for none. */
  readonly throttle: number;
  readonly folderThrottle: number;
}

interface Execution {
  readonly previous: readonly PlanEntry[];
  readonly started: readonly ReplicaPlacement[];
}

export async function execute(job: Job, plan: readonly PlanEntry[], options: ExecuteOptions): Promise<Execution> {
  const { admin } = job;
  const { throttle, folderThrottle, allowReplicationFactorChange } = options;
  const underWay = await admin.listReassignments();
  if (underWay.length > 0 && !options.isAdditional) {
    throw new Error(
      'A reassignment is under way, as --list shows. Add --additional to start this one beside it, or to change its throttle.',
    );
  }
  refuseAbsentBrokers(job, plan);
  const current = await currentPlacements(job, plan);
  const bothEnds = plan.map((each, index) => ({
    ...each,
    replicas: [...each.replicas, ...(current[index]?.replicas ?? [])],
  }));
  const folders = await Folders.read(job, bothEnds);
  const wanted = wantedFolders(plan);
  for (const each of wanted) folders.refuseChoice(each);

  const previous = current.map((each) => folders.withLogDirs(each));
  job.say('Current partition replica assignment', '', formatPlan(previous), '');
  job.say('Save this to use as the --reassignment-json-file option during rollback');
  if (throttle >= 0 || folderThrottle >= 0) {
    job.say(
      'Warning: You must run --verify periodically, until the reassignment completes, to ensure the throttle is removed.',
    );
  }
  if (throttle >= 0) await throttleCopying(job, copyingsOf(plan, current, underWay), throttle);
  const withFolders = wanted.map(({ brokerId }) => brokerId);
  if (folderThrottle >= 0) await throttleFolders(job, withFolders, folderThrottle);

  const targets = plan.map(({ topic, partition, replicas }) => ({ topic, partition, replicas }));
  const call = admin.alterReassignments(targets, { allowReplicationFactorChange });
  const accepted = new Set((await reportingFailures(job.terminal, call)).map(nameOf));
  if (accepted.size > 0) {
    job.say(`Successfully started partition ${plural('reassignment', accepted.size)} for ${[...accepted].join(',')}`);
  }
  for (const each of wanted.filter((replica) => accepted.has(nameOf(replica)))) {
    job.say(
      `Successfully started moving log directory to ${each.path} for replica ${nameOf(each)} with broker ${each.brokerId} `,
    );
  }
  return { previous, started: targets.filter((each) => accepted.has(nameOf(each))) };
}

function refuseAbsentBrokers({ brokers }: Job, plan: readonly PlanEntry[]): void {
  const live = new Set(brokers.map(({ id }) => id));
  for (const entry of plan) {
    const absent = entry.replicas.find((id) => !live.has(id));
    if (absent === undefined) continue;
    throw new Error(
      `The plan puts ${nameOf(entry)} on broker ${absent}, which isn't running. The live brokers are ${[...live].join(',')}.`,
    );
  }
}

/** In the plan's order. */
async function currentPlacements({ admin }: Job, plan: readonly PlanEntry[]): Promise<ReplicaPlacement[]> {
  const placements = await placementsOf(admin, topicsOf(plan));
  const [missing] = missingFrom(placements, plan);
  if (missing !== undefined) throw new Error(`The plan names the partition ${nameOf(missing)}, which doesn't exist.`);
  const planned = new Set(plan.map(nameOf));
  return placements.filter((each) => planned.has(nameOf(each)));
}
