import { CONSUMER_PROTOCOL_TYPE } from '../../protocol/consumer-protocol';
import { ErrorCode } from '../../protocol/error-codes';
import { ClassicGroup } from '../classic-group/classic-group';
import { type GroupOutcome, type GroupRecord, offsetTombstone } from '../group-record';
import { findGroup, readTopicsOf, tombstonesOf } from './any-group';
import type { OffsetContext } from './offset-context';
import type { TopicPartition } from './offset-table';

/** Replies with an error code for each partition, in order. */
export function deleteOffsets(
  context: OffsetContext,
  groupId: string,
  partitions: readonly TopicPartition[],
): GroupOutcome<ErrorCode[]> {
  const { offsets } = context;
  const group = findGroup(context, groupId);
  if (group === undefined) return { reply: ErrorCode.GROUP_ID_NOT_FOUND };
  if (group instanceof ClassicGroup && group.state !== 'Empty' && group.protocolType !== CONSUMER_PROTOCOL_TYPE) {
    return { reply: ErrorCode.NON_EMPTY_GROUP };
  }
  const isSubscribed = readTopicsOf(group);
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
export function deleteGroup(context: OffsetContext, groupId: string): GroupOutcome<ErrorCode> {
  const group = findGroup(context, groupId);
  if (group === undefined) return { reply: ErrorCode.GROUP_ID_NOT_FOUND };
  if (group.state !== 'Empty') return { reply: ErrorCode.NON_EMPTY_GROUP };
  const records = context.offsets
    .partitionsOf(groupId)
    .map(({ topic, partition }) => offsetTombstone(groupId, topic, partition));
  records.push(...tombstonesOf(group));
  return { write: { records, isDivisible: true }, reply: ErrorCode.NONE };
}
