import { outcomesOf } from '../../../client/admin/outcomes';
import type { Reassignment, ReplicaPlacement } from '../../../client/api/admin-cluster';
import { missingFrom, nameOf } from '../../../client/partitions';
import { reportFailures } from '../../shell/failures';
import { Folders, wantedFolders } from './folders';
import { placementsOf, plural, topicsOf, type Job } from './job';
import { formatPlan, type PlanEntry } from './plan-files';
import { copyingsOf, throttleCopying, throttleFolders, withdrawThrottles } from './throttles';

interface ExecuteOptions {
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
  warnOfMidMove(job, plan, underWay);
  const isThrottled = throttle >= 0 || folderThrottle >= 0;
  if (isThrottled) {
    job.say(
      'Warning: You must run --verify periodically, until the reassignment completes, to ensure the throttle is removed.',
    );
  }
  try {
    if (throttle >= 0) await throttleCopying(job, copyingsOf(plan, current, underWay), throttle);
    const withFolders = wanted.map(({ brokerId }) => brokerId);
    if (folderThrottle >= 0) await throttleFolders(job, withFolders, folderThrottle);
  } catch (error) {
    await withdrawThrottles(job, plan);
    throw error;
  }

  const targets = plan.map(({ topic, partition, replicas }) => ({ topic, partition, replicas }));
  const outcomes = await outcomesOf(admin.alterReassignments(targets, { allowReplicationFactorChange }));
  const accepted = new Set(reportFailures(job.terminal, outcomes).map(nameOf));
  // A request that got no answer may yet start its moves.
  const isRefused = outcomes.every((each) => !each.ok && each.error.code !== 'TIMED_OUT');
  if (isThrottled && isRefused) await withdrawThrottles(job, plan);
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

/** A moving partition lists its old and its new replicas, so to go "back" to that would raise its replication factor. */
function warnOfMidMove({ terminal }: Job, plan: readonly PlanEntry[], underWay: readonly Reassignment[]): void {
  const growing = underWay.filter(({ addingReplicas }) => addingReplicas.length > 0);
  if (missingFrom(growing, plan).length === plan.length) return;
  terminal.warn(
    'The current assignment has both the old and the new replicas of partitions that are moving. To go back, use the one that the first --execute printed.',
  );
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
