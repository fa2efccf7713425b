import { required } from '../../base/assert';
import type { TopicImage } from '../../metadata/cluster-image';
import type { ImageChange } from '../../metadata/image-delta';
import { OFFSETS_TOPIC, TRANSACTIONS_TOPIC } from '../../protocol/internal-topics';
import { ErrorCode } from '../../protocol/error-codes';
import { BrokerLoad } from './broker-load';
import { assignmentRefusal, badAssignment } from './chosen-replicas';
import { isRefusal, refusal, type Refusal, type TopicGrowth } from '../controller-api';
import { NAMED_TWICE, NO_SUCH_TOPIC } from '../common-refusals';
import { clusterLimitRefusal, requestLimitRefusal } from './partition-limits';
import { newPartition, placeReplicas } from './placement';
import type { ClusterState, Plan } from '../plan';
import { targetReplicas, type Replicas } from '../partitions/replica-sets';

const HARM_OF_GROWING: ReadonlyMap<string, string> = new Map([
  [OFFSETS_TOPIC, 'groups would move to other partitions and lose their committed offsets'],
  [TRANSACTIONS_TOPIC, 'transactional ids would move to other partitions and leave their transactions open'],
]);

function addedReplicas(
  state: ClusterState,
  topic: TopicImage,
  growth: TopicGrowth,
  load: BrokerLoad,
): readonly Replicas[] | Refusal {
  const { assignments, partitionCount } = growth;
  const addedCount = partitionCount - topic.partitions.length;
  if (addedCount <= 0) {
    return refusal(
      ErrorCode.INVALID_PARTITIONS,
      `The topic already has ${topic.partitions.length} partitions and can only grow, so ${partitionCount} is too few.`,
    );
  }
  const harm = HARM_OF_GROWING.get(topic.name);
  if (harm !== undefined) return refusal(ErrorCode.INVALID_PARTITIONS, `${topic.name} can't grow: ${harm}.`);
  const existing = topic.partitions.map(targetReplicas);
  const replicationFactor = required(existing[0], 'a partition').length;
  if (assignments === null) {
    return placeReplicas(state.image.brokers, load, { partitionCount: addedCount, replicationFactor, existing });
  }
  if (assignments.length !== addedCount) {
    return badAssignment(`${addedCount} partitions are to be added, and ${assignments.length} are assigned.`);
  }
  return assignmentRefusal(state, assignments, replicationFactor) ?? assignments;
}

export function planTopicGrowth(
  state: ClusterState,
  growths: readonly TopicGrowth[],
  maxPartitions?: number,
): Plan<(Refusal | undefined)[]> {
  const { image, census } = state;
  const tooMany = requestLimitRefusal(
    growths.map(({ name, partitionCount }) => partitionCount - (image.topics.get(name)?.partitions.length ?? Infinity)),
  );
  if (tooMany !== undefined) return { outcome: growths.map(() => tooMany), delta: [] };

  const changes = new Map<TopicImage, ImageChange>();
  const load = new BrokerLoad(census.load);
  let totalPartitions = census.partitionCount;
  const outcome = growths.map((growth): Refusal | undefined => {
    const topic = image.topics.get(growth.name);
    if (topic === undefined) return NO_SUCH_TOPIC;
    if (changes.has(topic)) return NAMED_TWICE;
    const replicas = addedReplicas(state, topic, growth, load);
    if (isRefusal(replicas)) return replicas;
    const overLimit = clusterLimitRefusal(topic.name, totalPartitions + replicas.length, maxPartitions);
    if (overLimit !== undefined) return overLimit;
    const partitions = replicas.map((brokerIds) => newPartition(brokerIds, image.brokers));
    changes.set(topic, { type: 'partitions-added', topicId: topic.id, partitions });
    for (const brokerIds of replicas) load.add(brokerIds);
    totalPartitions += replicas.length;
    return undefined;
  });
  return { outcome, delta: [...changes.values()] };
}
