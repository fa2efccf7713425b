import type { PartitionImage, TopicImage } from '../../metadata/cluster-image';
import type { ImageChange } from '../../metadata/image-delta';
import type { Circumstances } from './leader-election';
import { PartitionEvents } from './partition-events';
import { reviewed, withNextEpochs } from './partition-review';
import type { ClusterState, Plan } from '../plan';
import type { ReplicationPolicy } from './replica-sets';
import type { Membership } from '../roster';

/** A partition as the edits so far have left it. */
export interface LocatedPartition {
  readonly topic: TopicImage;
  readonly index: number;
  readonly partition: PartitionImage;
  readonly circumstances: Circumstances;
}

/** Gathers changes to partitions into one plan, each building on those before it. It costs only what it touches. */
export class PartitionEdits {
  private readonly changed = new Map<TopicImage, Map<number, PartitionImage>>();
  private readonly policies = new Map<TopicImage, ReplicationPolicy>();
  private readonly events = new PartitionEvents();

  constructor(
    private readonly state: ClusterState,
    private readonly membership: Membership = { brokers: state.image.brokers, arrived: new Set(), lossy: new Set() },
  ) {}

  find(topic: TopicImage | undefined, index: number): LocatedPartition | undefined {
    const partition = topic?.partitions[index];
    return topic && partition && this.locate(topic, index, partition);
  }

  *partitionsOf(topics: Iterable<TopicImage>): Generator<LocatedPartition> {
    for (const topic of topics) {
      for (const [index, partition] of topic.partitions.entries()) yield this.locate(topic, index, partition);
    }
  }

  /** Takes the wanted state through the review, gives it its epochs, and returns the result. */
  put(located: LocatedPartition, wanted = located.partition): PartitionImage {
    const { topic, index, partition: before, circumstances } = located;
    const { partition, risk } = reviewed(wanted, circumstances);
    const after = withNextEpochs(before, partition, circumstances);
    if (after === before) return before;
    this.changed.set(topic, (this.changed.get(topic) ?? new Map<number, PartitionImage>()).set(index, after));
    this.events.note(`${topic.name}-${index}`, before, { partition: after, risk }, circumstances.policy);
    return after;
  }

  plan<Outcome>(outcome: Outcome): Plan<Outcome> {
    const delta = [...this.changed].map(([topic, partitions]): ImageChange => ({
      type: 'partitions-changed',
      topicId: topic.id,
      partitions: [...partitions],
    }));
    return { outcome, delta, events: this.events };
  }

  private locate(topic: TopicImage, index: number, stored: PartitionImage): LocatedPartition {
    const { image, surveys, policyOf } = this.state;
    const { brokers, arrived, lossy } = this.membership;
    const partition = this.changed.get(topic)?.get(index) ?? stored;
    let policy = this.policies.get(topic);
    if (policy === undefined) this.policies.set(topic, (policy = policyOf(image, topic.name)));
    const survey = surveys.of(topic.id, index, partition, brokers);
    return { topic, index, partition, circumstances: { brokers, arrived, lossy, policy, survey } };
  }
}
