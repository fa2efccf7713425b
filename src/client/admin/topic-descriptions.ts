import { describeTopicPartitionsApi } from '../../protocol/apis/describe-topic-partitions';
import { ErrorCode } from '../../protocol/error-codes';
import type { ResponseOf } from '../../protocol/schema/api';
import type { PartitionDescription, TopicDescription, TopicListing } from '../api/admin-topics';
import { checkTopic } from '../arguments';
import { hasCode } from '../client-error';
import type { BrokerLink } from '../cluster/broker-link';
import { comparePartitions } from '../partitions';
import { checkFlag, checkItems } from './admin-arguments';
import type { Call } from './call';
import { askOne, runErrand, type Reply } from './errand';
import { valuesOf } from './outcomes';
import { metadataAt, toAnyBroker, topicsByName, type TopicMetadata } from './routes';
import { orNull } from './selection';

interface Told extends Omit<TopicMetadata, 'partitions'> {
  readonly partitions: readonly (TopicMetadata['partitions'][number] & {
    eligibleLeaderReplicas?: number[] | null;
    lastKnownElr?: number[] | null;
  })[];
}

export function checkTopics(caller: string, topics: readonly string[]): { topic: string }[] {
  const check = (topic: string): { topic: string } => ({ topic: checkTopic(caller, topic) });
  return checkItems(caller, 'topics', topics, check, ({ topic }) => topic);
}

/** Those that exist, of these or of all. */
export async function existingTopics(call: Call, names: readonly string[] | null): Promise<Map<string, TopicMetadata>> {
  if (names?.length === 0) return new Map();
  return askOne(call, { doing: 'look up the topics', route: toAnyBroker }, async (link) => {
    const topics = [...topicsByName(await metadataAt(link, names))];
    const value = new Map(topics.filter(([, { errorCode }]) => errorCode === ErrorCode.NONE));
    return { errorCode: ErrorCode.NONE, value };
  });
}

export async function listTopics(call: Call, includeInternal: boolean | undefined): Promise<TopicListing[]> {
  const wantsAll = checkFlag(call.name, 'includeInternal', includeInternal);
  return [...(await existingTopics(call, null))]
    .filter(([, { isInternal }]) => wantsAll || !isInternal)
    .sort(([left], [right]) => (left < right ? -1 : 1))
    .map(([topic, told]) => listingOf(topic, told));
}

export async function describeTopics(call: Call, topics: readonly string[]): Promise<TopicDescription[]> {
  const outcomes = await runErrand(call, checkTopics(call.name, topics), {
    doing: 'describe topic',
    nameOf: ({ topic }) => topic,
    route: toAnyBroker,
    async ask(link, asked) {
      const names = asked.map(({ topic }) => topic);
      const told = await readPages(link, names).catch(async (error: unknown) => {
        if (hasCode(error, 'UNSUPPORTED_VERSION')) return topicsByName(await metadataAt(link, names));
        throw error;
      });
      return Array.from<[string, Told], Reply<TopicDescription>>(told, ([name, topic]) => ({
        name,
        errorCode: topic.errorCode,
        value: { ...listingOf(name, topic), partitions: partitionsOf(name, topic) },
      }));
    },
  });
  return valuesOf(outcomes);
}

/** A page may end in the middle of a topic. */
async function readPages(link: BrokerLink, names: readonly string[]): Promise<Map<string, Told>> {
  const told = new Map<string, Told>();
  const topics = names.map((name) => ({ name }));
  let cursor: { topicName: string; partitionIndex: number } | null = null;
  do {
    const page: ResponseOf<typeof describeTopicPartitionsApi> = await link.request(describeTopicPartitionsApi, {
      topics,
      cursor,
    });
    for (const topic of page.topics) {
      const before = told.get(topic.name ?? '')?.partitions ?? [];
      told.set(topic.name ?? '', { ...topic, partitions: [...before, ...topic.partitions] });
    }
    cursor = page.nextCursor;
  } while (cursor !== null);
  return told;
}

function listingOf(topic: string, { topicId, isInternal, partitions }: Told): TopicListing {
  return { topic, topicId, isInternal, partitionCount: partitions.length };
}

function partitionsOf(topic: string, { partitions }: Told): PartitionDescription[] {
  return partitions
    .map((each) => ({
      topic,
      partition: each.partitionIndex,
      leader: orNull(each.leaderId),
      leaderEpoch: each.leaderEpoch,
      replicas: each.replicaNodes,
      isr: each.isrNodes,
      elr: each.eligibleLeaderReplicas ?? [],
      lastKnownElr: each.lastKnownElr ?? [],
      offlineReplicas: each.offlineReplicas,
    }))
    .sort(comparePartitions);
}
