import { offsetCommitApi } from '../../protocol/apis/offset-commit';
import { offsetDeleteApi } from '../../protocol/apis/offset-delete';
import { offsetFetchApi } from '../../protocol/apis/offset-fetch';
import { ErrorCode } from '../../protocol/error-codes';
import type { Outcome } from '../api/admin';
import type { GroupOffset } from '../api/admin-groups';
import type { PartitionSelection } from '../api/admin-topics';
import type { PartitionOffset, TopicPartition } from '../api/common';
import { checkOffset, offsetsOnWire } from '../cluster/group-offsets';
import { byTopic, comparePartitions, nameOf } from '../partitions';
import { checkFlag, checkId, checkItems } from './admin-arguments';
import type { Call } from './call';
import { askOne, runErrand } from './errand';
import { continueWith, valuesOf } from './outcomes';
import { toCoordinators, toGroup } from './routes';
import { partitionReply, refusedAll, select } from './selection';

/** Later versions name topics by id. */
const BY_NAME = { newest: 9 };

export async function listGroupOffsets(call: Call, groupId: string, isStable?: boolean): Promise<GroupOffset[]> {
  const key = checkId(call.name, 'groupId', groupId);
  const requireStable = checkFlag(call.name, 'requireStable', isStable);
  return askOne(call, { doing: 'read the offsets of group', route: toCoordinators('group'), key }, async (link) => {
    const reply = await link.request(offsetFetchApi, { requireStable, groups: [{ groupId, topics: null }] }, BY_NAME);
    const { errorCode, topics } = reply.groups[0] ?? reply;
    const found = topics.flatMap(({ name, partitions }) => partitions.map((each) => ({ topic: name, ...each })));
    const offsets = found
      .filter(({ committedOffset }) => committedOffset >= 0n)
      .map(({ topic, partitionIndex, committedOffset, committedLeaderEpoch, metadata }) => ({
        topic,
        partition: partitionIndex,
        offset: Number(committedOffset),
        leaderEpoch: committedLeaderEpoch < 0 ? undefined : committedLeaderEpoch,
        metadata: metadata ?? '',
      }));
    const failed = found.find((each) => each.errorCode !== ErrorCode.NONE);
    return { errorCode: errorCode || (failed?.errorCode ?? ErrorCode.NONE), value: offsets.sort(comparePartitions) };
  });
}

export async function alterGroupOffsets(
  call: Call,
  groupId: string,
  given: readonly PartitionOffset[],
): Promise<PartitionOffset[]> {
  checkId(call.name, 'groupId', groupId);
  const offsets = checkItems(call.name, 'offsets', given, (each) => checkOffset(call.name, each), nameOf);
  return valuesOf(await commitOffsets(call, groupId, offsets)).map(({ topic, partition, offset }) => ({
    topic,
    partition,
    offset,
  }));
}

/** Each value is the offset that was given. */
export function commitOffsets<Offset extends PartitionOffset>(
  call: Call,
  groupId: string,
  offsets: readonly Offset[],
): Promise<Outcome<Offset>[]> {
  return runErrand<Offset, Offset>(call, offsets, {
    doing: `set the offset of group ${groupId} in`,
    nameOf,
    route: toGroup(groupId),
    async ask(link, asked) {
      const reply = await link.request(
        offsetCommitApi,
        { groupId, memberId: '', topics: offsetsOnWire(asked) },
        BY_NAME,
      );
      const codes = new Map<string, number>();
      for (const { name: topic, partitions } of reply.topics) {
        for (const each of partitions) codes.set(nameOf({ topic, partition: each.partitionIndex }), each.errorCode);
      }
      return asked.map((value) => {
        const code = codes.get(nameOf(value)) ?? ErrorCode.UNKNOWN_SERVER_ERROR;
        // A group with members refuses an outsider as an unknown one, which would tell the caller nothing.
        const errorCode = code === ErrorCode.UNKNOWN_MEMBER_ID ? ErrorCode.NON_EMPTY_GROUP : code;
        return { name: nameOf(value), errorCode, value };
      });
    },
  });
}

export async function deleteGroupOffsets(
  call: Call,
  groupId: string,
  selection: PartitionSelection,
): Promise<TopicPartition[]> {
  checkId(call.name, 'groupId', groupId);
  const outcomes = await continueWith(await select(call, selection), (selected) =>
    runErrand<TopicPartition, TopicPartition>(call, selected, {
      doing: `delete the offset of group ${groupId} in`,
      nameOf,
      route: toGroup(groupId),
      async ask(link, asked) {
        const topics = byTopic(asked, ({ partition }) => ({ partitionIndex: partition }));
        const reply = await link.request(offsetDeleteApi, { groupId, topics });
        if (reply.errorCode !== ErrorCode.NONE) return refusedAll(asked, reply);
        return reply.topics.flatMap(({ name, partitions }) =>
          partitions.map((each) => partitionReply(name, each.partitionIndex, each, {})),
        );
      },
    }),
  );
  return valuesOf(outcomes);
}
