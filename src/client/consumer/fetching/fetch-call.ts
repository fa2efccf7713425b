import { ZERO_UUID } from '../../../base/uuid';
import { fetchApi, type FetchRequestInput, type FetchResponse } from '../../../protocol/apis/fetch';
import type { IsolationLevel, TopicPartition } from '../../api/common';
import { hasCode, mayRetry, throwIfError, type ClientError } from '../../client-error';
import type { BrokerLink } from '../../cluster/broker-link';
import type { Cluster } from '../../cluster/cluster';
import { ISOLATION_CODES } from '../../cluster/list-offsets';
import { nameOf } from '../../partitions';

/** It is also the first that reports a truncation. */
const NEWEST_WITH_NAMES = 12;

export type FetchedPartition = FetchResponse['responses'][number]['partitions'][number];

export interface Wanted extends TopicPartition {
  readonly offset: number;
  /** Of the record before that, or −1. */
  readonly epoch: number;
}

export interface FetchLimits {
  readonly maxWaitMs: number;
  readonly minBytes: number;
  readonly maxBytes: number;
  readonly partitionMaxBytes: number;
  readonly isolationLevel: IsolationLevel;
}

/** Reading changes nothing, so even a broker's unexplained error is worth another try. */
export function mayPass(error: unknown): error is ClientError {
  return mayRetry(error) || hasCode(error, 'UNKNOWN_SERVER_ERROR');
}

/** One try. The broker serves the partitions in the order given. `take` must copy the records that it keeps. */
export async function fetchFrom<Item extends Wanted>(
  cluster: Cluster,
  link: BrokerLink,
  items: readonly Item[],
  { partitionMaxBytes, isolationLevel, ...limits }: FetchLimits,
  take: (item: Item, fetched: FetchedPartition) => void,
): Promise<void> {
  const namesById = new Map<string, string>();
  const topics: { topic: string; topicId: string; items: Item[] }[] = [];
  for (const item of items) {
    const { topic } = item;
    const topicId = cluster.topics.get(topic)?.id ?? ZERO_UUID;
    const last = topics.at(-1);
    if (last?.topic === topic) last.items.push(item);
    else topics.push({ topic, topicId, items: [item] });
    namesById.set(topicId, topic);
  }
  const request = (version: number): FetchRequestInput => ({
    ...limits,
    isolationLevel: ISOLATION_CODES[isolationLevel],
    topics: topics.map(({ items: ofTopic, ...name }) => ({
      ...name,
      partitions: ofTopic.map((item) => ({
        partition: item.partition,
        currentLeaderEpoch: cluster.partitionOf(item)?.leaderEpoch ?? -1,
        fetchOffset: item.offset,
        lastFetchedEpoch: version >= NEWEST_WITH_NAMES ? item.epoch : -1,
        partitionMaxBytes,
      })),
    })),
  });
  const asked = new Map(items.map((item) => [nameOf(item), item]));
  const keep = ({ responses }: FetchResponse): void => {
    for (const { topic: name, topicId, partitions } of responses) {
      const topic = name || (namesById.get(topicId) ?? '');
      for (const fetched of partitions) {
        const item = asked.get(nameOf({ topic, partition: fetched.partitionIndex }));
        if (item !== undefined) take(item, fetched);
      }
    }
  };
  const newest = namesById.has(ZERO_UUID) ? NEWEST_WITH_NAMES : fetchApi.maxVersion;
  const { errorCode } = await link.request(fetchApi, request, { newest, waitMs: limits.maxWaitMs, keep });
  throwIfError(errorCode, `fetch from ${link.name}`);
}
