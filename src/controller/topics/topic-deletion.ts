import type { Uuid } from '../../base/uuid';
import type { ClusterImage, TopicImage } from '../../metadata/cluster-image';
import type { ImageChange, ImageDelta } from '../../metadata/image-delta';
import { ErrorCode } from '../../protocol/error-codes';
import { NAMED_TWICE, NO_SUCH_TOPIC, NO_SUCH_TOPIC_ID } from '../common-refusals';
import { isRefusal, refusal, type DeletedTopic, type Refusal, type TopicReference } from '../controller-api';
import type { Plan } from '../plan';

/** ZooKeeper lists the records of deletions in one reply, which must stay under 1 MiB. */
export const MAX_PENDING_DELETIONS = 30_000;

const TOO_MANY_PENDING = refusal(
  ErrorCode.POLICY_VIOLATION,
  `Brokers are still removing the logs of ${MAX_PENDING_DELETIONS} deleted topics. Try again later.`,
);

export interface Confirmation {
  readonly brokerId: number;
  readonly topicId: Uuid;
}

/** Deletions that wait only for brokers which are down, perhaps for good. To forget one costs those some disk space. */
function* stalledDeletions({ deletions, brokers }: ClusterImage): Generator<Uuid, undefined> {
  for (const { id, pendingBrokers } of deletions.values()) {
    if (!pendingBrokers.some((brokerId) => brokers.has(brokerId))) yield id;
  }
}

function findTopic(image: ClusterImage, reference: TopicReference): TopicImage | Refusal {
  if ('name' in reference) return image.topics.get(reference.name) ?? NO_SUCH_TOPIC;
  return image.topicsById.get(reference.id) ?? NO_SUCH_TOPIC_ID;
}

export function planTopicDeletion(
  image: ClusterImage,
  references: readonly TopicReference[],
): Plan<(DeletedTopic | Refusal)[]> {
  const changes = new Map<TopicImage, ImageChange>();
  const stalled = stalledDeletions(image);
  const forgotten: ImageChange[] = [];
  const outcome = references.map((reference): DeletedTopic | Refusal => {
    const topic = findTopic(image, reference);
    if (isRefusal(topic)) return topic;
    if (changes.has(topic)) return NAMED_TWICE;
    if (image.deletions.size + changes.size >= MAX_PENDING_DELETIONS) {
      const { value: topicId } = stalled.next();
      if (topicId === undefined) return TOO_MANY_PENDING;
      forgotten.push({ type: 'deletion-confirmed', topicId, pendingBrokers: [] });
    }
    const holders = topic.partitions.flatMap(({ replicas, formerReplicas = [] }) => [...replicas, ...formerReplicas]);
    const pendingBrokers = [...new Set(holders)];
    changes.set(topic, { type: 'topic-deleted', topicId: topic.id, pendingBrokers });
    return { name: topic.name, id: topic.id };
  });
  return { outcome, delta: [...forgotten, ...changes.values()] };
}

export function confirmedDeletions(image: ClusterImage, confirmations: readonly Confirmation[]): ImageDelta {
  const byTopic = new Map<Uuid, Set<number>>();
  for (const { topicId, brokerId } of confirmations) {
    byTopic.set(topicId, (byTopic.get(topicId) ?? new Set<number>()).add(brokerId));
  }
  return [...byTopic].flatMap(([topicId, confirmed]): ImageChange[] => {
    const before = image.deletions.get(topicId)?.pendingBrokers ?? [];
    const pendingBrokers = before.filter((id) => !confirmed.has(id));
    return pendingBrokers.length === before.length ? [] : [{ type: 'deletion-confirmed', topicId, pendingBrokers }];
  });
}
