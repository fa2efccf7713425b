import { expect, test } from 'vitest';
import type { Admin } from '../../src/client/api/admin';
import type { GroupDetails } from '../../src/ui/api/groups';
import { failure, REPLICATED } from '../testing/kit-rig';
import { commit, idleMember, ORDERS, requestsDuring, steppedGroups } from './groups-rig';

const verdictsOf = ({ partitions }: GroupDetails) => partitions.rows.map(({ verdict }) => verdict);

test.each(['classic', 'consumer'] as const)(
  'a %s group shows its stuck partition first, and who owns it',
  async (type) => {
    const { admin, client, cluster, lag, details, list, roundAfter } = await steppedGroups();
    await commit(admin, 'billing', [10, 4]);
    await commit(admin, 'abandoned', [0, 0]);
    await idleMember(client, 'billing', type);
    const [{ memberId } = {}] = (await cluster.waitForStableGroup('billing')).members;
    await roundAfter(0);
    expect(verdictsOf(await details('billing'))).toEqual(['caught-up', 'behind']);

    await roundAfter(15_000);
    const owner = { memberId, clientId: 'worker', clientHost: '/127.0.0.1' };
    const stuck = {
      partition: 1,
      verdict: 'stuck',
      committedOffset: 4,
      endOffset: 10,
      lag: 6,
      stuckAtOffset: 4,
      owner,
    };
    expect(await details('billing')).toMatchObject({
      type,
      phase: 'stable',
      partitions: { rows: [stuck, { partition: 0, stuckAtOffset: null }] },
      members: { rows: [{ ...owner, assignment: [{ topic: 'orders', partitions: [0, 1] }], lag: 6, stuckCount: 1 }] },
      timeline: { lines: [{ label: 'orders-0' }, { label: 'orders-1', values: [6, 6, 6, 6] }] },
    });
    expect(verdictsOf(await details('abandoned'))).toEqual(['no-owner', 'no-owner']);
    expect((await details('billing', { search: 'ORDERS-0' })).partitions).toMatchObject({
      matchCount: 1,
      totalCount: 2,
    });
    expect((await list({ filter: 'stuck' })).rows).toMatchObject([
      { groupId: 'billing', stuckCount: 1, memberCount: 1 },
    ]);
    expect(lag.summary()).toMatchObject({
      totalLag: 26,
      mostLagging: [{ groupId: 'abandoned' }, { groupId: 'billing' }],
      stuck: [{ groupId: 'billing', ...stuck }],
    });
  },
);

test('markers, aborted records and an open transaction are not stuck, and the link skips them', async () => {
  const { admin, client, details, roundAfter } = await steppedGroups({
    topics: [{ topic: 'orders', partitionCount: 5 }],
  });
  const [ended, open] = [client.producer({ transactionalId: 'ended' }), client.producer({ transactionalId: 'open' })];
  const recordsIn = (...partitions: number[]) =>
    partitions.map((partition) => ({ topic: 'orders', partition, value: 'v' }));
  await ended.transaction((transaction) => transaction.sendBatch(recordsIn(0)));
  const aborting = ended.transaction(async (transaction) => {
    await transaction.sendBatch(recordsIn(1, 1, 3, 3));
    throw new Error('changed its mind');
  });
  await expect(aborting).rejects.toThrow('changed its mind');
  await new Promise((sent) => {
    const forEver = new Promise(() => undefined);
    open
      .transaction((transaction) =>
        transaction
          .sendBatch(recordsIn(2, 2))
          .then(sent)
          .then(() => forEver),
      )
      .catch(sent);
  });
  const stableEnds = async () =>
    (await admin.listOffsets(['orders'], 'latest', { isolationLevel: 'read_committed' })).map(({ offset }) => offset);
  await expect.poll(stableEnds).toEqual([2, 3, 0, 3, 0]);
  await client.producer().sendBatch(recordsIn(3, 4, 4, 4));
  await admin.deleteRecords([{ topic: 'orders', partition: 4, beforeOffset: 2 }]);
  await commit(admin, 'billing', [1, 0, 0, 0, 0]);
  await idleMember(client, 'billing');

  await roundAfter(0);
  await roundAfter(15_000);
  expect((await details('billing', { sortBy: 'partition' })).partitions.rows).toMatchObject([
    { lag: 1, verdict: 'caught-up' },
    { lag: 3, verdict: 'caught-up' },
    { lag: 2, verdict: 'open-transaction' },
    { lag: 4, verdict: 'stuck', stuckAtOffset: 3 },
    { lag: 3, verdict: 'stuck', stuckAtOffset: 2 },
  ]);
});

test('without the right to read, a lag of 1 is given the benefit of the doubt', async () => {
  const { admin, client, cluster, details, roundAfter } = await steppedGroups();
  await commit(admin, 'billing', [9, 4]);
  await idleMember(client, 'billing');
  await cluster.failRequests('Fetch', 'TOPIC_AUTHORIZATION_FAILED', { clientId: 'lag-watcher', count: Infinity });
  await roundAfter(0);
  await roundAfter(15_000);
  expect(verdictsOf(await details('billing', { sortBy: 'partition' }))).toEqual(['behind', 'stuck']);
});

test('a page and a round each sample 50 of 200 groups, and the total never jumps', async () => {
  const { admin, lag, list, roundAfter } = await steppedGroups();
  await Promise.all(Array.from({ length: 200 }, (_, index) => commit(admin, `group-${index}`, [index === 77 ? 0 : 9])));
  const forPage = await requestsDuring(async () => {
    const page = await list({ page: 4 });
    expect(page).toMatchObject({ totalCount: 200, sampledCount: 50 });
    expect(page.rows[0]).toMatchObject({ groupId: 'group-150', lag: 1, topics: ['orders'], memberCount: 0 });
  });
  expect(forPage).toMatchObject({ ListGroups: 1, DescribeGroups: 1, OffsetFetch: 50, ListOffsets: 1 });
  expect(await requestsDuring(() => list({ page: 4 }))).toEqual({ Metadata: 2, ListGroups: 1 });

  for (const sampledCount of [100, 150, 200]) {
    expect(await requestsDuring(() => roundAfter(2000))).toMatchObject({ ListGroups: 1, OffsetFetch: 50 });
    expect(lag.summary()).toMatchObject({ groupCount: 200, sampledCount });
  }
  expect(lag.summary().timeline.lines[0]!.values.slice(-3)).toEqual([209, 209, 209]);
  expect((await list({ sortBy: 'lag', isDescending: true })).rows[0]!.groupId).toBe('group-77');
  expect(await list({ search: 'P-19' })).toMatchObject({ matchCount: 11, totalCount: 200 });
  expect(await list({ filter: 'stable' })).toMatchObject({ matchCount: 0 });
});

test("a topic's readers have their lag in that topic, and a group that was deleted elsewhere goes", async () => {
  const { admin, client, lag, list, details } = await steppedGroups({
    ...ORDERS,
    topics: [...ORDERS.topics, 'refunds'],
  });
  await commit(admin, 'both', [3]);
  await commit(admin, 'both', [0], 'refunds');
  await commit(admin, 'other', [0]);
  await idleMember(client, 'new', 'classic', 'refunds');
  expect(await lag.readersOf('refunds')).toMatchObject({
    rows: [
      { groupId: 'both', lag: 0 },
      { groupId: 'new', lag: null, memberCount: 1 },
    ],
    sampledCount: 3,
    problem: null,
  });

  await admin.deleteGroups(['both', 'other']);
  await expect(details('both')).rejects.toMatchObject({ code: 'NOT_FOUND' });
  expect((await list()).rows).toMatchObject([{ groupId: 'new' }]);
});

test("a failing broker's groups and partitions keep their last figures and say so, beside the others", async () => {
  const { admin, cluster, lag, list, roundAfter } = await steppedGroups({
    ...ORDERS,
    brokers: 3,
    settings: REPLICATED,
  });
  const groupIds = ['a', 'b', 'c'];
  for (const groupId of groupIds) await commit(admin, groupId, [1, 1]);
  await roundAfter(0);
  const brokerId = await cluster.coordinatorOf({ groupId: 'a' });
  const faults = await Promise.all(
    (['ListGroups', 'OffsetFetch'] as const).map((api) =>
      cluster.failRequests(api, 'UNKNOWN_SERVER_ERROR', { brokerId, count: Infinity }),
    ),
  );
  await roundAfter(2000);
  expect(lag.summary()).toMatchObject({ totalLag: 54, problem: expect.stringContaining(`broker ${brokerId}`) });
  expect((await list()).rows).toMatchObject(groupIds.map((groupId) => ({ groupId, lag: 18 })));
  expect((await list({ filter: 'unknown' })).rows[0]).toMatchObject({ groupId: 'a', problem: expect.any(String) });
  for (const fault of faults) await fault.remove();

  await cluster.failRequests('ListOffsets', 'UNKNOWN_SERVER_ERROR', { count: Infinity });
  await roundAfter(2000);
  expect((await list()).rows[0]).toMatchObject({ lag: 18, problem: expect.stringContaining('end of 2 partitions') });
});

test("a page doesn't wait for a frozen coordinator, and says that its figures are old", async () => {
  const { admin, cluster, details } = await steppedGroups(ORDERS, { pageWaitMs: 100 });
  await commit(admin, 'billing', [1]);
  await expect.poll(() => details('billing')).toMatchObject({ lag: 9, problem: null });
  const fault = await cluster.delayRequests('OffsetFetch', Infinity, { count: Infinity });
  await commit(admin, 'billing', [2]);
  expect(await details('billing')).toMatchObject({ lag: 9, problem: expect.stringContaining('slow to answer') });
  await fault.remove();
  await expect.poll(() => details('billing')).toMatchObject({ lag: 8, problem: null });
});

test('a group that may not be read says why, and an unknown one is in doubt while a broker is silent', async () => {
  const { admin, cluster, details, list } = await steppedGroups();
  await commit(admin, 'billing', [1]);
  await cluster.failRequests('OffsetFetch', 'GROUP_AUTHORIZATION_FAILED');
  expect((await list()).rows).toMatchObject([{ lag: null, problem: expect.stringContaining('GROUP_AUTHORIZATION') }]);
  expect(await details('billing')).toMatchObject({ lag: 9, problem: null });
  await cluster.failRequests('ListGroups', 'UNKNOWN_SERVER_ERROR');
  await expect(details('other')).rejects.toMatchObject(failure('UNKNOWN_SERVER_ERROR', 'list the groups'));
});

test("Kafka's share and streams groups, and a group with an empty id, are listed with what can be known", async () => {
  const listing = { state: 'Stable', protocolType: '', coordinatorId: 1 } as const;
  const withOtherKinds = (admin: Admin) =>
    Object.assign(Object.create(admin) as Admin, {
      listGroups: async () => [
        { ...listing, groupId: '', type: 'classic' },
        { ...listing, groupId: 'queue', type: 'share' },
        ...(await admin.listGroups()).map((each) =>
          each.groupId === 'app' ? { ...each, ...listing, type: 'streams' } : each,
        ),
      ],
    });
  const { admin, call, list, details } = await steppedGroups(ORDERS, { wrap: withOtherKinds });
  await commit(admin, 'app', [1]);
  await commit(admin, 'billing', [2]);
  expect((await list()).rows).toMatchObject([
    { groupId: '', lag: null, problem: null },
    { groupId: 'app', lag: 9, memberCount: null },
    { groupId: 'billing', lag: 8 },
    { groupId: 'queue', lag: null, problem: null },
  ]);
  expect(verdictsOf(await details('app'))).toEqual(['behind']);
  await expect(call('deleteGroup', { groupId: 'app' })).rejects.toMatchObject(failure('CONFLICT', 'is active'));
  expect(await details('queue')).toMatchObject({ type: 'share', obstacle: expect.stringContaining('kind of group') });
});
