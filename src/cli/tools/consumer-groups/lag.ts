import { messageOf } from '../../../base/millrace-error';
import { outcomesOf, successesOf } from '../../../client/admin/outcomes';
import type { Admin } from '../../../client/api/admin';
import type { GroupDescription, PartitionLag } from '../../../client/api/admin-groups';
import type { TopicPartition } from '../../../client/api/common';
import { missingFrom, nameOf } from '../../../client/partitions';
import { reportFailures, reportingFailures } from '../../shell/failures';
import type { Terminal } from '../../shell/terminal';
import { mapGroups } from './chosen-groups';

export interface OffsetRow extends Omit<PartitionLag, 'endOffset'> {
  /** Of the committed offset. */
  readonly leaderEpoch: number | null;
  readonly endOffset: number | null;
}

export interface GroupWithOffsets extends GroupDescription {
  readonly offsets: readonly OffsetRow[];
}

/**
 * Unlike the admin's `listGroupLag`, it asks for each end once for all groups, and doesn't wait for a missing leader.
 * The ends are read after the commits, so that a busy group's lag isn't understated.
 */
export async function withOffsets(
  admin: Admin,
  terminal: Terminal,
  groups: readonly GroupDescription[],
): Promise<GroupWithOffsets[]> {
  const read = await mapGroups(groups, (group) =>
    committedRows(admin, group).then(
      (offsets) => [{ ...group, offsets }],
      (error: unknown) => {
        terminal.fail(messageOf(error));
        return [];
      },
    ),
  );
  const ends = await endOffsets(
    admin,
    terminal,
    read.flat().flatMap(({ offsets }) => offsets),
  );
  const withLag = (row: OffsetRow): OffsetRow => {
    const endOffset = ends.get(nameOf(row)) ?? null;
    const lag = endOffset === null || row.committedOffset === null ? null : endOffset - row.committedOffset;
    return { ...row, endOffset, lag };
  };
  return read.flat().map((group) => ({ ...group, offsets: group.offsets.map(withLag) }));
}

/** In the order of Kafka's table: the member with the most partitions first, and those without an owner last. */
async function committedRows(admin: Admin, { groupId, members }: GroupDescription): Promise<OffsetRow[]> {
  const offsets = await admin.listGroupOffsets(groupId);
  const committed = new Map(offsets.map((each) => [nameOf(each), each]));
  const rowOf = ({ topic, partition }: TopicPartition, owner: OffsetRow['owner']): OffsetRow => {
    const { offset = null, leaderEpoch = null } = committed.get(nameOf({ topic, partition })) ?? {};
    return { topic, partition, leaderEpoch, committedOffset: offset, endOffset: null, lag: null, owner };
  };
  const owned = [...members]
    .sort((left, right) => right.assignment.length - left.assignment.length)
    .flatMap(({ memberId, instanceId, clientId, clientHost, assignment }) =>
      assignment.map((each) => rowOf(each, { memberId, instanceId, clientId, clientHost })),
    );
  return [...owned, ...missingFrom(owned, offsets).map((each) => rowOf(each, null))];
}

async function endOffsets(
  admin: Admin,
  terminal: Terminal,
  partitions: readonly TopicPartition[],
): Promise<Map<string, number | null>> {
  const wanted = new Set(partitions.map(nameOf));
  const outcomes = await outcomesOf(admin.describeTopics([...new Set(partitions.map(({ topic }) => topic))]));
  // A member keeps the partitions of a deleted topic until the next rebalance.
  reportFailures(
    terminal,
    outcomes.filter((each) => !each.ok && each.error.code !== 'UNKNOWN_TOPIC_OR_PARTITION'),
  );
  const led = successesOf(outcomes)
    .flatMap((topic) => topic.partitions)
    .filter((each) => each.leader !== null && wanted.has(nameOf(each)));
  const ends = await reportingFailures(terminal, admin.listOffsets(led, 'latest'));
  return new Map(ends.map((each) => [nameOf(each), each.offset]));
}
