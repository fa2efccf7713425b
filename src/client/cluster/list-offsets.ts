import { listOffsetsApi } from '../../protocol/apis/list-offsets';
import type { IsolationLevel, TopicPartition, WaitOptions } from '../api/common';
import { byTopic } from '../partitions';
import { askLeaders, type LeaderAnswer } from './ask-leaders';
import type { BrokerLink } from './broker-link';
import type { Cluster } from './cluster';

export const ISOLATION_CODES: Readonly<Record<IsolationLevel, number>> = { read_uncommitted: 0, read_committed: 1 };

interface OffsetQuery extends TopicPartition {
  readonly timestamp: number;
}

/** The offset is −1 if no record is that late. */
interface ListedOffset extends LeaderAnswer, OffsetQuery {
  readonly offset: number;
  readonly leaderEpoch: number;
}

/** One try, at one leader. */
export async function listOffsetsAt(
  cluster: Cluster,
  link: BrokerLink,
  queries: readonly OffsetQuery[],
  isolation: IsolationLevel,
): Promise<ListedOffset[]> {
  const reply = await link.request(listOffsetsApi, {
    replicaId: -1,
    isolationLevel: ISOLATION_CODES[isolation],
    timeoutMs: cluster.settings.requestTimeoutMs,
    topics: byTopic(queries, (query) => ({
      partitionIndex: query.partition,
      currentLeaderEpoch: cluster.partitionOf(query)?.leaderEpoch ?? -1,
      timestamp: query.timestamp,
    })),
  });
  return reply.topics.flatMap(({ name, partitions }) =>
    partitions.map(({ partitionIndex, ...answer }) => ({ topic: name, partition: partitionIndex, ...answer })),
  );
}

export function listOffsets(
  cluster: Cluster,
  queries: readonly OffsetQuery[],
  isolation: IsolationLevel,
  wait: WaitOptions,
): Promise<ListedOffset[]> {
  return askLeaders(cluster, queries, wait, {
    doing: 'look up offsets',
    ask: (link, led) => listOffsetsAt(cluster, link, led, isolation),
  });
}
