import type { Uuid } from '../base/uuid';

/** A request names a topic by one of these, and leaves the other at its default. */
export interface TopicLabel {
  readonly name: string;
  readonly topicId?: Uuid;
}

type TopicAnswers<Partition> = TopicLabel & { partitions: Partition[] };

/** Gathers answers for partitions under their topics, in the order in which each topic first came up. */
export class AnswersByTopic<Partition> {
  readonly topics: TopicAnswers<Partition>[] = [];
  // Two, since a key that is put together would be hashed anew for each partition, however long the name.
  private readonly byName = new Map<string, TopicAnswers<Partition>>();
  private readonly byId = new Map<string, TopicAnswers<Partition>>();

  /** The list to add to. From this call on the topic is in the reply, even with no partitions. */
  of({ name, topicId }: TopicLabel): Partition[] {
    const [byKey, key] = name === '' ? [this.byId, topicId ?? ''] : [this.byName, name];
    let topic = byKey.get(key);
    if (topic === undefined) {
      byKey.set(key, (topic = { name, topicId, partitions: [] }));
      this.topics.push(topic);
    }
    return topic.partitions;
  }
}
