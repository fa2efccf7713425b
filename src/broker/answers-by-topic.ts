import type { Uuid } from '../base/uuid';

/** A request names a topic by one of these, and leaves the other at its default. */
export interface TopicLabel {
  readonly name: string;
  readonly topicId?: Uuid;
}

/** Gathers answers for partitions under their topics, in the order in which each topic first came up. */
export class AnswersByTopic<Partition> {
  private readonly byLabel = new Map<string, TopicLabel & { partitions: Partition[] }>();

  get topics(): (TopicLabel & { partitions: Partition[] })[] {
    return [...this.byLabel.values()];
  }

  /** The list to add to. From this call on the topic is in the reply, even with no partitions. */
  of({ name, topicId }: TopicLabel): Partition[] {
    const key = name === '' ? `id ${topicId ?? ''}` : `name ${name}`;
    let topic = this.byLabel.get(key);
    if (topic === undefined) this.byLabel.set(key, (topic = { name, topicId, partitions: [] }));
    return topic.partitions;
  }
}
