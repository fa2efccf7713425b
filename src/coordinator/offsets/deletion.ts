import { ErrorCode } from '../../protocol/error-codes';
import { CONSUMER_PROTOCOL_TYPE, subscriptionsOf } from '../classic-group/subscriptions';
import { type GroupOutcome, type GroupRecord, groupTombstone, offsetTombstone } from '../group-record';
import type { OffsetContext } from './offset-context';
import type { TopicPartition } from './offset-table';

/** Replies with an error code for each partition, in order. */
export function deleteOffsets(
  { groups, offsets }: OffsetContext,
  groupId: string,
  partitions: readonly TopicPartition[],
): GroupOutcome<ErrorCode[]> {
  const group = groups.get(groupId);
  if (group === undefined) return { reply: ErrorCode.GROUP_ID_NOT_FOUND };
  if (group.state !== 'Empty' && group.protocolType !== CONSUMER_PROTOCOL_TYPE) {
    return { reply: ErrorCode.NON_EMPTY_GROUP };
  }
  const isSubscribed = subscriptionsOf(group);
  // Keyed by what they delete, so that naming a partition many times writes one.
  const tombstones = new Map<string, GroupRecord>();
  const reply = partitions.map((doomed) => {
    if (isSubscribed(doomed.topic)) return ErrorCode.GROUP_SUBSCRIBED_TO_TOPIC;
    if (offsets.get(groupId, doomed) !== undefined || offsets.hasPending(groupId, doomed)) {
      tombstones.set(`${doomed.partition} ${doomed.topic}`, offsetTombstone(groupId, doomed.topic, doomed.partition));
    }
    return ErrorCode.NONE;
  });
  return { write: { records: [...tombstones.values()], isDivisible: true }, reply };
}

/** The group goes last, so that a deletion that is cut short leaves no offset without its group. */
export function deleteGroup({ groups, offsets }: OffsetContext, groupId: string): GroupOutcome<ErrorCode> {
  const group = groups.get(groupId);
  if (group === undefined) return { reply: ErrorCode.GROUP_ID_NOT_FOUND };
  if (group.state !== 'Empty') return { reply: ErrorCode.NON_EMPTY_GROUP };
  const records = offsets
    .partitionsOf(groupId)
    .map(({ topic, partition }) => offsetTombstone(groupId, topic, partition));
  records.push(groupTombstone(groupId));
  return { write: { records, isDivisible: true }, reply: ErrorCode.NONE };
}
