import { ZERO_UUID, type Uuid } from '../../base/uuid';
import type { MetadataResponse } from '../../protocol/apis/metadata';
import { ErrorCode } from '../../protocol/error-codes';

export const NO_LEADER = -1;

export interface PartitionView {
  readonly leaderId: number;
  readonly leaderEpoch: number;
}

/** A topic as the last metadata showed it. */
export interface TopicView {
  readonly name: string;
  /** All zeros from a broker before Kafka 2.8. */
  readonly id: Uuid;
  /** With an error there are no partitions. */
  readonly errorCode: number;
  readonly partitions: readonly PartitionView[];
  /** The partitions that have a leader. */
  readonly available: readonly number[];
}

const LEADERLESS: PartitionView = { leaderId: NO_LEADER, leaderEpoch: -1 };

/** The broker that answered may be behind the one that answered before, so nothing of one topic id goes backwards. */
export function topicViewOf(
  name: string,
  topic: MetadataResponse['topics'][number],
  before: TopicView | undefined,
): TopicView {
  const { topicId: id, errorCode } = topic;
  if (errorCode !== ErrorCode.NONE) return { name, id, errorCode, partitions: [], available: [] };
  const known = id !== ZERO_UUID && before?.id === id ? before.partitions : [];
  const told = new Map(topic.partitions.map((partition) => [partition.partitionIndex, partition]));
  const partitions = Array.from({ length: Math.max(told.size, known.length) }, (_, index): PartitionView => {
    const { leaderId, leaderEpoch } = told.get(index) ?? LEADERLESS;
    const old = known[index];
    return old !== undefined && old.leaderEpoch > leaderEpoch ? old : { leaderId, leaderEpoch };
  });
  const available = partitions.flatMap(({ leaderId }, index) => (leaderId === NO_LEADER ? [] : index));
  return { name, id, errorCode, partitions, available };
}
