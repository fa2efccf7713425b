import { required } from '../base/assert';
import type { Uuid } from '../base/uuid';
import { changedAccess, type AccessEntry } from './access-image';
import type { BrokerImage, ClusterImage, PartitionImage, TopicDeletion, TopicImage } from './cluster-image';
import { LayeredMap } from './layered-map';

export type ConfigEntries = readonly (readonly [name: string, value: string])[];
type IndexedPartitions = readonly (readonly [index: number, partition: PartitionImage])[];

/** With both a removal and an addition, one entry takes the other's place, and the store never holds both or neither. */
export interface AccessChange {
  readonly type: 'access';
  readonly removedPath: string | undefined;
  readonly added: { readonly path: string; readonly entry: AccessEntry } | undefined;
}

export type ImageChange =
  | AccessChange
  | { readonly type: 'broker-registered'; readonly broker: BrokerImage }
  | { readonly type: 'broker-gone'; readonly brokerId: number }
  | { readonly type: 'broker-configs'; readonly name: string; readonly configs: ConfigEntries }
  | { readonly type: 'group-configs'; readonly groupId: string; readonly configs: ConfigEntries }
  | {
      readonly type: 'topic-created';
      readonly name: string;
      readonly topicId: Uuid;
      readonly partitions: readonly PartitionImage[];
      readonly configs: ConfigEntries;
    }
  | { readonly type: 'topic-configs'; readonly topicId: Uuid; readonly configs: ConfigEntries }
  | { readonly type: 'partitions-added'; readonly topicId: Uuid; readonly partitions: readonly PartitionImage[] }
  | { readonly type: 'partitions-changed'; readonly topicId: Uuid; readonly partitions: IndexedPartitions }
  | { readonly type: 'topic-deleted'; readonly topicId: Uuid; readonly pendingBrokers: readonly number[] }
  /** With no broker left to wait for, the deletion is forgotten. */
  | { readonly type: 'deletion-confirmed'; readonly topicId: Uuid; readonly pendingBrokers: readonly number[] };

/** What leads from one image to the next, as plain data that can travel in a request. It names each topic once at most. */
export type ImageDelta = readonly ImageChange[];

export function topicOf(image: ClusterImage, topicId: Uuid): TopicImage {
  return required(image.topicsById.get(topicId), 'the topic of a change');
}

export function deletionOf(image: ClusterImage, topicId: Uuid): TopicDeletion {
  return required(image.deletions.get(topicId), 'the deletion of a change');
}

/** Its cost follows the topics that the delta names, not the size of the cluster. */
export function applyDelta(image: ClusterImage, delta: ImageDelta): ClusterImage {
  if (delta.length === 0) return image;
  const brokers = new Map<number, BrokerImage | null>();
  const brokerConfigs = new Map<string, Map<string, string> | null>();
  const groupConfigs = new Map<string, Map<string, string> | null>();
  const topics = new Map<string, TopicImage | null>();
  const topicsById = new Map<Uuid, TopicImage | null>();
  const deletions = new Map<Uuid, TopicDeletion | null>();
  const accessEntries = new Map<string, AccessEntry | null>();
  const putTopic = (topic: TopicImage): void => {
    topics.set(topic.name, topic);
    topicsById.set(topic.id, topic);
  };

  for (const change of delta) {
    switch (change.type) {
      case 'access':
        if (change.removedPath !== undefined) accessEntries.set(change.removedPath, null);
        if (change.added !== undefined) accessEntries.set(change.added.path, change.added.entry);
        break;
      case 'broker-registered':
        brokers.set(change.broker.id, change.broker);
        break;
      case 'broker-gone':
        brokers.set(change.brokerId, null);
        break;
      case 'broker-configs':
        brokerConfigs.set(change.name, change.configs.length === 0 ? null : new Map(change.configs));
        break;
      case 'group-configs':
        groupConfigs.set(change.groupId, change.configs.length === 0 ? null : new Map(change.configs));
        break;
      case 'topic-created':
        putTopic({
          name: change.name,
          id: change.topicId,
          partitions: change.partitions,
          configs: new Map(change.configs),
        });
        break;
      case 'topic-configs':
        putTopic({ ...topicOf(image, change.topicId), configs: new Map(change.configs) });
        break;
      case 'partitions-added': {
        const topic = topicOf(image, change.topicId);
        putTopic({ ...topic, partitions: topic.partitions.concat(change.partitions) });
        break;
      }
      case 'partitions-changed': {
        const topic = topicOf(image, change.topicId);
        const partitions = [...topic.partitions];
        for (const [index, partition] of change.partitions) partitions[index] = partition;
        putTopic({ ...topic, partitions });
        break;
      }
      case 'topic-deleted': {
        const { name, id } = topicOf(image, change.topicId);
        topics.set(name, null);
        topicsById.set(id, null);
        deletions.set(id, { name, id, pendingBrokers: change.pendingBrokers });
        break;
      }
      case 'deletion-confirmed': {
        const { topicId, pendingBrokers } = change;
        deletions.set(topicId, pendingBrokers.length === 0 ? null : { ...deletionOf(image, topicId), pendingBrokers });
        break;
      }
    }
  }
  return {
    ...image,
    brokers: LayeredMap.changed(image.brokers, brokers),
    brokerConfigs: LayeredMap.changed(image.brokerConfigs, brokerConfigs),
    groupConfigs: LayeredMap.changed(image.groupConfigs, groupConfigs),
    topics: LayeredMap.changed(image.topics, topics),
    topicsById: LayeredMap.changed(image.topicsById, topicsById),
    deletions: LayeredMap.changed(image.deletions, deletions),
    access: changedAccess(image.access, accessEntries),
  };
}
