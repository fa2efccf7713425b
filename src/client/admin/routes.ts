import { findCoordinatorApi } from '../../protocol/apis/find-coordinator';
import { metadataApi, type MetadataResponse } from '../../protocol/apis/metadata';
import { ErrorCode } from '../../protocol/error-codes';
import type { TopicPartition } from '../api/common';
import { ClientError } from '../client-error';
import type { BrokerLink } from '../cluster/broker-link';
import { KEY_TYPES, type CoordinatorKind } from '../cluster/coordinator-link';
import type { Lane } from '../cluster/links';
import { nameOf } from '../partitions';
import type { Call } from './call';
import type { Refusal, Route } from './errand';

const NO_LIVE_BROKER = { errorCode: ErrorCode.BROKER_NOT_AVAILABLE, errorMessage: 'No live broker has that id.' };

export type TopicMetadata = MetadataResponse['topics'][number];

/** Null asks for every topic. None is created by asking. */
export function metadataAt(link: BrokerLink, topics: Iterable<string> | null): Promise<MetadataResponse> {
  const names = topics && Array.from(new Set(topics), (name) => ({ name }));
  return link.request(metadataApi, { topics: names, allowAutoTopicCreation: false });
}

export function topicsByName({ topics }: MetadataResponse): Map<string, TopicMetadata> {
  return new Map(topics.map((topic) => [topic.name ?? '', topic]));
}

/** One try. An admin keeps no metadata: its calls are rare, and each should see what the last one changed. */
async function lookUp(
  { cluster: { links } }: Call,
  topics: readonly string[] = [],
): Promise<{ link: BrokerLink; metadata: MetadataResponse }> {
  const found = await links.askAny(async (link) => {
    const metadata = await metadataAt(link, topics);
    if (metadata.errorCode === ErrorCode.NONE && metadata.brokers.length > 0) return { link, metadata };
    const message = `The broker at ${link.name} knows of no cluster yet.`;
    throw new ClientError('NETWORK_EXCEPTION', message, { retriable: true });
  });
  links.update(new Map(found.metadata.brokers.map(({ nodeId, host, port }) => [nodeId, { host, port }])));
  return found;
}

/** To one that has just answered. */
export const toAnyBroker: Route<unknown> = async (call) => {
  const { link } = await lookUp(call);
  return () => link;
};

/** A change can wait long at the broker, so it takes the lane that questions don't. */
export const toController: Route<unknown> = async (call) => {
  const { link, metadata } = await lookUp(call);
  return () => call.cluster.links.to(metadata.controllerId, 'data') ?? link;
};

/** An item with no broker of its own goes to any. */
export function toBrokers<Item>(idOf: (item: Item) => number | undefined): Route<Item> {
  return async (call) => {
    const { link } = await lookUp(call);
    return (item) => {
      const id = idOf(item);
      return id === undefined ? link : (call.cluster.links.to(id, 'control') ?? NO_LIVE_BROKER);
    };
  };
}

export function toLeaders(lane: Lane = 'control'): Route<TopicPartition> {
  return async (call, items) => {
    const names = items.map(({ topic }) => topic);
    const topics = topicsByName((await lookUp(call, names)).metadata);
    const leaders = new Map<string, number>();
    for (const [topic, { partitions }] of topics) {
      for (const each of partitions) leaders.set(nameOf({ topic, partition: each.partitionIndex }), each.leaderId);
    }
    return (item) => {
      const leaderId = leaders.get(nameOf(item));
      if (leaderId === undefined) {
        return { errorCode: topics.get(item.topic)?.errorCode || ErrorCode.UNKNOWN_TOPIC_OR_PARTITION };
      }
      return call.cluster.links.to(leaderId, lane) ?? { errorCode: ErrorCode.LEADER_NOT_AVAILABLE };
    };
  };
}

/** A leader that doesn't know its partition is behind the metadata, or ahead of it. The next try tells which. */
export function leaderCode(errorCode: number): number {
  return errorCode === ErrorCode.UNKNOWN_TOPIC_OR_PARTITION ? ErrorCode.NOT_LEADER_OR_FOLLOWER : errorCode;
}

export function toCoordinators(kind: CoordinatorKind): Route<string> {
  return async (call, keys) => {
    const { link } = await lookUp(call);
    const reply = await link.request(findCoordinatorApi, { keyType: KEY_TYPES[kind], coordinatorKeys: keys });
    const found = new Map(reply.coordinators.map((coordinator) => [coordinator.key, coordinator]));
    return (key): BrokerLink | Refusal => {
      const coordinator = found.get(key);
      if (coordinator !== undefined && coordinator.errorCode !== ErrorCode.NONE) return coordinator;
      const coordinatorLink = coordinator && call.cluster.links.to(coordinator.nodeId, 'control');
      return coordinatorLink ?? { errorCode: ErrorCode.COORDINATOR_NOT_AVAILABLE };
    };
  };
}

/** For items that all belong to one group. */
export function toGroup(groupId: string): Route<unknown> {
  return async (call) => {
    const placeOf = await toCoordinators('group')(call, [groupId]);
    return () => placeOf(groupId);
  };
}

export function brokerIdAt({ cluster }: Call, { address }: BrokerLink): number {
  const brokers = [...cluster.links.brokers];
  return brokers.find(([, { host, port }]) => host === address.host && port === address.port)?.[0] ?? -1;
}
