import { expect, test } from 'vitest';
import type { Admin } from '../../src/client/api/admin';
import type { ResetAsk } from '../../src/ui/api/groups';
import { failure } from '../testing/kit-rig';
import { commit, FIRST_TIMESTAMP, idleMember, ORDERS, steppedGroups } from './groups-rig';

const groupId = 'billing';
const offsetsOf = async (admin: Admin) => (await admin.listGroupOffsets(groupId)).map(({ offset }) => offset);

async function billingAt(...offsets: number[]) {
  const rig = await steppedGroups();
  await commit(rig.admin, groupId, offsets);
  const preview = (to: ResetAsk['to'], scope: ResetAsk['scope'] = null) =>
    rig.call('previewReset', { groupId, to, scope });
  return { ...rig, preview };
}

test('an unknown group is not found, and asking creates neither it nor the topic of offsets', async () => {
  const { admin, call, details, list, lag } = await steppedGroups();
  const moves = [{ topic: 'orders', partition: 0, from: null, to: 0 }];
  const attempts = [
    () => details(groupId),
    () => call('previewReset', { groupId, to: 'earliest', scope: { topic: 'orders', partitions: null } }),
    () => call('resetOffsets', { groupId, moves }),
    () => call('deleteGroup', { groupId }),
  ];
  for (const attempt of attempts) await expect(attempt()).rejects.toMatchObject({ code: 'NOT_FOUND' });
  expect((await list()).rows).toEqual([]);
  expect(lag.summary().totalLag).toBe(0);
  expect(await admin.listTopics({ includeInternal: true })).toMatchObject([{ topic: 'orders' }]);
});

test('a preview works out each kind of target within the log, and changes nothing', async () => {
  const { admin, preview } = await billingAt(2, 8);
  const targetsOf = async (...ask: Parameters<typeof preview>) => (await preview(...ask)).moves.map(({ to }) => to);
  expect(await targetsOf('earliest')).toEqual([0, 0]);
  expect(await targetsOf('latest', { topic: 'orders', partitions: null })).toEqual([10, 10]);
  expect(await targetsOf({ timestamp: FIRST_TIMESTAMP + 2500 })).toEqual([3, 3]);
  expect(await targetsOf({ offset: 99 })).toEqual([10, 10]);
  expect(await targetsOf({ shiftBy: -5 })).toEqual([0, 3]);
  expect(await preview({ shiftBy: 1 }, { topic: 'orders', partitions: [1, 1, 7] })).toEqual({
    moves: [{ topic: 'orders', partition: 1, from: 8, to: 9 }],
    leftOut: { count: 1, reason: expect.stringContaining('orders-7') },
  });
  await expect(preview('latest', { topic: 'typo', partitions: null })).rejects.toThrow('typo');
  await expect(preview({ offset: -1 })).rejects.toMatchObject({ code: 'INVALID_REQUEST' });
  expect(await offsetsOf(admin)).toEqual([2, 8]);
  expect(await admin.listTopics()).toHaveLength(1);
});

test('a reset commits the previewed offsets though the end has moved on, and only once', async () => {
  const { admin, call, cluster, list, preview } = await billingAt(2, 8);
  await list();
  const { moves } = await preview('latest');
  await cluster.send(ORDERS.records);
  const both = await Promise.allSettled([0, 1].map(() => call('resetOffsets', { groupId, moves })));
  expect(both).toMatchObject([{ status: 'fulfilled' }, { reason: { code: 'CONFLICT' } }]);
  expect(await offsetsOf(admin)).toEqual([10, 10]);
  expect((await list()).rows).toMatchObject([{ lag: 20 }]);
});

test('a reset is refused whole if a commit has moved since its preview, or its offset has been deleted', async () => {
  const { admin, call, preview } = await billingAt(2, 8);
  const stale = await preview('earliest');
  await commit(admin, groupId, [2, 9]);
  await expect(call('resetOffsets', { groupId, ...stale })).rejects.toMatchObject(
    failure('CONFLICT', 'orders-1 has moved from 8 to 9'),
  );
  const overtaken = await preview('earliest');
  await admin.deleteRecords([{ topic: 'orders', partition: 1, beforeOffset: 3 }]);
  await expect(call('resetOffsets', { groupId, ...overtaken })).rejects.toMatchObject(
    failure('CONFLICT', 'runs from 3 to 10'),
  );
  expect(await offsetsOf(admin)).toEqual([2, 9]);
});

test.each(['classic', 'consumer'] as const)('a %s group is reset or deleted only once it is empty', async (type) => {
  const { admin, call, client, details, list, preview } = await billingAt(2, 8);
  expect((await details(groupId)).obstacle).toBeNull();
  const member = await idleMember(client, groupId, type);
  const { moves } = await preview('earliest');
  const active = failure('CONFLICT', 'is active, with 1 member.');
  await expect(call('resetOffsets', { groupId, moves })).rejects.toMatchObject(active);
  await expect(call('deleteGroup', { groupId })).rejects.toMatchObject(active);
  expect((await details(groupId)).obstacle).toContain('is active');
  expect(await offsetsOf(admin)).toEqual([2, 8]);

  await member.close();
  await call('resetOffsets', { groupId, moves });
  expect(await offsetsOf(admin)).toEqual([0, 0]);
  await call('deleteGroup', { groupId });
  expect(await admin.listGroups()).toEqual([]);
  expect((await list()).rows).toEqual([]);
});
