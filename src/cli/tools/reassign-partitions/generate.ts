import { quoted } from '../../../base/settings/quoted';
import type { ReplicaPlacement } from '../../../client/api/admin-cluster';
import { nameOf } from '../../../client/partitions';
import { Folders } from './folders';
import { placementsOf, plural, topicsOf, type Job } from './job';
import { formatPlan, savePlan, type PlanEntry } from './plan-files';
import { planPlacements, type PlannedBroker } from './planner/plan';

interface PlanRequest {
  /** Undefined for all, with the internal ones. */
  readonly topics: readonly string[] | undefined;
  readonly brokerIds: readonly number[];
  readonly usesRacks: boolean;
  readonly saveTo: string | undefined;
}

interface Proposal {
  readonly current: readonly PlanEntry[];
  readonly proposed: readonly ReplicaPlacement[];
  readonly movedReplicaCount: number;
  readonly changedLeaderCount: number;
}

export async function generate(job: Job, request: PlanRequest): Promise<Proposal> {
  const { admin } = job;
  const brokers = chosenBrokers(job, request);
  const topics = request.topics ?? topicsOf(await admin.listTopics({ includeInternal: true }));
  const underWay = await admin.listReassignments();
  const placements = await placementsOf(admin, topics);
  const found = new Set(topicsOf(placements));
  const missing = request.topics?.find((topic) => !found.has(topic));
  if (missing !== undefined) throw new Error(`There is no topic ${quoted(missing)}.`);
  if (placements.length === 0) throw new Error('The cluster has no topics, so there is nothing to move.');

  // A partition that is moving lists its old and its new replicas, which would pass for a higher replication factor.
  const targets = new Map(
    underWay.map((move) => [nameOf(move), move.replicas.filter((id) => !move.removingReplicas.includes(id))]),
  );
  const before = placements.map((each) => ({ ...each, replicas: targets.get(nameOf(each)) ?? each.replicas }));
  if (underWay.some(({ topic }) => found.has(topic))) {
    job.terminal.warn('Some of these partitions are moving. The plan starts from where they are going.');
  }
  const folders = await Folders.read(job, placements);
  const current = placements.map((each) => folders.withLogDirs(each));
  const proposed = planPlacements(before, brokers);
  const proposal = { current, proposed, ...changesBetween(before, proposed) };

  if (request.saveTo === undefined) {
    job.say('Current partition replica assignment', formatPlan(current), '');
    job.say('Proposed partition reassignment configuration', formatPlan(proposed));
  } else {
    savePlan(request.saveTo, proposed);
    job.say(...loadTable(brokers, before, proposed), '', summaryOf(proposal, request.saveTo));
  }
  return proposal;
}

function chosenBrokers({ brokers, terminal }: Job, { brokerIds, usesRacks }: PlanRequest): PlannedBroker[] {
  const chosen = brokers.filter(({ id }) => brokerIds.includes(id));
  for (const id of brokerIds) {
    if (!chosen.some((broker) => broker.id === id))
      terminal.warn(`No broker ${id} is running, so it gets no replicas.`);
  }
  if (!usesRacks) return chosen.map(({ id }) => ({ id, rack: null }));
  const rackless = chosen.find(({ rack }) => rack === null);
  if (rackless !== undefined && chosen.some(({ rack }) => rack !== null)) {
    throw new Error(`Broker ${rackless.id} has no broker.rack, and others do. Set it, or add --disable-rack-aware.`);
  }
  return chosen;
}

function changesBetween(
  before: readonly ReplicaPlacement[],
  after: readonly ReplicaPlacement[],
): Pick<Proposal, 'movedReplicaCount' | 'changedLeaderCount'> {
  const arrivals = after.flatMap(({ replicas }, index) =>
    replicas.filter((id) => !before[index]?.replicas.includes(id)),
  );
  const newlyLed = after.filter(({ replicas }, index) => replicas[0] !== before[index]?.replicas[0]);
  return { movedReplicaCount: arrivals.length, changedLeaderCount: newlyLed.length };
}

function loadTable(
  brokers: readonly PlannedBroker[],
  before: readonly ReplicaPlacement[],
  after: readonly ReplicaPlacement[],
): string[] {
  const ids = new Set([...brokers.map(({ id }) => id), ...before.flatMap(({ replicas }) => replicas)]);
  const change = (counts: (placement: ReplicaPlacement) => boolean): string =>
    `${before.filter(counts).length} -> ${after.filter(counts).length}`;
  const row = (broker: string, replicas: string, leaders: string): string =>
    `${broker.padEnd(10)} ${replicas.padEnd(16)} ${leaders}`;
  const rowOf = (id: number): string =>
    row(
      String(id),
      change(({ replicas }) => replicas.includes(id)),
      change(({ replicas }) => replicas[0] === id),
    );
  return [row('BROKER', 'REPLICAS', 'PREFERRED-LEADERS'), ...[...ids].sort((left, right) => left - right).map(rowOf)];
}

function summaryOf({ movedReplicaCount: moved, changedLeaderCount: changed }: Proposal, path: string): string {
  return `Saved the plan to ${path}. It moves ${moved} ${plural('replica', moved)} and changes ${changed} preferred ${plural('leader', changed)}.`;
}
