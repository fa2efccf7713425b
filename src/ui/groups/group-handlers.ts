import * as v from 'valibot';
import { GROUP_COLUMNS, GROUP_FILTERS, MAX_RESET_PARTITIONS, PARTITION_COLUMNS, type GroupCalls } from '../api/groups';
import { change, query, type Cluster, type Handlers } from '../server/handler';
import { Refusal } from '../server/refusal';
import { listAsk, name, partitionNumber, whole } from '../server/schemas';
import { groupDetails } from './group-details';
import { groupPage } from './group-list';
import type { LagWatch } from './lag-watch';
import { applyReset, CHANGE_WAIT, previewReset, refuseIfActive } from './offset-reset';

const offset = whole(0);

const upToResetLimit = <Item>(item: v.GenericSchema<unknown, Item>): v.GenericSchema<unknown, Item[]> =>
  v.pipe(v.array(item), v.minLength(1), v.maxLength(MAX_RESET_PARTITIONS));

const resetAsk = v.object({
  groupId: name,
  to: v.union(
    [
      v.picklist(['earliest', 'latest']),
      v.strictObject({ timestamp: whole(0) }),
      v.strictObject({ offset }),
      v.strictObject({ shiftBy: whole(Number.MIN_SAFE_INTEGER) }),
    ],
    'It must be earliest, latest, or one of timestamp, offset and shiftBy.',
  ),
  scope: v.nullable(v.object({ topic: name, partitions: v.nullable(upToResetLimit(partitionNumber)) })),
});

const move = v.object({ topic: name, partition: partitionNumber, from: v.nullable(offset), to: offset });

export function groupHandlers({ admin }: Cluster, lag: LagWatch): Handlers<GroupCalls> {
  const changing = new Set<string>();

  /** One at a time, or two resets could both find their previews still true. */
  async function changeIdleGroup(groupId: string, alter: () => Promise<unknown>): Promise<null> {
    const group = await lag.find(groupId);
    if (changing.has(groupId)) throw new Refusal('CONFLICT', 'Another change of this group is under way.');
    changing.add(groupId);
    try {
      await refuseIfActive(admin, group);
      await alter();
      return null;
    } finally {
      await lag.noteChange(group).finally(() => changing.delete(groupId));
    }
  }

  return {
    listGroups: query(v.object({ ...listAsk(GROUP_COLUMNS).entries, filter: v.picklist(GROUP_FILTERS) }), (ask) =>
      lag.list((rows) => groupPage(rows, ask)),
    ),
    describeGroup: query(
      v.object({ ...listAsk(PARTITION_COLUMNS).entries, groupId: name, memberPage: whole(1) }),
      async (ask) => groupDetails(await lag.lookAt(ask.groupId), ask),
    ),
    previewReset: query(resetAsk, async (ask, signal) => {
      await lag.find(ask.groupId);
      return previewReset(admin, ask, signal);
    }),
    resetOffsets: change(
      v.object({ groupId: name, moves: upToResetLimit(move) }),
      ({ groupId }) => groupId,
      ({ groupId, moves }) => changeIdleGroup(groupId, () => applyReset(admin, groupId, moves)),
    ),
    deleteGroup: change(
      v.object({ groupId: name }),
      ({ groupId }) => groupId,
      ({ groupId }) => changeIdleGroup(groupId, () => admin.deleteGroups([groupId], CHANGE_WAIT)),
    ),
  };
}
