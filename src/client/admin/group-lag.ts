import { LATEST } from '../../protocol/apis/list-offsets';
import type { PartitionLag } from '../api/admin-groups';
import type { IsolationLevel, TopicPartition } from '../api/common';
import { comparePartitions, nameOf } from '../partitions';
import { checkId } from './admin-arguments';
import type { Call } from './call';
import { listGroupOffsets } from './committed-offsets';
import { findGroups } from './group-descriptions';
import { mapOutcomes, valuesOf } from './outcomes';
import { checkIsolation, findOffsets } from './records';

/** The ends are read after the commits, so that a busy group's lag isn't understated. */
export async function listGroupLag(
  call: Call,
  groupId: string,
  isolationLevel: IsolationLevel | undefined,
): Promise<PartitionLag[]> {
  checkId(call.name, 'groupId', groupId);
  const isolation = checkIsolation(call.name, isolationLevel);
  const [described, offsets] = await Promise.all([findGroups(call, [groupId]), listGroupOffsets(call, groupId)]);
  const committed = new Map(offsets.map((each) => [nameOf(each), each.offset]));
  const partitions = new Map<string, TopicPartition>(offsets.map((each) => [nameOf(each), each]));
  const owners = new Map<string, PartitionLag['owner']>();
  for (const group of described) {
    if (!group.ok) throw group.error;
    for (const { memberId, instanceId, clientId, clientHost, assignment } of group.value.members) {
      for (const owned of assignment) {
        partitions.set(nameOf(owned), owned);
        owners.set(nameOf(owned), { memberId, instanceId, clientId, clientHost });
      }
    }
  }
  const ends = await findOffsets(call, [...partitions.values()].sort(comparePartitions), LATEST, isolation);
  return valuesOf(
    mapOutcomes(ends, ({ topic, partition, offset }) => {
      const name = nameOf({ topic, partition });
      const [committedOffset, endOffset] = [committed.get(name) ?? null, offset ?? 0];
      const lag = committedOffset === null ? null : Math.max(0, endOffset - committedOffset);
      return { topic, partition, committedOffset, endOffset, lag, owner: owners.get(name) ?? null };
    }),
  );
}
