import { describe, expect, test } from 'vitest';
import { handleDescribeProducers, MAX_DESCRIBED_PRODUCERS } from '../../../src/broker/handlers/describe-producers';
import { handleProduce } from '../../../src/broker/handlers/produce';
import { handleTxnOffsetCommit } from '../../../src/broker/handlers/txn-offset-commit';
import { handleWriteTxnMarkers } from '../../../src/broker/handlers/write-txn-markers';
import { MarkerWriter } from '../../../src/broker/transactions/marker-writer';
import { WriteGate } from '../../../src/broker/transactions/write-gate';
import type { AddRequest } from '../../../src/coordinator/transaction/add-partitions';
import { describeProducersApi } from '../../../src/protocol/apis/describe-producers';
import { produceApi } from '../../../src/protocol/apis/produce';
import { txnOffsetCommitApi } from '../../../src/protocol/apis/txn-offset-commit';
import { writeTxnMarkersApi } from '../../../src/protocol/apis/write-txn-markers';
import { ErrorCode, errorNameOf } from '../../../src/protocol/error-codes';
import type { RequestInputOf } from '../../../src/protocol/schema/api';
import { MAX_PRODUCERS_PER_LOG } from '../../../src/storage/producer-states';
import { fetch, send } from '../../leader/leader-requests';
import { leaderRig, type LeaderRigOptions } from '../../leader/leader-rig';
import type { BatchOptions } from '../../support/batches';
import { settle } from '../../support/fake-clock';
import { range } from '../../support/storage-rig';
import { transactionalBatch } from '../../support/transactional-client';

const PRODUCER = { producerId: 7, producerEpoch: 3 };
const [OLDER, VERSION_2] = [11, 12];
const ALONE = { replicas: [1], isr: [1] };

const batch = (options: BatchOptions = {}) => transactionalBatch(['a'], { ...PRODUCER, ...options });

/** The leader of `orders`. The test plays the transaction coordinator. */
async function gateRig({ verifies = true, ...options }: LeaderRigOptions & { verifies?: boolean } = {}) {
  const rig = await leaderRig({ partitions: 2, state: ALONE, ...options });
  const questions: (AddRequest & { answer(errorCode?: ErrorCode): void })[] = [];
  const writeGate = new WriteGate({
    verifiesOlderProtocol: () => verifies,
    ask: (request) =>
      new Promise((resolve) => {
        questions.push({ ...request, answer: (code = ErrorCode.NONE) => resolve(request.partitions.map(() => code)) });
      }),
  });
  const markers = new MarkerWriter({ ...rig, leaders: rig.parts.leaders });
  const parts = { ...rig.parts, writeGate, markers };

  /** Its reply is the names of the errors. */
  function produce(
    version: number,
    writes: [number, Buffer][] = [[0, batch()]],
    fields: RequestInputOf<typeof produceApi> = {},
  ) {
    const topicData = [{ name: 'orders', partitionData: writes.map(([index, records]) => ({ index, records })) }];
    return send(
      [produceApi, version],
      { transactionalId: 'transfers', acks: 1, topicData, ...fields },
      (request, exchange) => handleProduce(parts, request, exchange),
      ({ responses }) => responses[0]!.partitionResponses.map(({ errorCode }) => errorNameOf(errorCode)).join(),
    );
  }

  return {
    ...{ ...rig, parts, questions, produce },
    /** Opens the producer's transaction in partition 0. */
    begin: () => rig.leader().append(batch()),
    /** The coordinator's abort marker: of the next epoch in version 2. */
    mark(transactionVersion: 1 | 2, producerEpoch = PRODUCER.producerEpoch + transactionVersion - 1) {
      const marker = { ...PRODUCER, producerEpoch, coordinatorEpoch: 5, isCommit: false, transactionVersion };
      return markers.write(marker, [{ topic: 'orders', partition: 0 }]);
    },
  };
}

describe("a transaction's write", () => {
  test.each([
    [OLDER, 'verify'],
    [VERSION_2, 'add-on-write'],
  ])('of Produce %i waits for the coordinator only when it is the first', async (version, mode) => {
    const rig = await gateRig();
    const first = rig.produce(version);
    expect([await first.reply(), rig.log.logEndOffset]).toEqual([undefined, 0]);
    rig.questions[0]!.answer();
    expect(await first.reply()).toBe('NONE');
    expect(await rig.produce(version, [[0, batch({ baseSequence: 1 })]]).reply()).toBe('NONE');
    expect(rig.questions).toMatchObject([{ ...PRODUCER, mode }]);
  });

  test('asks about each partition of its request once, however often that is named', async () => {
    const rig = await gateRig();
    const writes = range(0, 6).map((at): [number, Buffer] => [at % 2, batch({ baseSequence: at >> 1 })]);
    const sent = rig.produce(VERSION_2, writes);
    expect(rig.questions).toMatchObject([{ partitions: [{ partition: 0 }, { partition: 1 }] }]);
    rig.questions[0]!.answer();
    expect(await sent.reply()).toBe('NONE,NONE,NONE,NONE,NONE,NONE');
  });

  describe.each([
    [OLDER, 1, 'INVALID_TXN_STATE'],
    [VERSION_2, 2, 'INVALID_PRODUCER_EPOCH'],
  ] as const)('of Produce %i is refused when its marker comes', (version, transactionVersion, error) => {
    test("before the coordinator's consent does", async () => {
      const rig = await gateRig();
      const sent = rig.produce(version);
      await rig.mark(transactionVersion);
      rig.questions[0]!.answer();
      expect([await sent.reply(), rig.log.logEndOffset]).toEqual([error, 1]);
    });

    test('while its batch is being checked, though the transaction was open', async () => {
      const rig = await gateRig();
      rig.begin();
      const verdict = { batch: batch({ baseSequence: 1 }) };
      Object.assign(rig.parts, { validator: { validate: () => rig.mark(transactionVersion).then(() => verdict) } });
      expect(await rig.produce(version, [[0, verdict.batch]]).reply()).toBe(error);
      expect([rig.log.lastStableOffset, rig.log.logEndOffset]).toEqual([2, 2]);
    });
  });

  test('of version 2 is not harmed by the marker of the transaction before, nor by a late copy of that', async () => {
    const rig = await gateRig();
    const sent = rig.produce(VERSION_2);
    await rig.mark(2, PRODUCER.producerEpoch);
    rig.questions[0]!.answer();
    expect(await sent.reply()).toBe('NONE');
    expect(await rig.mark(2, PRODUCER.producerEpoch)).toEqual([ErrorCode.INVALID_PRODUCER_EPOCH]);
    expect(rig.log.hasOpenTransaction(PRODUCER.producerId)).toBe(true);
  });

  test("is refused by a leader that began after the coordinator was asked, which wouldn't know of a marker", async () => {
    const rig = await gateRig();
    const sent = rig.produce(OLDER);
    await rig.mark(1);
    rig.change({ leaderEpoch: 1 });
    rig.questions[0]!.answer();
    expect([await sent.reply(), rig.log.logEndOffset]).toEqual(['NOT_LEADER_OR_FOLLOWER', 1]);
  });

  test.each([OLDER, VERSION_2])(
    "of Produce %i can't overtake one that waits on another connection",
    async (version) => {
      const rig = await gateRig();
      const [first, second] = [rig.produce(version), rig.produce(version, [[0, batch({ baseSequence: 1 })]])];
      rig.questions[1]!.answer();
      expect(await second.reply()).toBe('OUT_OF_ORDER_SEQUENCE_NUMBER');
      rig.questions[0]!.answer();
      expect(await first.reply()).toBe('NONE');
    },
  );

  test.each([
    [10, 'TRANSACTION_ABORTABLE', 'INVALID_TXN_STATE'],
    [OLDER, 'TRANSACTION_ABORTABLE', 'TRANSACTION_ABORTABLE'],
    [OLDER, 'CONCURRENT_TRANSACTIONS', 'NOT_ENOUGH_REPLICAS'],
    [VERSION_2, 'CONCURRENT_TRANSACTIONS', 'CONCURRENT_TRANSACTIONS'],
    [VERSION_2, 'PRODUCER_FENCED', 'INVALID_PRODUCER_EPOCH'],
    [VERSION_2, 'NOT_COORDINATOR', 'NOT_ENOUGH_REPLICAS'],
    [VERSION_2, 'NETWORK_EXCEPTION', 'NOT_ENOUGH_REPLICAS'],
  ] as const)("of Produce %i hears the coordinator's %s as %s", async (version, answer, error) => {
    const rig = await gateRig();
    const sent = rig.produce(version);
    rig.questions[0]!.answer(ErrorCode[answer]);
    expect([await sent.reply(), rig.log.logEndOffset]).toEqual([error, 0]);
  });

  test("can't ride on another producer's consent, or go without a transactional id", async () => {
    const rig = await gateRig();
    rig.begin();
    const own = batch({ baseSequence: 1 });
    const sent = rig.produce(VERSION_2, [
      [0, own],
      [0, batch({ producerId: 8 })],
    ]);
    expect(await sent.reply()).toBe('NONE,INVALID_PRODUCER_ID_MAPPING');
    const nameless = rig.produce(VERSION_2, [[1, batch()]], { transactionalId: null });
    expect(await nameless.reply()).toBe('TRANSACTIONAL_ID_AUTHORIZATION_FAILED');
  });

  test('is not verified when that is turned off, but version 2 still adds its partition', async () => {
    const rig = await gateRig({ verifies: false });
    expect(await rig.produce(OLDER).reply()).toBe('NONE');
    rig.produce(VERSION_2, [[1, batch()]]);
    expect(rig.questions).toMatchObject([{ mode: 'add-on-write' }]);
  });

  test("of offsets is refused when its marker comes before the coordinator's consent", async () => {
    const rig = await gateRig();
    const orders = rig.parts.leaders.byName('orders')!;
    const leaders = { ...rig.parts.leaders, byName: () => ({ ...orders, leader: () => rig.leader() }) };
    const parts = { ...rig.parts, leaders, groups: { commitOffsets: async () => [ErrorCode.NONE] } };
    const topics = [{ name: 'orders', partitions: [{ partitionIndex: 0 }] }];
    const request = { ...PRODUCER, transactionalId: 'transfers', groupId: 'billing', topics };
    const sent = send([txnOffsetCommitApi, 4], request, handleTxnOffsetCommit.bind(undefined, parts));
    await rig.mark(1);
    rig.questions[0]!.answer();
    expect(await sent.reply()).toMatchObject({
      topics: [{ partitions: [{ errorCode: ErrorCode.INVALID_TXN_STATE }] }],
    });
  });
});

describe('a read_committed fetch that waits', () => {
  const READ_COMMITTED = { isolationLevel: 1 };

  test('sleeps through records behind an open transaction, and is woken by its marker', async () => {
    const rig = await gateRig();
    const sent = fetch(rig, [{}], READ_COMMITTED);
    rig.begin();
    rig.append(['b']);
    expect(await sent.reply()).toBeUndefined();
    await rig.mark(2);
    expect((await sent.reply())?.partitions).toMatchObject([
      { lastStableOffset: 3, abortedTransactions: [{ producerId: 7, firstOffset: 0 }], values: { length: 3 } },
    ]);
  });

  test('is not woken by a marker until that is committed', async () => {
    const rig = await gateRig({ state: { replicas: [1, 2], isr: [1, 2] } });
    rig.begin();
    rig.fetched(2, 1);
    const sent = fetch(rig, [{}], READ_COMMITTED);
    void rig.mark(2);
    expect(await sent.reply()).toBeUndefined();
    rig.fetched(2, 2);
    expect((await sent.reply())?.partitions).toMatchObject([{ lastStableOffset: 2 }]);
  });

  test('gets no records when its time is up', async () => {
    const rig = await gateRig();
    rig.begin();
    const sent = fetch(rig, [{}], READ_COMMITTED);
    await rig.clock.advance(500);
    expect((await sent.reply())?.partitions).toMatchObject([{ highWatermark: 1, lastStableOffset: 0, values: [] }]);
  });
});

describe('an operator', () => {
  type Rig = Awaited<ReturnType<typeof gateRig>>;

  function describeProducers({ parts }: Rig, partitionIndexes: number[]) {
    return send(
      [describeProducersApi, 0],
      { topics: [{ name: 'orders', partitionIndexes }] },
      (request, exchange) => handleDescribeProducers(parts, request, exchange),
      ({ topics }) => topics[0]!.partitions,
    );
  }

  function abort({ parts }: Rig, fields: object = {}) {
    const marker = { ...PRODUCER, coordinatorEpoch: 5, topics: [{ name: 'orders', partitionIndexes: [0] }], ...fields };
    return send(
      [writeTxnMarkersApi, 1],
      { markers: [marker] },
      (request) => handleWriteTxnMarkers(parts, request),
      ({ markers }) => errorNameOf(markers[0]!.topics[0]!.partitions[0]!.errorCode),
    ).reply();
  }

  test('finds where a hanging transaction began, and aborts it', async () => {
    const rig = await gateRig();
    rig.append(['plain']);
    rig.begin();
    expect(await describeProducers(rig, [0, 1, 2]).reply()).toMatchObject([
      { activeProducers: [{ ...PRODUCER, lastSequence: 0, currentTxnStartOffset: 1, coordinatorEpoch: -1 }] },
      { errorCode: ErrorCode.NONE, activeProducers: [] },
      { errorCode: ErrorCode.UNKNOWN_TOPIC_OR_PARTITION },
    ]);
    expect([await abort(rig), rig.log.lastStableOffset]).toEqual(['NONE', 3]);
    expect(await describeProducers(rig, [0]).reply()).toMatchObject([
      { activeProducers: [{ currentTxnStartOffset: -1, coordinatorEpoch: 5 }] },
    ]);
  });

  test.each([
    [{ producerEpoch: 2 }, 'INVALID_PRODUCER_EPOCH'],
    [{ coordinatorEpoch: 4 }, 'TRANSACTION_COORDINATOR_FENCED'],
    [{ producerId: -1 }, 'INVALID_REQUEST'],
    [{ producerId: 2 ** 63 }, 'INVALID_REQUEST'],
  ])("can't abort with %o", async (fields, error) => {
    const rig = await gateRig();
    await rig.mark(1);
    rig.begin();
    expect([await abort(rig, fields), rig.log.logEndOffset]).toEqual([error, 2]);
  });

  test('hears of each partition once, however often it is named', async () => {
    const rig = await gateRig();
    const reply = await describeProducers(rig, [0, 1, 0, 0]).reply();
    expect(reply?.map(({ partitionIndex }) => partitionIndex)).toEqual([0, 1]);
  });

  test('hears of a limited number of producers, and other work goes on while they are gathered', async () => {
    const count = MAX_DESCRIBED_PRODUCERS / MAX_PRODUCERS_PER_LOG;
    const rig = await gateRig({ partitions: count + 1 });
    const producers = new Array(MAX_PRODUCERS_PER_LOG);
    for (const log of rig.logs) log.activeProducers = () => producers;
    const request = { topics: [{ name: 'orders', partitionIndexes: range(0, count + 1) }] };
    const describing = handleDescribeProducers(rig.parts, request, {});
    expect(await Promise.race([describing, settle().then(() => 'other work')])).toBe('other work');
    const errorCodes = (await describing).topics![0]!.partitions!.map(({ errorCode }) => errorCode ?? ErrorCode.NONE);
    expect(errorCodes).toEqual([...range(0, count).map(() => ErrorCode.NONE), ErrorCode.INVALID_REQUEST]);
  });
});
