import type { Uuid } from '../../../src/base/uuid';
import type { ClusterImage, PartitionImage, TopicImage } from '../../../src/metadata/cluster-image';
import { readImage } from '../../../src/metadata/image-reader';
import { CLUSTER_ID } from '../../../src/metadata/store-layout';
import type { MetadataSession } from '../../../src/ports/metadata-store';
import { Signal } from '../world/signal';
import type { World } from '../world/world';
import { describeState, PartitionHistory } from './partition-history';

/** Reads the store after each of its changes, as a new controller would, and checks each step. */
export class ClusterHistory {
  readonly partitionAdded = new Signal<[PartitionHistory]>();
  readonly partitionChanged = new Signal<[partition: PartitionHistory, before: PartitionImage]>();
  readonly controllerChanged = new Signal();
  /** Undefined until the first broker has made the cluster. */
  image: ClusterImage | undefined;
  /** Of the topics that exist now. */
  partitions: PartitionHistory[] = [];
  private readonly byTopicId = new Map<Uuid, PartitionHistory[]>();

  constructor(private readonly world: World) {
    const { store } = world;
    // It answers at once, so the reading ends before the next event.
    const directSession = {
      read: async (path: string) => store.read(path),
      children: async (path: string) => store.children(path),
    } as MetadataSession;
    store.changed.listen((writer) => {
      if (store.read(CLUSTER_ID)) void readImage(directSession).then((image) => this.advance(image, writer));
    });
  }

  /** Whether the store has, or ever had, this topic. */
  knows(topicId: Uuid) {
    return this.byTopicId.has(topicId);
  }

  get deletedPartitions() {
    return [...this.byTopicId.values()].flat().filter(({ isDeleted }) => isDeleted);
  }

  partitionsOf(topic: string) {
    return this.partitions.filter((partition) => partition.topic === topic);
  }

  private advance(image: ClusterImage, writer: string) {
    const before = this.image;
    this.image = image;
    if (before) this.followMembers(image, before);
    for (const partition of this.partitions) {
      if (image.topicsById.get(partition.topicId)?.partitions[partition.index]) continue;
      partition.isDeleted = true;
      this.world.trace.note('store', `${partition.name} is deleted (by ${writer})`);
      if (image.topicsById.has(partition.topicId)) {
        this.world.verdict.fail('no acknowledged admin change is lost', `${partition.name} left a topic that remains`);
      }
    }
    this.partitions = this.partitions.filter(({ isDeleted }) => !isDeleted);
    for (const topic of image.topics.values()) this.followTopic(topic, writer);
  }

  private followMembers(image: ClusterImage, before: ClusterImage) {
    const { trace, verdict } = this.world;
    const [members, membersBefore] = [image, before].map(({ brokers }) =>
      [...brokers.values()].map(({ id, epoch }) => `${id}@${epoch}`).join(' '),
    );
    if (members !== membersBefore) trace.note('store', `brokers: ${members}`);
    if (image.controllerEpoch === before.controllerEpoch && image.controllerId === before.controllerId) return;
    trace.note('store', `controller ${image.controllerId}, epoch ${image.controllerEpoch}`);
    if (image.controllerEpoch < before.controllerEpoch) {
      verdict.fail('epochs never go back', `The controller epoch fell from ${before.controllerEpoch}`);
    }
    this.controllerChanged.emit();
  }

  private followTopic(topic: TopicImage, writer: string) {
    const { trace, verdict } = this.world;
    if (!this.byTopicId.has(topic.id)) this.byTopicId.set(topic.id, []);
    const known = this.byTopicId.get(topic.id)!;
    topic.partitions.forEach((state, index) => {
      const partition = known[index];
      if (partition?.isDeleted) verdict.fail('no acknowledged admin change is lost', `${partition.name} came back`);
      if (partition && describeState(state) === describeState(partition.state)) return;
      trace.note('store', `${topic.name}-${index}: ${describeState(state)} (by ${writer})`);
      if (partition) {
        const before = partition.state;
        partition.change(state);
        this.partitionChanged.emit(partition, before);
      } else {
        const added = (known[index] = new PartitionHistory(topic, index, this.world));
        this.partitions.push(added);
        this.partitionAdded.emit(added);
      }
    });
  }
}
