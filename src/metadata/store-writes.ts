import type { StoreOperation } from '../ports/metadata-store';
import type { BrokerImage, ClusterImage, PartitionImage, TopicDeletion } from './cluster-image';
import { deletionOf, topicOf, type ConfigEntries, type ImageChange, type ImageDelta } from './image-delta';
import {
  brokerConfigPath,
  brokerPath,
  createBranch,
  deletionPath,
  nodeWith,
  partitionPath,
  partitionsPath,
  partitionStatePath,
  topicConfigPath,
  topicPath,
} from './store-layout';

type NodeContent = ReturnType<typeof nodeWith>;

export type Registration = Omit<BrokerImage, 'epoch'>;

export function registrationWrite({ id, endpoints, rack }: Registration): StoreOperation {
  const value = {
    host: endpoints[0]?.host ?? '',
    port: endpoints[0]?.port ?? -1,
    endpoints: endpoints.map(({ listenerName, host, port }) => ({ listener: listenerName, host, port })),
    rack,
  };
  return { type: 'create', ephemeral: true, ...nodeWith(brokerPath(id), value) };
}

function topicNode(name: string, topicId: string, partitions: readonly PartitionImage[]): NodeContent {
  const replicasByIndex = Object.fromEntries(partitions.map(({ replicas }, index) => [index, replicas]));
  return nodeWith(topicPath(name), { topic_id: topicId, partitions: replicasByIndex });
}

function stateNode(name: string, index: number, partition: PartitionImage): NodeContent {
  const { leader, leaderEpoch, partitionEpoch, isr } = partition;
  const value = { leader, leader_epoch: leaderEpoch, partition_epoch: partitionEpoch, isr };
  return nodeWith(partitionStatePath(name, index), value);
}

function topicConfigNode(name: string, configs: ConfigEntries): NodeContent {
  return nodeWith(topicConfigPath(name), { config: Object.fromEntries(configs) });
}

function deletionNode({ name, id, pendingBrokers }: TopicDeletion): NodeContent {
  return nodeWith(deletionPath(id), { name, pending_brokers: pendingBrokers });
}

function createPartitions(name: string, firstIndex: number, partitions: readonly PartitionImage[]): StoreOperation[] {
  return partitions.flatMap((partition, offset): StoreOperation[] => [
    createBranch(partitionPath(name, firstIndex + offset)),
    { type: 'create', ...stateNode(name, firstIndex + offset, partition) },
  ]);
}

function deleteTopic(name: string, partitions: readonly PartitionImage[]): StoreOperation[] {
  const paths = partitions.flatMap((_, index) => [partitionStatePath(name, index), partitionPath(name, index)]);
  paths.push(partitionsPath(name), topicPath(name), topicConfigPath(name));
  return paths.map((path) => ({ type: 'delete', path }));
}

function brokerConfigWrites(image: ClusterImage, name: string, configs: ConfigEntries): StoreOperation[] {
  const path = brokerConfigPath(name);
  const exists = image.brokerConfigs.has(name);
  if (configs.length === 0) return exists ? [{ type: 'delete', path }] : [];
  return [{ type: exists ? 'set' : 'create', ...nodeWith(path, { config: Object.fromEntries(configs) }) }];
}

function writesOf(image: ClusterImage, change: ImageChange): StoreOperation[] {
  switch (change.type) {
    // Brokers write their own registrations.
    case 'broker-registered':
    case 'broker-gone':
      return [];
    case 'broker-configs':
      return brokerConfigWrites(image, change.name, change.configs);
    case 'topic-created':
      return [
        { type: 'create', ...topicConfigNode(change.name, change.configs) },
        { type: 'create', ...topicNode(change.name, change.topicId, change.partitions) },
        createBranch(partitionsPath(change.name)),
        ...createPartitions(change.name, 0, change.partitions),
      ];
    case 'topic-configs':
      return [{ type: 'set', ...topicConfigNode(topicOf(image, change.topicId).name, change.configs) }];
    case 'partitions-added': {
      const { name, id, partitions } = topicOf(image, change.topicId);
      return [
        { type: 'set', ...topicNode(name, id, partitions.concat(change.partitions)) },
        ...createPartitions(name, partitions.length, change.partitions),
      ];
    }
    case 'partitions-changed': {
      const { name } = topicOf(image, change.topicId);
      return change.partitions.map(([index, partition]) => ({ type: 'set', ...stateNode(name, index, partition) }));
    }
    case 'topic-deleted': {
      const { name, id, partitions } = topicOf(image, change.topicId);
      const tombstone = deletionNode({ name, id, pendingBrokers: change.pendingBrokers });
      return [...deleteTopic(name, partitions), { type: 'create', ...tombstone }];
    }
    case 'deletion-confirmed': {
      const { topicId, pendingBrokers } = change;
      if (pendingBrokers.length === 0) return [{ type: 'delete', path: deletionPath(topicId) }];
      return [{ type: 'set', ...deletionNode({ ...deletionOf(image, topicId), pendingBrokers }) }];
    }
  }
}

/** What makes the store, which holds `image`, hold the image after the delta. */
export function deltaWrites(image: ClusterImage, delta: ImageDelta): StoreOperation[] {
  return delta.flatMap((change) => writesOf(image, change));
}
