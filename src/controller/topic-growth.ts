import { required } from '../base/assert';
import type { ClusterImage, TopicImage } from '../metadata/cluster-image';
import type { ImageChange } from '../metadata/image-delta';
import { OFFSETS_TOPIC } from '../metadata/internal-topics';
import { ErrorCode } from '../protocol/error-codes';
import { isRefusal, refusal, type Refusal, type TopicGrowth } from './controller-api';
import { NAMED_TWICE, NO_SUCH_TOPIC } from './common-refusals';
import { clusterLimitRefusal, requestLimitRefusal } from './partition-limits';
import { assignmentRefusal, badAssignment, newPartition, placeReplicas, type Replicas } from './placement';
import type { ClusterState, Plan } from './plan';

function addedReplicas(image: ClusterImage, topic: TopicImage, growth: TopicGrowth): readonly Replicas[] | Refusal {
  const { assignments, partitionCount } = growth;
  const addedCount = partitionCount - topic.partitions.length;
  if (addedCount <= 0) {
    return refusal(
      ErrorCode.INVALID_PARTITIONS,
      `The topic already has ${topic.partitions.length} partitions and can only grow, so ${partitionCount} is too few.`,
    );
  }
  if (topic.name === OFFSETS_TOPIC) {
    return refusal(
      ErrorCode.INVALID_PARTITIONS,
      `${OFFSETS_TOPIC} can't grow: groups would move to other partitions and lose their committed offsets.`,
    );
  }
  const { replicas } = required(topic.partitions.at(-1), 'a partition');
  if (assignments === null) return placeReplicas(image, { afterLeader: replicas[0] }, addedCount, replicas.length);
  if (assignments.length !== addedCount) {
    return badAssignment(`${addedCount} partitions are to be added, and ${assignments.length} are assigned.`);
  }
  return assignmentRefusal(image, assignments, replicas.length) ?? assignments;
}

export function planTopicGrowth(
  { image, census }: ClusterState,
  growths: readonly TopicGrowth[],
): Plan<(Refusal | undefined)[]> {
  const tooMany = requestLimitRefusal(
    growths.map(({ name, partitionCount }) => partitionCount - (image.topics.get(name)?.partitions.length ?? Infinity)),
  );
  if (tooMany !== undefined) return { outcome: growths.map(() => tooMany), delta: [] };

  const changes = new Map<TopicImage, ImageChange>();
  let totalPartitions = census.partitionCount;
  const outcome = growths.map((growth): Refusal | undefined => {
    const topic = image.topics.get(growth.name);
    if (topic === undefined) return NO_SUCH_TOPIC;
    if (changes.has(topic)) return NAMED_TWICE;
    const replicas = addedReplicas(image, topic, growth);
    if (isRefusal(replicas)) return replicas;
    const overLimit = clusterLimitRefusal(totalPartitions + replicas.length);
    if (overLimit !== undefined) return overLimit;
    changes.set(topic, { type: 'partitions-added', topicId: topic.id, partitions: replicas.map(newPartition) });
    totalPartitions += replicas.length;
    return undefined;
  });
  return { outcome, delta: [...changes.values()] };
}
