import { describe, expect, test } from 'vitest';
import { ErrorCode } from '../../src/protocol/error-codes';
import { ORDERS, until } from '../support/storage-rig';
import { batchesFrom, BROKER_EPOCH, partitionImage, startReplicas, valuesOf } from './replica-rig';
import { SESSION_ID, type ScriptedFetch } from './scripted-network';

const partitionsOf = ({ wanted }: ScriptedFetch) => wanted.map(({ partition }) => partition);

/** Follows partitions of broker 2, long after they arrived, with a poll of the full length parked. */
async function parkedOn(partitionCount: number) {
  const rig = await startReplicas();
  const states = Array.from({ length: partitionCount }, () => partitionImage());
  rig.showTopic({ partitions: states });
  await until(() => rig.store.logs().length === partitionCount);
  await rig.clock.advance(1000);
  (await rig.nextFetch()).answer();
  (await rig.nextFetch()).answer();
  const parked = await rig.nextFetch();
  expect(parked.request.maxWaitMs).toBe(500);
  return { ...rig, states, parked };
}

describe('connections', () => {
  test('each leader gets one, on the inter-broker listener, from a replica that names its registration', async () => {
    const { show, network, idle } = await startReplicas();
    show({ leader: 2 }, { leader: 3 }, { leader: 2 }, { leader: 1 });
    await idle();
    const sender = {
      clientId: 'millrace-broker-1',
      request: { replicaState: { replicaId: 1, replicaEpoch: BROKER_EPOCH } },
    };
    expect(network.fetches).toMatchObject([
      { ...sender, address: { host: 'broker-2', port: 9092 }, wanted: [{ partition: 0 }, { partition: 2 }] },
      { ...sender, address: { host: 'broker-3', port: 9092 }, wanted: [{ partition: 1 }] },
    ]);
  });

  test('a leader that registers at a new address is asked there at once', async () => {
    const { showBroker, nextFetch, parked } = await parkedOn(1);
    showBroker(2, { epoch: 11, endpoints: [{ listenerName: 'PLAINTEXT', host: 'elsewhere', port: 1 }] });
    expect(await nextFetch()).toMatchObject({ address: { host: 'elsewhere' }, request: { sessionEpoch: 0 } });
    expect(parked.isConnected).toBe(false);
  });

  test('an unreachable leader is tried ever more slowly, and the operator hears once of each turn of events', async () => {
    const { show, network, clock, nextFetch, loggedAt } = await startReplicas();
    network.refusesConnections = true;
    show({});
    await clock.advance(0);
    await clock.advance(20);
    expect([network.connectionCount, loggedAt('warn')]).toEqual([4, []]);
    await clock.advance(20_000);
    expect(network.connectionCount).toBeLessThan(35);
    network.refusesConnections = false;
    await clock.advance(1000);
    (await nextFetch()).answer();
    expect([loggedAt('warn').length, loggedAt('info').at(-1)?.message]).toEqual([1, 'Fetching from the leader again']);
  });

  test('a leader without the inter-broker listener is named to the operator', async () => {
    const { show, showBroker, clock, loggedAt } = await startReplicas();
    showBroker(2, { endpoints: [] });
    show({});
    await clock.advance(5000);
    expect(loggedAt('warn')).toMatchObject([{ fields: { leader: 2, cause: 'it has no listener named PLAINTEXT' } }]);
  });

  test('a leader that never answers is given up after the socket timeout', async () => {
    const { clock, parked, nextFetch } = await parkedOn(1);
    await clock.advance(30_502);
    expect([parked.isConnected, (await nextFetch()).request.sessionEpoch]).toEqual([false, 0]);
  });

  test('with nothing to follow there is no connection and no timer', async () => {
    const { show, network, clock, nextFetch, idle } = await startReplicas();
    const timersAtRest = clock.pendingTimers;
    show({}, {});
    (await nextFetch()).answer({ partitionIndex: 1, errorCode: ErrorCode.NOT_LEADER_OR_FOLLOWER });
    show({ leader: -1, leaderEpoch: 6 }, { leader: -1, leaderEpoch: 6 });
    await idle();
    expect([network.openConnectionCount, clock.pendingTimers]).toEqual([0, timersAtRest]);
  });
});

describe('the session', () => {
  test('names only the partitions that have changed, however many there are', async () => {
    const { parked, nextFetch, showTopic, states } = await parkedOn(300);
    expect(parked).toMatchObject({ request: { sessionId: SESSION_ID, sessionEpoch: 2 }, wanted: [], forgotten: [] });
    showTopic({ partitions: states.with(9, partitionImage({ leader: 1, leaderEpoch: 6 })) });
    parked.answer({ partitionIndex: 7, records: batchesFrom(0, [5]) }, { partitionIndex: 8, highWatermark: 0 });
    expect(await nextFetch()).toMatchObject({ wanted: [{ partition: 7, fetchOffset: 1 }], forgotten: [9] });
  });

  test('when the leader grants none, every request is whole, and the partition last served goes last', async () => {
    const { show, nextFetch } = await startReplicas();
    show({}, {}, {});
    const responses = [{ topicId: ORDERS.topicId, partitions: [{ partitionIndex: 0, records: batchesFrom(0, [5]) }] }];
    (await nextFetch()).respond({ sessionId: 0, responses });
    const second = await nextFetch();
    expect([second.request.sessionId, second.request.sessionEpoch, partitionsOf(second)]).toEqual([0, 0, [1, 2, 0]]);
  });

  test.each<[string, (fetch: ScriptedFetch) => void]>([
    ['forgets it', (fetch) => fetch.respond({ errorCode: ErrorCode.FETCH_SESSION_ID_NOT_FOUND, sessionId: 0 })],
    ['counts otherwise', (fetch) => fetch.respond({ errorCode: ErrorCode.INVALID_FETCH_SESSION_EPOCH, sessionId: 0 })],
    ['hangs up', (fetch) => fetch.hangUp()],
  ])('is opened again when the leader %s', async (_, lose) => {
    const { parked, nextFetch, clock, loggedAt } = await parkedOn(3);
    lose(parked);
    await clock.advance(2);
    const next = await nextFetch();
    expect([next.request.sessionEpoch, partitionsOf(next), loggedAt('warn')]).toEqual([0, [0, 1, 2], []]);
  });

  test('a leader that refuses whole requests is not asked in a loop', async () => {
    const { show, nextFetch, network, idle } = await startReplicas();
    show({});
    (await nextFetch()).respond({ errorCode: ErrorCode.CLUSTER_AUTHORIZATION_FAILED });
    await idle();
    expect(network.fetches).toEqual([]);
  });
});

describe('a parked poll', () => {
  test('is cut short for a new partition, and polls stay short while more may come', async () => {
    const { parked, nextFetch, showTopic, states, clock } = await parkedOn(2);
    showTopic({ partitions: [...states, partitionImage()] });
    await clock.advance(5);
    const next = await nextFetch();
    expect([parked.isConnected, partitionsOf(next), next.request.maxWaitMs]).toEqual([false, [0, 1, 2], 20]);
    showTopic({ partitions: [...states, partitionImage(), partitionImage()] });
    await clock.advance(20);
    expect(next.isConnected).toBe(true);
  });

  test('keeps its connection when the leader answers at once anyway', async () => {
    const { parked, nextFetch, showTopic, states, clock, network } = await parkedOn(2);
    showTopic({ partitions: [...states, partitionImage()] });
    parked.answer();
    await clock.advance(10);
    expect([partitionsOf(await nextFetch()), network.connectionCount, network.fetches]).toEqual([[2], 1, []]);
  });
});

describe('a late reply', () => {
  const late = { partitionIndex: 0, records: batchesFrom(0, [5]), highWatermark: 1 };

  test.each([
    ['we lead', [{ leader: 1, leaderEpoch: 6 }]],
    ['another broker leads', [{ leader: 3, leaderEpoch: 6 }]],
    ['the same broker leads in a new epoch', [{ leaderEpoch: 6 }]],
    ['leadership has left and returned', [{ leader: 1, leaderEpoch: 6 }, { leaderEpoch: 7 }]],
  ])('is dropped once %s', async (_, changes) => {
    const { parked, showTopic, states, log } = await parkedOn(2);
    for (const change of changes) showTopic({ partitions: states.with(0, partitionImage(change)) });
    parked.answer(late, { ...late, partitionIndex: 1 });
    expect([log(0).logEndOffset, log(1).logEndOffset]).toEqual([0, 1]);
  });

  test('leaves a follower in a new epoch to be told everything afresh', async () => {
    const { parked, showTopic, states, nextFetch } = await parkedOn(2);
    showTopic({ partitions: states.with(0, partitionImage({ leaderEpoch: 6 })) });
    parked.answer(late);
    expect(await nextFetch()).toMatchObject({
      request: { sessionEpoch: 0 },
      wanted: [{ partition: 1 }, { partition: 0, currentLeaderEpoch: 6 }],
    });
  });

  test('is dropped when it is for an earlier topic of the same name', async () => {
    const { show, showTopic, nextFetch, store } = await startReplicas();
    show({});
    const first = await nextFetch();
    const id = 'successorAAAAAAAAAAAAA';
    const deletions = new Map([[ORDERS.topicId, { name: 'orders', id: ORDERS.topicId, pendingBrokers: [1] }]]);
    showTopic({ id, partitions: [partitionImage()] }, { deletions });
    first.answer(late);
    const second = await nextFetch();
    second.answer(late);
    expect([second.request.topics[0]!.topicId, store.get(id, 0)!.logEndOffset]).toEqual([id, 0]);
  });

  test('counts once when it names a partition twice, and not at all for one that we never asked for', async () => {
    const { parked, log } = await parkedOn(1);
    parked.answer(late, { divergingEpoch: { epoch: 5, endOffset: 0 } }, { ...late, partitionIndex: 9 });
    expect([log().whenSettled(), await valuesOf(log())]).toEqual([undefined, ['0@5']]);
  });
});

describe('an error on one partition', () => {
  test('takes it out for a time that doubles from 2 ms, while the others go on, and all is quiet', async () => {
    const { parked, nextFetch, clock, log, loggedAt } = await parkedOn(2);
    const waits = [];
    let fetch = parked;
    for (let round = 0; round < 8; round++) {
      fetch.answer({ partitionIndex: 0, errorCode: ErrorCode.UNKNOWN_LEADER_EPOCH });
      const without = await nextFetch();
      expect(without.forgotten).toEqual([0]);
      waits.push(without.request.maxWaitMs);
      await clock.advance(without.request.maxWaitMs);
      without.answer({ partitionIndex: 1, records: batchesFrom(round, [5]) });
      fetch = await nextFetch();
      expect(partitionsOf(fetch).toSorted()).toEqual([0, 1]);
    }
    expect([waits, log(1).logEndOffset, loggedAt('warn')]).toEqual([[2, 4, 8, 16, 32, 64, 128, 256], 8, []]);

    fetch.answer({ partitionIndex: 0 });
    (await nextFetch()).answer({ partitionIndex: 0, errorCode: ErrorCode.NOT_LEADER_OR_FOLLOWER });
    expect((await nextFetch()).request.maxWaitMs).toBe(2);
  });

  test('that hits hundreds alike makes one line in the log', async () => {
    const { parked, states, loggedAt } = await parkedOn(300);
    parked.answer(...states.map((_, partitionIndex) => ({ partitionIndex, errorCode: ErrorCode.KAFKA_STORAGE_ERROR })));
    expect(loggedAt('warn')).toMatchObject([{ fields: { leader: 2, cause: 'KAFKA_STORAGE_ERROR' } }]);
  });
});
