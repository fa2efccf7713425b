import { groupBy } from '../../base/group-by';
import { required } from '../../base/assert';
import { ErrorCode } from '../../protocol/error-codes';
import type { TopicPartition, WaitOptions } from '../api/common';
import { brokerError, ClientError, mayRetry } from '../client-error';
import { nameOf } from '../partitions';
import type { BrokerLink } from './broker-link';
import type { Cluster } from './cluster';
import type { Lane } from './links';
import { NO_LEADER } from './topic-view';

export interface LeaderAnswer extends TopicPartition {
  readonly errorCode: number;
}

interface LeaderQuestion<Item, Answer> {
  /** Completes "Couldn't …". */
  readonly doing: string;
  /** 'control' by default. */
  readonly lane?: Lane;
  /** One try, with the items that this broker leads. */
  readonly ask: (link: BrokerLink, items: readonly Item[]) => Promise<Iterable<Answer>>;
}

/** Why a partition has no leader to ask. */
export function leaderlessError(cluster: Cluster, { topic, partition }: TopicPartition, doing: string): ClientError {
  const view = cluster.topics.get(topic);
  if (cluster.failure !== undefined) return cluster.failure;
  const ifKnown = view?.partitions[partition] ? ErrorCode.LEADER_NOT_AVAILABLE : ErrorCode.UNKNOWN_TOPIC_OR_PARTITION;
  return brokerError(view?.errorCode || ifKnown, `${doing} (${nameOf({ topic, partition })})`, { topic, partition });
}

/** Asks each partition's leader, and again those that fail for a passing reason. The answers are in the items' order. */
export async function askLeaders<Item extends TopicPartition, Answer extends LeaderAnswer>(
  cluster: Cluster,
  items: readonly Item[],
  wait: WaitOptions,
  { doing, lane = 'control', ask }: LeaderQuestion<Item, Answer>,
): Promise<Answer[]> {
  const leaderOf = (item: Item): number => cluster.partitionOf(item)?.leaderId ?? NO_LEADER;
  const unanswered = new Map(items.map((item) => [nameOf(item), item]));
  if (unanswered.size < items.length) {
    throw new ClientError('INVALID_ARGUMENT', `Couldn't ${doing}: a partition is listed twice.`);
  }
  const answers = new Map<string, Answer>();

  const askOne = async (leaderId: number, led: readonly Item[]): Promise<ClientError[]> => {
    const link = cluster.links.to(leaderId, lane);
    if (link === undefined) return [leaderlessError(cluster, required(led[0], 'a partition'), doing)];
    const errors: ClientError[] = [];
    for (const answer of await ask(link, led)) {
      const { topic, partition, errorCode } = answer;
      const name = nameOf(answer);
      if (errorCode !== ErrorCode.NONE) errors.push(brokerError(errorCode, `${doing} (${name})`, { topic, partition }));
      else if (unanswered.delete(name)) answers.set(name, answer);
    }
    return errors;
  };

  let isStale = items.some((item) => leaderOf(item) === NO_LEADER);
  const stopWatching = cluster.watch(items.map(({ topic }) => topic));
  try {
    await cluster.waits.retry(doing, wait, async () => {
      if (isStale) await cluster.refresh();
      isStale = true;
      const tries = Array.from(groupBy(unanswered.values(), leaderOf), ([leaderId, led]) => askOne(leaderId, led));
      const errors = (await Promise.all(tries.map((each) => each.catch((error: unknown) => [error as Error])))).flat();
      if (unanswered.size === 0) return;
      throw errors.find((error) => !mayRetry(error)) ?? errors[0] ?? brokerError(ErrorCode.UNKNOWN_SERVER_ERROR, doing);
    });
  } finally {
    stopWatching();
  }
  return items.map((item) => required(answers.get(nameOf(item)), 'an answer'));
}

/** Every partition of these topics, as of now. */
export async function partitionsOf(
  cluster: Cluster,
  topics: readonly string[],
  wait: WaitOptions,
): Promise<TopicPartition[]> {
  const doing = 'find the partitions';
  const stopWatching = cluster.watch(topics);
  try {
    return await cluster.waits.retry(doing, wait, async () => {
      await cluster.refresh();
      if (cluster.failure !== undefined) throw cluster.failure;
      return [...new Set(topics)].flatMap((topic) => {
        const { errorCode = ErrorCode.UNKNOWN_TOPIC_OR_PARTITION, partitions = [] } = cluster.topics.get(topic) ?? {};
        if (errorCode !== ErrorCode.NONE) throw brokerError(errorCode, `${doing} of ${topic}`, { topic });
        return partitions.map((_, partition) => ({ topic, partition }));
      });
    });
  } finally {
    stopWatching();
  }
}
