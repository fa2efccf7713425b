import { NO_LEADER } from '../../metadata/cluster-image';
import { ErrorCode } from '../../protocol/error-codes';
import { noSuchPartition } from '../common-refusals';
import { refusal, type ElectionResult, type ElectionType, type PartitionName, type Refusal } from '../controller-api';
import { canServe } from './leader-election';
import { PartitionEdits, type LocatedPartition } from './partition-edits';
import type { ClusterState, Plan } from '../plan';
import { withLeader } from './replica-sets';

const ALREADY_PREFERRED = refusal(ErrorCode.ELECTION_NOT_NEEDED, 'The preferred replica leads already.');
const ALREADY_LED = refusal(ErrorCode.ELECTION_NOT_NEEDED, 'The partition has a leader.');
const PREFERRED_UNFIT = refusal(
  ErrorCode.PREFERRED_LEADER_NOT_AVAILABLE,
  'The preferred replica is down, stopping or not in sync.',
);
const NOBODY_FIT = refusal(ErrorCode.ELIGIBLE_LEADERS_NOT_AVAILABLE, 'Every replica is down, stopping or offline.');

function electPreferred(edits: PartitionEdits, located: LocatedPartition): Refusal | null {
  const { partition, circumstances } = located;
  const [preferred = NO_LEADER] = partition.replicas;
  if (partition.leader === preferred) return ALREADY_PREFERRED;
  if (!partition.isr.includes(preferred) || !canServe(partition, circumstances, preferred)) return PREFERRED_UNFIT;
  edits.put(located, withLeader(partition, preferred));
  return null;
}

function electUncleanly(edits: PartitionEdits, located: LocatedPartition): Refusal | null {
  const { partition, circumstances } = located;
  if (partition.leader !== NO_LEADER) return ALREADY_LED;
  const policy = { minInsyncReplicas: circumstances.policy.minInsyncReplicas, uncleanLeaderElection: true };
  const { leader } = edits.put({ ...located, circumstances: { ...circumstances, policy } });
  return leader === NO_LEADER ? NOBODY_FIT : null;
}

export function planElections(
  state: ClusterState,
  type: ElectionType,
  names: readonly PartitionName[] | null,
): Plan<ElectionResult[]> {
  const { topics } = state.image;
  const edits = new PartitionEdits(state);
  const elect = type === 'preferred' ? electPreferred : electUncleanly;
  if (names !== null) {
    const results = names.map((name): ElectionResult => {
      const { topic, partition } = name;
      const located = edits.find(topics.get(topic), partition);
      return { topic, partition, refusal: located ? elect(edits, located) : noSuchPartition(state.image, name) };
    });
    return edits.plan(results);
  }
  const results: ElectionResult[] = [];
  for (const located of edits.partitionsOf(topics.values())) {
    const result = { topic: located.topic.name, partition: located.index, refusal: elect(edits, located) };
    if (result.refusal?.errorCode !== ErrorCode.ELECTION_NOT_NEEDED) results.push(result);
  }
  return edits.plan(results);
}

/** Gives each broker its partitions back, if others lead more than the percentage of those that prefer it. */
export function planRebalance(state: ClusterState, imbalancePercentage: number): Plan<undefined> {
  const edits = new PartitionEdits(state);
  const displaced = new Map<number, LocatedPartition[]>();
  for (const located of edits.partitionsOf(state.image.topics.values())) {
    const { replicas, leader } = located.partition;
    const [preferred = leader] = replicas;
    if (leader === preferred) continue;
    const partitions = displaced.get(preferred) ?? [];
    partitions.push(located);
    displaced.set(preferred, partitions);
  }
  for (const [brokerId, partitions] of displaced) {
    if (partitions.length * 100 <= imbalancePercentage * state.census.load.leadersOn(brokerId)) continue;
    for (const located of partitions) {
      if (located.partition.originalReplicas === undefined) electPreferred(edits, located);
    }
  }
  return edits.plan(undefined);
}
