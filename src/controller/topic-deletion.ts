import type { Uuid } from '../base/uuid';
import type { ClusterImage, TopicImage } from '../metadata/cluster-image';
import type { ImageChange, ImageDelta } from '../metadata/image-delta';
import { ErrorCode } from '../protocol/error-codes';
import { NAMED_TWICE, NO_SUCH_TOPIC } from './common-refusals';
import { isRefusal, refusal, type DeletedTopic, type Refusal, type TopicReference } from './controller-api';
import type { Plan } from './plan';

function findTopic(image: ClusterImage, reference: TopicReference): TopicImage | Refusal {
  if ('name' in reference) return image.topics.get(reference.name) ?? NO_SUCH_TOPIC;
  return image.topicsById.get(reference.id) ?? refusal(ErrorCode.UNKNOWN_TOPIC_ID, 'There is no topic with this id.');
}

export function planTopicDeletion(
  image: ClusterImage,
  references: readonly TopicReference[],
): Plan<(DeletedTopic | Refusal)[]> {
  const changes = new Map<TopicImage, ImageChange>();
  const outcome = references.map((reference): DeletedTopic | Refusal => {
    const topic = findTopic(image, reference);
    if (isRefusal(topic)) return topic;
    if (changes.has(topic)) return NAMED_TWICE;
    const pendingBrokers = [...new Set(topic.partitions.flatMap(({ replicas }) => replicas))];
    changes.set(topic, { type: 'topic-deleted', topicId: topic.id, pendingBrokers });
    return { name: topic.name, id: topic.id };
  });
  return { outcome, delta: [...changes.values()] };
}

/** `confirmations` holds, by topic id, the brokers that have removed their logs. */
export function confirmedDeletions(
  image: ClusterImage,
  confirmations: ReadonlyMap<Uuid, ReadonlySet<number>>,
): ImageDelta {
  return [...confirmations].flatMap(([topicId, confirmed]): ImageChange[] => {
    const before = image.deletions.get(topicId)?.pendingBrokers ?? [];
    const pendingBrokers = before.filter((id) => !confirmed.has(id));
    return pendingBrokers.length === before.length ? [] : [{ type: 'deletion-confirmed', topicId, pendingBrokers }];
  });
}
