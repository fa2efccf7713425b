import type { MetadataSession } from '../ports/metadata-store';
import type { BrokerImage, ClusterImage, ConfigOverrides, TopicDeletion, TopicImage } from './cluster-image';
import {
  ALL_BROKERS_NODE_NAME,
  BROKER_CONFIGS,
  brokerConfigPath,
  brokerPath,
  BROKERS,
  CLUSTER_ID,
  CONTROLLER,
  CONTROLLER_EPOCH,
  deletionPath,
  DELETIONS,
  partitionStatePath,
  readIfPresent,
  readNode,
  topicConfigPath,
  topicPath,
  TOPICS,
} from './store-layout';

const NO_CONTROLLER = -1;

export async function readLiveBrokers(session: MetadataSession): Promise<Map<number, BrokerImage>> {
  const brokers = new Map<number, BrokerImage>();
  for (const id of (await session.children(BROKERS)).map(Number).sort((left, right) => left - right)) {
    const found = await readIfPresent(session, brokerPath(id));
    if (found === undefined) continue;
    const endpoints = found.value.endpoints.map(({ listener, host, port }) => ({ listenerName: listener, host, port }));
    brokers.set(id, { id, epoch: found.node.createdSequence, endpoints, rack: found.value.rack });
  }
  return brokers;
}

/** What comes and goes with sessions, whether or not a controller writes. */
export async function readPresence(session: MetadataSession): Promise<Pick<ClusterImage, 'controllerId' | 'brokers'>> {
  return {
    controllerId: (await readIfPresent(session, CONTROLLER))?.value.brokerid ?? NO_CONTROLLER,
    brokers: await readLiveBrokers(session),
  };
}

async function readTopic(session: MetadataSession, name: string): Promise<TopicImage> {
  const { value: topic } = await readNode(session, topicPath(name));
  const { value: configs } = await readNode(session, topicConfigPath(name));
  const partitions = await Promise.all(
    Object.values(topic.partitions).map(async (replicas, index) => {
      const { value: state } = await readNode(session, partitionStatePath(name, index));
      const { isr, leader, leader_epoch: leaderEpoch, partition_epoch: partitionEpoch } = state;
      return { replicas, isr, leader, leaderEpoch, partitionEpoch };
    }),
  );
  return { name, id: topic.topic_id, partitions, configs: new Map(Object.entries(configs.config)) };
}

/** The whole cluster as stored. It is consistent only while no controller writes. */
export async function readImage(session: MetadataSession): Promise<ClusterImage> {
  const clusterId = (await readNode(session, CLUSTER_ID)).value.id;
  const topics: TopicImage[] = [];
  for (const name of await session.children(TOPICS)) topics.push(await readTopic(session, name));

  const deletions = new Map<string, TopicDeletion>();
  for (const id of await session.children(DELETIONS)) {
    const { value } = await readNode(session, deletionPath(id));
    deletions.set(id, { name: value.name, id, pendingBrokers: value.pending_brokers });
  }
  const brokerConfigs = new Map<string, ConfigOverrides>();
  for (const nodeName of await session.children(BROKER_CONFIGS)) {
    const name = nodeName === ALL_BROKERS_NODE_NAME ? '' : nodeName;
    const { value } = await readNode(session, brokerConfigPath(name));
    brokerConfigs.set(name, new Map(Object.entries(value.config)));
  }
  return {
    clusterId,
    ...(await readPresence(session)),
    topics: new Map(topics.map((topic) => [topic.name, topic])),
    topicsById: new Map(topics.map((topic) => [topic.id, topic])),
    deletions,
    brokerConfigs,
  };
}

export interface StoredImage {
  readonly image: ClusterImage;
  /** The image holds for as long as the controller epoch is this. Undefined if a controller could be writing. */
  readonly quietEpoch: number | undefined;
}

/** The order matters: whoever takes the seat after it was seen empty raises the epoch before any other write. */
export async function readStoredImage(session: MetadataSession): Promise<StoredImage> {
  const { epoch } = (await readNode(session, CONTROLLER_EPOCH)).value;
  const isSeatEmpty = (await session.read(CONTROLLER)) === undefined;
  return { image: await readImage(session), quietEpoch: isSeatEmpty ? epoch : undefined };
}
