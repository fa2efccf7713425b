import type { Uuid } from '../base/uuid';
import type { StoreOperation } from '../ports/metadata-store';
import { accessNodeData } from './access-layout';
import type { BrokerImage, ClusterImage, PartitionImage, TopicDeletion } from './cluster-image';
import { deletionOf, topicOf, type ConfigEntries, type ImageChange, type ImageDelta } from './image-delta';
import {
  brokerConfigPath,
  brokerPath,
  createBranch,
  deletionPath,
  groupConfigPath,
  groupNodeName,
  nodeWith,
  partitionPath,
  partitionsPath,
  partitionStatePath,
  topicConfigPath,
  topicPath,
  type ConfigValue,
  type NodePath,
  type PartitionStateValue,
} from './store-layout';

type NodeContent = ReturnType<typeof nodeWith>;

/**
 * Operations that must be written together. A change too large for one write is cut between its steps, so the store
 * must read as a whole cluster after each of them.
 */
export type WriteStep = readonly StoreOperation[];

export type Registration = Omit<BrokerImage, 'epoch' | 'isStopping'> & {
  /** Random for each process, so that it can tell its own node from that of another with its id. */
  readonly incarnationId: string;
};

/** Nodes that a change left behind when it was cut short. They are no part of the cluster. */
export interface Leftovers {
  readonly name: string;
  readonly topicId: Uuid;
  /** With 0, the topic's own nodes are left over too. */
  readonly partitionCount: number;
  readonly surplusPartitions: readonly number[];
}

export function registrationWrite({ id, endpoints, rack, continuityId, incarnationId }: Registration): StoreOperation {
  const value = {
    host: endpoints[0]?.host ?? '',
    port: endpoints[0]?.port ?? -1,
    endpoints: endpoints.map(({ listenerName, host, port }) => ({ listener: listenerName, host, port })),
    rack,
    continuity_id: continuityId,
    incarnation_id: incarnationId,
  };
  return { type: 'create', ephemeral: true, ...nodeWith(brokerPath(id), value) };
}

function topicNode(name: string, topicId: Uuid, partitionCount: number, unfinished?: true): NodeContent {
  return nodeWith(topicPath(name), { topic_id: topicId, partition_count: partitionCount, unfinished });
}

function unlessEmpty(brokerIds: readonly number[]): readonly number[] | undefined {
  return brokerIds.length === 0 ? undefined : brokerIds;
}

function stateNode(name: string, index: number, partition: PartitionImage): NodeContent {
  const value: PartitionStateValue = {
    leader: partition.leader,
    leader_epoch: partition.leaderEpoch,
    partition_epoch: partition.partitionEpoch,
    replicas: partition.replicas,
    isr: partition.isr,
    eligible: unlessEmpty(partition.eligible),
    last_eligible: unlessEmpty(partition.lastEligible),
    offline: unlessEmpty(partition.offline),
    adding: unlessEmpty(partition.adding),
    removing: unlessEmpty(partition.removing),
    last_leader: partition.lastLeader,
    original_replicas: partition.originalReplicas,
    former_replicas: partition.formerReplicas,
  };
  return nodeWith(partitionStatePath(name, index), value);
}

function topicConfigNode(name: string, configs: ConfigEntries): NodeContent {
  return nodeWith(topicConfigPath(name), { config: Object.fromEntries(configs) });
}

function deletionNode({ name, id, pendingBrokers }: TopicDeletion): NodeContent {
  return nodeWith(deletionPath(id), { name, pending_brokers: pendingBrokers });
}

function deleteNodes(...paths: string[]): WriteStep {
  return paths.map((path) => ({ type: 'delete', path }));
}

/** The partitions come into being all at once, with the last step. */
function addPartitions(name: string, id: Uuid, firstIndex: number, added: readonly PartitionImage[]): WriteStep[] {
  const creations = added.map((partition, offset): WriteStep => [
    createBranch(partitionPath(name, firstIndex + offset)),
    { type: 'create', ...stateNode(name, firstIndex + offset, partition) },
  ]);
  return [...creations, [{ type: 'set', ...topicNode(name, id, firstIndex + added.length) }]];
}

export function tidyingSteps({ name, topicId, partitionCount, surplusPartitions }: Leftovers): WriteStep[] {
  return [
    ...surplusPartitions.map((index) => deleteNodes(partitionStatePath(name, index), partitionPath(name, index))),
    partitionCount === 0
      ? deleteNodes(partitionsPath(name), topicPath(name), topicConfigPath(name))
      : [{ type: 'set', ...topicNode(name, topicId, partitionCount) }],
  ];
}

/** For a node that exists only while it holds a setting. */
function configSteps(path: NodePath<ConfigValue>, exists: boolean, configs: ConfigEntries): WriteStep[] {
  if (configs.length === 0) return exists ? [deleteNodes(path)] : [];
  return [[{ type: exists ? 'set' : 'create', ...nodeWith(path, { config: Object.fromEntries(configs) }) }]];
}

function stepsOf(image: ClusterImage, change: ImageChange): WriteStep[] {
  switch (change.type) {
    case 'access': {
      const { removedPath, added } = change;
      const removal = removedPath === undefined ? [] : deleteNodes(removedPath);
      return [added ? [...removal, { type: 'create', path: added.path, data: accessNodeData(added.entry) }] : removal];
    }
    // Brokers write their own registrations.
    case 'broker-registered':
    case 'broker-gone':
      return [];
    case 'broker-configs':
      return configSteps(brokerConfigPath(change.name), image.brokerConfigs.has(change.name), change.configs);
    case 'group-configs': {
      const path = groupConfigPath(groupNodeName(change.groupId));
      return configSteps(path, image.groupConfigs.has(change.groupId), change.configs);
    }
    case 'topic-created': {
      const { name, topicId } = change;
      const frame: WriteStep = [
        { type: 'create', ...topicConfigNode(name, change.configs) },
        { type: 'create', ...topicNode(name, topicId, 0, true) },
        createBranch(partitionsPath(name)),
      ];
      return [frame, ...addPartitions(name, topicId, 0, change.partitions)];
    }
    case 'topic-configs':
      return [[{ type: 'set', ...topicConfigNode(topicOf(image, change.topicId).name, change.configs) }]];
    case 'partitions-added': {
      const { name, id, partitions } = topicOf(image, change.topicId);
      return [
        [{ type: 'set', ...topicNode(name, id, partitions.length, true) }],
        ...addPartitions(name, id, partitions.length, change.partitions),
      ];
    }
    case 'partitions-changed': {
      const { name } = topicOf(image, change.topicId);
      return change.partitions.map(([index, partition]) => [{ type: 'set', ...stateNode(name, index, partition) }]);
    }
    case 'topic-deleted': {
      const { name, id, partitions } = topicOf(image, change.topicId);
      const deletion: WriteStep = [
        { type: 'set', ...topicNode(name, id, 0, true) },
        { type: 'create', ...deletionNode({ name, id, pendingBrokers: change.pendingBrokers }) },
      ];
      const surplusPartitions = [...partitions.keys()];
      return [deletion, ...tidyingSteps({ name, topicId: id, partitionCount: 0, surplusPartitions })];
    }
    case 'deletion-confirmed': {
      const { topicId, pendingBrokers } = change;
      if (pendingBrokers.length === 0) return [deleteNodes(deletionPath(topicId))];
      return [[{ type: 'set', ...deletionNode({ ...deletionOf(image, topicId), pendingBrokers }) }]];
    }
  }
}

/** What makes the store, which holds `image`, hold the image after the delta. */
export function deltaSteps(image: ClusterImage, delta: ImageDelta): WriteStep[] {
  return delta.flatMap((change) => stepsOf(image, change));
}
