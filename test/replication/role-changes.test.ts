import { describe, expect, test, vi } from 'vitest';
import { DiskError } from '../../src/ports/disk';
import { ErrorCode } from '../../src/protocol/error-codes';
import { Leader } from '../../src/replication/leader';
import { valuesIn } from '../support/batches';
import { flipByte, ORDERS, segmentPath, until } from '../support/storage-rig';
import { batchesFrom, BROKER_EPOCH, partitionImage, startReplicas, valuesOf } from './replica-rig';

const { NOT_LEADER_OR_FOLLOWER, KAFKA_STORAGE_ERROR, UNKNOWN_TOPIC_OR_PARTITION } = ErrorCode;
const LED = { leader: 1 };
const ELSEWHERE = { replicas: [2, 3], isr: [2, 3], leaderEpoch: 6 };
const SHOWN_OFFLINE = { isr: [2, 3], offline: [1], leaderEpoch: 6 };
const LEADERLESS = { leader: -1, isr: [], lastEligible: [2, 1], leaderEpoch: 6 };
const OFFLINE_REPORT = { topicId: ORDERS.topicId, partition: 0, logEnd: null };

describe('roles', () => {
  test('a request is served only where we lead, and is told why not elsewhere', async () => {
    const { show, leader, folders } = await startReplicas();
    show(LED, {}, ELSEWHERE, LEADERLESS);
    expect(leader(0)).toBeInstanceOf(Leader);
    expect([1, 2, 3].map(leader)).toEqual(Array(3).fill(NOT_LEADER_OR_FOLLOWER));
    expect([leader(4), leader(-1)]).toEqual([UNKNOWN_TOPIC_OR_PARTITION, UNKNOWN_TOPIC_OR_PARTITION]);
    expect(folders()).toEqual(['orders-0', 'orders-1', 'orders-3']);
  });

  test('a leader lasts through changes of the ISR, and is closed with its epoch', async () => {
    const { show, leader } = await startReplicas({ topicConfigs: { 'min.insync.replicas': '2' } });
    show(LED);
    const first = leader();
    show({ ...LED, isr: [1], partitionEpoch: 6 });
    expect(leader()).toBe(first);
    expect(first).toMatchObject({ isUnderMinimumIsr: true, closedWith: ErrorCode.NONE });
    show({ ...LED, leaderEpoch: 7 });
    expect([first, leader()]).toMatchObject([{ closedWith: NOT_LEADER_OR_FOLLOWER }, { epoch: 7 }]);
  });

  test('an image touches only the partitions that it changes', async () => {
    const { showTopic, leader } = await startReplicas();
    const partitions = [partitionImage(LED), partitionImage(LED)];
    showTopic({ partitions });
    const updates = [0, 1].map((partition) => vi.spyOn(leader(partition) as Leader, 'update'));
    showTopic({ partitions: partitions.with(1, partitionImage({ ...LED, isr: [1, 2], partitionEpoch: 6 })) });
    expect(updates.map(({ mock }) => mock.calls.length)).toEqual([0, 1]);
  });

  test('many changes are spread over turns with the leaders first, but every old role ends at once', async () => {
    const { show, store, leader } = await startReplicas();
    show(...Array.from({ length: 600 }, (_, partition) => (partition < 500 ? {} : LED)));
    const opened = store.logs().map(({ partition }) => partition);
    expect([opened.length < 100, Math.min(...opened)]).toEqual([true, 500]);
    await until(() => store.logs().length === 600);
    const last = leader(599);
    show(...Array.from({ length: 600 }, () => ({ leader: 3, leaderEpoch: 6 })));
    expect(last).toMatchObject({ closedWith: NOT_LEADER_OR_FOLLOWER });
  });

  test.each([
    ['without us', null],
    ['with another process under our id', { epoch: BROKER_EPOCH + 1 }],
  ])('in an image %s we neither lead nor follow', async (_, registration) => {
    const { show, showBroker, leader, network, nextFetch, cluster } = await startReplicas();
    show(LED, {});
    await nextFetch();
    showBroker(1, registration);
    expect([leader(), network.openConnectionCount]).toEqual([NOT_LEADER_OR_FOLLOWER, 0]);
    cluster.brokerEpoch = 20;
    showBroker(1, { epoch: 20 });
    expect((await nextFetch()).request.replicaState.replicaEpoch).toBe(20);
  });

  test('a leader keeps serving while its new registration is not in the image yet', async () => {
    const { show, showBroker, leader, cluster } = await startReplicas();
    show(LED);
    cluster.brokerEpoch++;
    showBroker(3, null);
    expect(leader()).toBeInstanceOf(Leader);
  });

  test('a stopping broker leads and follows only where it is still counted on', async () => {
    const { show, showBroker, leader, nextFetch } = await startReplicas();
    showBroker(1, { isStopping: true });
    show(LED, {}, { isr: [2, 3] });
    expect(leader()).toBeInstanceOf(Leader);
    expect((await nextFetch()).wanted).toMatchObject([{ partition: 1 }]);
  });

  test('once closed it sends every request elsewhere, fetches nothing and heeds no image', async () => {
    const { show, replicas, leader, network, nextFetch, idle } = await startReplicas();
    show(LED, {});
    await nextFetch();
    replicas.close();
    show({ ...LED, leaderEpoch: 6 }, { leaderEpoch: 6 });
    await idle();
    expect([leader(), network.openConnectionCount]).toEqual([NOT_LEADER_OR_FOLLOWER, 0]);
  });
});

describe('reports', () => {
  test('log ends go together, each second and to each new controller, until there is a leader', async () => {
    const { show, change, givenLog, reports, clock, idle } = await startReplicas();
    await givenLog([3, 4]);
    show(LEADERLESS, LEADERLESS, { ...LEADERLESS, lastEligible: [2] });
    await idle();
    expect(reports).toMatchObject([
      [
        { partition: 0, leaderEpoch: 6, logEnd: { lastBatchEpoch: 4, offset: 2 } },
        { partition: 1, leaderEpoch: 6, logEnd: { lastBatchEpoch: -1, offset: 0 } },
      ],
    ]);
    await clock.advance(1000);
    await idle();
    change({ controllerEpoch: 2 });
    await idle();
    expect(reports).toHaveLength(3);
    show({ leaderEpoch: 7 }, { leaderEpoch: 7 }, { leaderEpoch: 7 });
    await clock.advance(5000);
    expect(reports).toHaveLength(3);
  });

  test('a controller that never answers does not keep its successor from hearing', async () => {
    const { show, change, controller, reports, idle } = await startReplicas();
    vi.spyOn(controller, 'reportReplicas').mockReturnValueOnce(new Promise(() => undefined));
    show(LEADERLESS);
    await idle();
    change({ controllerEpoch: 2 });
    await idle();
    expect(reports).toHaveLength(1);
  });

  test('a log end is reported only after the truncation under way', async () => {
    const { show, givenLog, nextFetch, disk, reports, idle } = await startReplicas();
    await givenLog([3, 3, 3]);
    show({});
    const syncs = disk.holdSyncs();
    (await nextFetch()).answer({ divergingEpoch: { epoch: 3, endOffset: 1 } });
    show(LEADERLESS);
    await idle();
    syncs.release();
    await until(() => reports.length > 0);
    expect(reports).toMatchObject([[{ logEnd: { offset: 1 } }]]);
  });

  test('a log on a failing disk stops following, is reported until the image shows it, and stays offline', async () => {
    const { show, nextFetch, disk, reports, clock, network, leader, folders, idle } = await startReplicas();
    show({});
    const fetch = await nextFetch();
    disk.fail({ operation: 'write', path: /\.log$/ });
    fetch.answer({ records: batchesFrom(0, [5]) });
    await idle();
    await clock.advance(1000);
    await idle();
    expect(reports).toMatchObject([[OFFLINE_REPORT], [OFFLINE_REPORT]]);
    show(SHOWN_OFFLINE);
    await clock.advance(5000);
    expect([reports.length, network.fetches, leader(), folders()]).toEqual([2, [], KAFKA_STORAGE_ERROR, ['orders-0']]);

    show({ isr: [2, 3], leaderEpoch: 7 });
    await idle();
    expect(reports.at(-1)).toMatchObject([{ ...OFFLINE_REPORT, leaderEpoch: 7 }]);
  });

  test('a leader whose log cannot be made is offline until it can, so that another takes over', async () => {
    const { show, disk, reports, clock, leader, idle } = await startReplicas();
    disk.fail({ operation: 'makeFolder', times: Infinity });
    show(LED, { ...LED, replicas: [1], isr: [1] });
    await idle();
    expect([leader(), reports]).toMatchObject([KAFKA_STORAGE_ERROR, [[OFFLINE_REPORT]]]);
    show(SHOWN_OFFLINE, { ...LED, replicas: [1], isr: [1] });
    await idle();
    disk.heal();
    await clock.advance(1000);
    await idle();
    expect(reports.at(-1)).toMatchObject([{ partition: 0, logEnd: { offset: 0 } }]);
  });
});

test('logs that the disk refuses are tried a few at a time, and all are made once it recovers', async () => {
  const { show, disk, store, clock, idle } = await startReplicas();
  disk.fail({ operation: 'makeFolder', times: Infinity });
  show(...Array.from({ length: 200 }, () => ({})));
  await idle();
  disk.resetCounts();
  await clock.advance(3000);
  expect(disk.counts.makeFolder).toBeLessThan(10);
  disk.heal();
  await clock.advance(1000);
  await until(() => store.logs().length === 200);
});

describe('a damaged replica', () => {
  async function startDamaged() {
    const before = await startReplicas();
    await before.givenLog([3, 3, 3]);
    await before.close();
    before.disk.erase('/data/orders-0/recovery-checkpoint');
    flipByte(before.disk, segmentPath(0), 66);
    const rig = await startReplicas({ disk: before.disk });
    expect(rig.log().isDamaged).toBe(true);
    return { ...rig, bytes: before.disk.contentOf(segmentPath(0)) };
  }

  test.each([
    ['names it the leader', LED],
    ['has it in sync', {}],
    ['has it out of sync but not offline', { isr: [2, 3] }],
    ['has it eligible', { ...SHOWN_OFFLINE, isr: [2], eligible: [1] }],
    ['has no leader', { ...LEADERLESS, offline: [1] }],
  ])('serves nothing and stays in place while the image %s', async (_, state) => {
    const { show, leader, network, folders, idle } = await startDamaged();
    show(state);
    await idle();
    expect([leader(), network.fetches, folders()]).toEqual([KAFKA_STORAGE_ERROR, [], ['orders-0']]);
  });

  test('is set aside with its bytes, and copied afresh once the image has it online again', async () => {
    const { show, disk, bytes, reports, network, nextFetch, folders, log, idle } = await startDamaged();
    show(SHOWN_OFFLINE);
    await until(() => reports.length > 0);
    await idle();
    expect([reports, network.fetches]).toMatchObject([[[{ logEnd: { lastBatchEpoch: -1, offset: 0 } }]], []]);
    const aside = folders().find((name) => name !== 'orders-0');
    expect(disk.contentOf(`/data/${aside}/00000000000000000000.log`)).toEqual(bytes);
    show({ ...SHOWN_OFFLINE, offline: [] });
    (await nextFetch()).answer({ records: batchesFrom(0, [3, 3]) });
    expect(await valuesOf(log())).toEqual(['0@3', '1@3']);
  });

  test('stays offline, with no second folder, when it cannot be set aside', async () => {
    const { show, disk, store, leader, clock, loggedAt } = await startDamaged();
    const create = vi.spyOn(store, 'create');
    vi.spyOn(disk, 'rename').mockImplementation(() => {
      throw new DiskError('failed', 'read-only');
    });
    show(SHOWN_OFFLINE);
    await clock.advance(5000);
    expect([leader(), create.mock.calls]).toEqual([KAFKA_STORAGE_ERROR, []]);
    expect(loggedAt('error').at(-1)).toMatchObject({ fields: { topic: 'orders', cause: 'read-only' } });
  });
});

describe('removal', () => {
  test('a replica goes when it is moved away, or was while we were down, and not before', async () => {
    const { show, givenLog, folders, loggedAt, idle } = await startReplicas();
    for (const partition of [0, 1]) await givenLog([3], { partition });
    show({ removing: [1] }, ELSEWHERE);
    await idle();
    expect(folders()).toEqual(['orders-0']);
    show(ELSEWHERE, ELSEWHERE);
    await idle();
    expect([folders(), loggedAt('warn')]).toEqual([[], []]);
  });

  test('one that comes back is made anew only when the old one is durably gone', async () => {
    const { show, givenLog, disk, store, nextFetch, idle } = await startReplicas();
    await givenLog([3]);
    const syncs = disk.holdSyncs();
    show(ELSEWHERE);
    show({ isr: [2, 3], adding: [1], leaderEpoch: 6 });
    await idle();
    expect(store.logs()).toEqual([]);
    syncs.release();
    expect((await nextFetch()).wanted).toMatchObject([{ fetchOffset: 0 }]);
  });

  test.each([
    [[1, 2], [ORDERS.topicId]],
    [[2], []],
  ])("a deleted topic's logs go when it waits for brokers %j", async (pendingBrokers, confirmations) => {
    const { change, givenLog, folders, confirmed, idle } = await startReplicas();
    await givenLog([3]);
    change({ deletions: new Map([[ORDERS.topicId, { name: 'orders', id: ORDERS.topicId, pendingBrokers }]]) });
    await idle();
    expect([folders(), confirmed]).toEqual([[], confirmations]);
  });

  test.each([
    ['its name to another topic', { id: 'successorAAAAAAAAAAAAA', partitions: [partitionImage(ELSEWHERE)] }],
    ['its topic fewer partitions', { partitions: [] }],
  ])('a log is kept when the metadata gives %s', async (_, topic) => {
    const { showTopic, givenLog, disk, loggedAt, idle } = await startReplicas();
    await givenLog([3]);
    showTopic(topic);
    await idle();
    expect([valuesIn(disk.contentOf(segmentPath(0))), loggedAt('warn').length]).toEqual([['0@3'], 1]);
  });

  test('a start warns of a missing folder only where no other broker has the records', async () => {
    const { show, logger } = await startReplicas();
    show({}, { ...LED, replicas: [1], isr: [1] }, { isr: [2, 3], adding: [1] });
    expect(logger.entries.filter(({ fields }) => 'partitions' in fields)).toMatchObject([
      { level: 'info', fields: { partitions: '0' } },
      { level: 'warn', fields: { partitions: '1' } },
    ]);
  });
});
