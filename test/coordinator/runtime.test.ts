import { describe, expect, test } from 'vitest';
import { deleteGroupsApi } from '../../src/protocol/apis/delete-groups';
import { listGroupsApi } from '../../src/protocol/apis/list-groups';
import { offsetCommitApi } from '../../src/protocol/apis/offset-commit';
import { ErrorCode } from '../../src/protocol/error-codes';
import { BatchField } from '../../src/protocol/records/batch-header';
import { editBatch, makeBatch } from '../support/batches';
import { settle } from '../support/fake-clock';
import { hex } from '../support/hex';
import { CoordinatorRig, isWaiting, SESSION_MS, storedRecordsIn } from './coordinator-rig';

const BILLING = '0007 62696c6c696e67';
const ORDERS_0 = '0006 6f7264657273 00000000';
const NOW = '0000018bcfe56800';

function commitMany(rig: CoordinatorRig, count: number) {
  const partitions = Array.from({ length: count }, (_, partitionIndex) => ({ partitionIndex }));
  return rig.send(offsetCommitApi, 9, { groupId: 'billing', topics: [{ name: 'wide', partitions }] });
}

describe('commitment', () => {
  test('a reply, to a read too, waits until what it saw is committed', async () => {
    const rig = new CoordinatorRig();
    rig.log.holdsCommits = true;
    const [committing, fetching] = [rig.commit('orders', 1), rig.committed('orders')];
    expect([await isWaiting(committing), await isWaiting(fetching)]).toEqual([true, true]);
    rig.log.commit();
    expect([await committing, await fetching]).toEqual([ErrorCode.NONE, 1]);
  });

  test('no member learns an assignment before it is committed', async () => {
    const rig = new CoordinatorRig();
    const [leader, follower] = await rig.stableGroup({}, {});
    await Promise.all([leader.join(), follower.join()]);
    rig.log.holdsCommits = true;
    const syncs = [follower.sync(), leader.sync([leader, follower]), follower.sync()];
    expect(await isWaiting(Promise.race(syncs))).toBe(true);
    rig.log.commit();
    expect((await Promise.all(syncs)).map(({ assignment }) => String(assignment))).toEqual(['1', '0', '1']);
  });

  test('a new coordinator waits for the tail that it loaded to be committed', async () => {
    const rig = new CoordinatorRig();
    rig.log.holdsCommits = true;
    void rig.commit('orders', 1);
    await rig.restart();
    const fetching = rig.committed('orders');
    expect(await isWaiting(fetching)).toBe(true);
    rig.log.commit();
    expect(await fetching).toBe(1);
  });

  test('a write that is lost fails all who wait, and the reloaded state forgets it', async () => {
    const rig = new CoordinatorRig();
    const [leader] = await rig.stableGroup({}, {});
    await leader.commit('orders', 1);
    const joining = leader.join();
    rig.log.holdsCommits = true;
    const [committing, fetching] = [leader.commit('orders', 2), rig.fetch('orders')];
    rig.log.loseUncommitted(ErrorCode.UNKNOWN_TOPIC_OR_PARTITION);
    expect(await committing).toBe(ErrorCode.COORDINATOR_NOT_AVAILABLE);
    expect((await joining).errorCode).toBe(ErrorCode.COORDINATOR_NOT_AVAILABLE);
    expect((await fetching).errorCode).toBe(ErrorCode.NOT_COORDINATOR);
    await rig.clock.advance(50);
    expect([await rig.committed('orders'), await rig.state()]).toEqual([1, 'Stable']);
  });

  test('reloads back off while writes keep being lost, and not once one is committed', async () => {
    const rig = new CoordinatorRig();
    const expectReloadAfter = async (delayMs: number) => {
      rig.log.holdsCommits = true;
      void rig.commit('orders', 1);
      rig.log.loseUncommitted();
      rig.log.holdsCommits = false;
      await rig.clock.advance(delayMs - 1);
      expect((await rig.fetch('orders')).errorCode).toBe(ErrorCode.COORDINATOR_LOAD_IN_PROGRESS);
      await rig.clock.advance(1);
      expect((await rig.fetch('orders')).errorCode).toBe(ErrorCode.NONE);
    };
    await rig.commit('orders', 0);
    for (const delayMs of [50, 100, 200]) await expectReloadAfter(delayMs);
    await rig.commit('orders', 2);
    await expectReloadAfter(50);
  });

  test('a write waits for offsets.commit.timeout.ms at most', async () => {
    const rig = new CoordinatorRig({ offsetsCommitTimeoutMs: 700 });
    rig.log.holdsCommits = true;
    const committing = rig.commit('orders', 1);
    await rig.clock.advance(699);
    expect(await isWaiting(committing)).toBe(true);
    await rig.clock.advance(1);
    expect(await committing).toBe(ErrorCode.COORDINATOR_NOT_AVAILABLE);
  });

  test('a timeout leaves the outcome open, and costs no reload', async () => {
    const rig = new CoordinatorRig({ offsetsCommitTimeoutMs: 700 });
    const [member] = await rig.stableGroup({});
    rig.log.holdsCommits = true;
    const committing = member.commit('orders', 1);
    await rig.clock.advance(700);
    expect(await committing).toBe(ErrorCode.COORDINATOR_NOT_AVAILABLE);
    const tooEarly = member.heartbeat();
    await rig.clock.advance(700);
    expect(await tooEarly).toBe(ErrorCode.COORDINATOR_NOT_AVAILABLE);

    const fetching = rig.committed('orders');
    expect(await isWaiting(fetching)).toBe(true);
    rig.log.commit();
    expect([await fetching, await member.heartbeat(), rig.log.reads]).toEqual([1, ErrorCode.NONE, []]);
    expect(rig.logger.entries.filter(({ level }) => level === 'warn')).toHaveLength(1);
  });

  test("one write's timeout doesn't fail a later write", async () => {
    const rig = new CoordinatorRig({ offsetsCommitTimeoutMs: 700 });
    rig.log.holdsCommits = true;
    const first = rig.commit('orders', 1);
    await rig.clock.advance(600);
    const second = rig.commit('orders', 2);
    await rig.clock.advance(600);
    rig.log.commit();
    expect([await first, await second]).toEqual([ErrorCode.COORDINATOR_NOT_AVAILABLE, ErrorCode.NONE]);
  });

  test('an append that fails after it moved the log causes a reload', async () => {
    const rig = new CoordinatorRig();
    const append = rig.log.append.bind(rig.log);
    rig.log.append = (batch) => append(batch) || ErrorCode.KAFKA_STORAGE_ERROR;
    expect(await rig.commit('orders', 1)).toBe(ErrorCode.NOT_COORDINATOR);
    await rig.clock.advance(50);
    expect(await rig.committed('orders')).toBe(1);
  });

  test.each(['close', 'resign', 'lead'] as const)('%s answers held joins and syncs', async (ending) => {
    const rig = new CoordinatorRig();
    const [joiner] = await rig.stableGroup({}, {});
    const [leader, syncer] = await rig.stableGroup({ groupId: 'audit' }, { groupId: 'audit' });
    await Promise.all([leader.join(), syncer.join()]);
    const held = Promise.all([joiner.join(), syncer.sync()]);
    rig.groups[ending](0, rig.log);
    expect((await held).map(({ errorCode }) => errorCode)).toEqual(Array(2).fill(ErrorCode.NOT_COORDINATOR));
    rig.groups.close();
    await settle();
    expect(rig.clock.pendingTimers).toBe(0);
  });

  test('leadership that ends inside an append leaves no timer behind', async () => {
    const rig = new CoordinatorRig();
    const member = rig.member();
    await member.join();
    rig.log.append = () => {
      rig.groups.resign(0);
      return ErrorCode.KAFKA_STORAGE_ERROR;
    };
    expect((await member.sync()).errorCode).toBe(ErrorCode.NOT_COORDINATOR);
    expect(rig.clock.pendingTimers).toBe(0);
  });
});

describe('a log that refuses writes', () => {
  test('on a full disk reads and heartbeats go on, and writes resume unaided', async () => {
    const rig = new CoordinatorRig();
    const [member] = await rig.stableGroup({});
    await member.commit('orders', 1);
    rig.log.refusal = ErrorCode.KAFKA_STORAGE_ERROR;
    for (const offset of [2, 3]) {
      expect(await member.commit('orders', offset)).toBe(ErrorCode.NOT_COORDINATOR);
      expect([await rig.committed('orders'), await member.heartbeat()]).toEqual([1, ErrorCode.NONE]);
    }
    expect(rig.logger.entries.filter(({ level }) => level === 'warn')).toHaveLength(1);
    rig.log.refusal = ErrorCode.NONE;
    expect(await member.commit('orders', 4)).toBe(ErrorCode.NONE);
  });

  test('a group whose last member left on a full disk is stored as empty once there is room', async () => {
    const rig = new CoordinatorRig();
    const [member] = await rig.stableGroup({});
    rig.log.refusal = ErrorCode.KAFKA_STORAGE_ERROR;
    await member.leave();
    await rig.clock.advance(2000);
    rig.log.refusal = ErrorCode.NONE;
    await rig.clock.advance(1000);
    await rig.restart();
    expect(await rig.state()).toBe('Empty');
  });

  test('a commit too large for one batch is refused whole, and harms nothing', async () => {
    const rig = new CoordinatorRig();
    rig.createTopic('wide', 100);
    rig.log.maxBatchBytes = 1000;
    for (let count = 1; count <= 30; count++) {
      const { errorCode } = (await commitMany(rig, count)).topics[0]!.partitions[0]!;
      expect(errorCode).toBe(count <= 13 ? ErrorCode.NONE : ErrorCode.UNKNOWN_SERVER_ERROR);
    }
    expect(rig.log.batches).toHaveLength(13);
    expect(await rig.commit('orders', 1)).toBe(ErrorCode.NONE);
  });

  test('assignments too large to store fail every sync, and the group rebalances', async () => {
    const rig = new CoordinatorRig();
    const [leader, follower] = await rig.stableGroup({}, {});
    await Promise.all([leader.join(), follower.join()]);
    const assignments = [{ memberId: leader.memberId, assignment: Buffer.alloc(rig.log.maxBatchBytes) }];
    const replies = await Promise.all([follower.sync(), leader.sync([], { assignments })]);
    expect(replies.map(({ errorCode }) => errorCode)).toEqual(Array(2).fill(ErrorCode.UNKNOWN_SERVER_ERROR));
    expect(await rig.state()).toBe('PreparingRebalance');
  });

  test('a group with more offsets than a batch holds can still be deleted', async () => {
    const rig = new CoordinatorRig();
    rig.createTopic('wide', 100);
    await commitMany(rig, 100);
    rig.log.maxBatchBytes = 500;
    expect((await rig.send(deleteGroupsApi, 0, { groupsNames: ['billing'] })).results[0]!.errorCode).toBe(0);
    expect(rig.records.filter(({ value }) => value === null)).toHaveLength(101);
  });
});

describe('loading', () => {
  test('an empty partition is ready at once, and is never read', async () => {
    const rig = new CoordinatorRig();
    rig.groups.lead(0, rig.log);
    expect(await rig.commit('orders', 1)).toBe(ErrorCode.NONE);
    expect(rig.log.reads).toEqual([]);
  });

  test('a long log is read in bounded pieces, and requests are answered meanwhile', async () => {
    const rig = new CoordinatorRig();
    const [member] = await rig.stableGroup({ groupId: 'audit' });
    rig.createTopic('wide', 1000);
    for (let round = 0; round < 20; round++) await commitMany(rig, 1000);
    await rig.commit('orders', 1);
    await rig.restart({ offsetsLoadBufferSize: 200_000 });

    const loading = ErrorCode.COORDINATOR_LOAD_IN_PROGRESS;
    expect((await rig.fetch('orders')).errorCode).toBe(loading);
    expect((await rig.send(listGroupsApi, 5, {})).errorCode).toBe(loading);
    const heartbeat = member.heartbeat();
    expect((await member.sync()).errorCode).toBe(ErrorCode.REBALANCE_IN_PROGRESS);
    while ((await rig.fetch('orders')).errorCode === loading) await settle();
    expect(await heartbeat).toBe(ErrorCode.NONE);
    expect(await rig.committed('orders')).toBe(1);
    expect(Math.max(...rig.log.reads.map(({ bytes }) => bytes))).toBeLessThanOrEqual(200_000);
  });

  test('a heartbeat waits for a load, so that a member that was removed is told', async () => {
    const rig = new CoordinatorRig();
    const [member] = await rig.stableGroup({});
    await rig.advance(2 * SESSION_MS);
    rig.groups.lead(0, rig.log);
    const heartbeat = member.heartbeat();
    rig.groups.lead(0, rig.log);
    expect(await heartbeat).toBe(ErrorCode.UNKNOWN_MEMBER_ID);
  });

  test('a heartbeat that a load outlasts by 2 s succeeds, and one whose coordinator moves is told', async () => {
    const rig = new CoordinatorRig();
    const [member] = await rig.stableGroup({});
    rig.log.read = () => new Promise(() => undefined);
    await rig.restart();
    const outlasted = member.heartbeat();
    await rig.clock.advance(1999);
    expect(await isWaiting(outlasted)).toBe(true);
    await rig.clock.advance(1);
    expect(await outlasted).toBe(ErrorCode.NONE);
    const orphaned = member.heartbeat();
    rig.groups.resign(0);
    expect(await orphaned).toBe(ErrorCode.NOT_COORDINATOR);
  });

  test("a log that can't be read is tried again less and less often, until it can", async () => {
    const rig = new CoordinatorRig();
    await rig.commit('orders', 1);
    rig.log.failsReads = true;
    await rig.restart();
    await rig.clock.advance(50 + 100 + 200 + 400);
    expect(rig.log.reads).toHaveLength(5);
    expect(await rig.commit('orders', 2)).toBe(ErrorCode.COORDINATOR_NOT_AVAILABLE);
    rig.log.failsReads = false;
    await rig.clock.advance(800);
    expect(await rig.committed('orders')).toBe(1);
  });

  const offsetKey = hex(`0001 ${BILLING} ${ORDERS_0}`);
  const tombstone = makeBatch([{ key: offsetKey, value: null }]);
  test.each([
    ['unknown type 99', makeBatch([{ key: hex(`0063 ${BILLING}`), value: null }])],
    ['version 5', makeBatch([{ key: offsetKey, value: hex('0005 00') }])],
    ['needs at least', makeBatch([{ key: offsetKey, value: hex('0003 00') }])],
    ['no key', makeBatch(['text'])],
    ['checksum', Buffer.concat([tombstone.subarray(0, -1), hex('01')])],
    ['transaction', editBatch(tombstone, (copy) => copy.writeInt16BE(0x10, BatchField.attributes))],
  ])('a record that is not understood stops the load, and the log says "%s"', async (cause, batch) => {
    const rig = new CoordinatorRig();
    await rig.commit('orders', 1);
    const offset = rig.log.endOffset;
    rig.log.append(batch);
    await rig.restart();
    expect(await rig.commit('orders', 2)).toBe(ErrorCode.COORDINATOR_NOT_AVAILABLE);
    expect(rig.logger.entries.filter(({ level }) => level === 'error')).toMatchObject([
      { fields: { partition: 0, offset, cause: expect.stringContaining(cause) } },
    ]);
  });

  test('records in old formats load, from compressed batches too', async () => {
    const rig = new CoordinatorRig();
    const record = { key: hex(`0000 ${BILLING} ${ORDERS_0}`), value: hex(`0000 0000000000000009 0000 ${NOW}`) };
    rig.log.append(makeBatch([record], { codec: 'gzip' }));
    await rig.restart();
    await expect.poll(async () => (await rig.fetch('orders')).errorCode).toBe(ErrorCode.NONE);
    expect(await rig.committed('orders')).toBe(9);
  });
});

test("records have Kafka's layouts", async () => {
  const rig = new CoordinatorRig();
  await rig.commit('orders', 9);
  await rig.commit('orders', 9, { retentionTimeMs: 1 }, 2);
  const member = rig.member();
  await member.join();
  await member.leave();
  const topicId = Buffer.from(rig.idOf('orders'), 'base64url').toString('hex');
  const offsetKey = hex(`0001 ${BILLING} ${ORDERS_0}`);
  expect(storedRecordsIn(rig.log.batches).map(({ key, value }) => [key, value])).toEqual([
    [offsetKey, hex(`0004 0000000000000009 ffffffff 01 ${NOW} 01 00 10 ${topicId}`)],
    [offsetKey, hex(`0001 0000000000000009 0000 ${NOW} 0000018bcfe56801`)],
    [hex(`0002 ${BILLING}`), hex(`0003 0008 636f6e73756d6572 00000002 ffff ffff ${NOW} 00000000`)],
  ]);
});
