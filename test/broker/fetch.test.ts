import { randomBytes } from 'node:crypto';
import { describe, expect, test, vi } from 'vitest';
import { applyRequest } from '../../src/broker/fetch/fetch-target';
import { ALLOW_ALL } from '../../src/broker/authorization/authorizer';
import { FetchSessions } from '../../src/broker/fetch/fetch-sessions';
import { handleFetch } from '../../src/broker/handlers/fetch';
import { fetchApi, type FetchRequestInput, type FetchResponse } from '../../src/protocol/apis/fetch';
import { offsetForLeaderEpochApi } from '../../src/protocol/apis/offset-for-leader-epoch';
import { ErrorCode } from '../../src/protocol/error-codes';
import { makeBatch, offsetsIn, readBatches, valuesIn } from '../support/batches';
import { FakeClock } from '../support/fake-clock';
import { startFaultyBroker } from '../support/faulty-broker';
import { connectRecordClient, wantedPartitions } from '../support/record-client';
import { seededRandom } from '../support/seeded-random';
import { startTestBroker } from '../support/test-broker';

async function withTopic(partitions = 1, topicSettings = {}, settings = {}) {
  const broker = await startFaultyBroker(settings);
  await broker.client.createTopic('orders', partitions, topicSettings);
  const reader = await broker.connect();
  return {
    ...broker,
    reader,
    /** Resolves once the fetch is waiting, with a record of its reply. */
    async park(fetchOffset: number, options: Parameters<typeof reader.fetch>[1]) {
      const timersBefore = broker.clock.pendingTimers;
      const answered = vi.fn();
      const reply = reader.fetch(fetchOffset, { maxWaitMs: 500, minBytes: 1, ...options }).finally(answered);
      await vi.waitFor(() => expect(broker.clock.pendingTimers).toBe(timersBefore + 1), 30_000);
      return { reply, answered };
    },
  };
}

const valuesByPartition = ({ responses }: FetchResponse) =>
  responses.flatMap(({ partitions }) => partitions.map((each) => [each.partitionIndex, valuesIn(each.records)]));

test.each(['tuned', 'portable'])(
  'on the %s data path, a slow reader of many replies gets each intact, though the topic is deleted meanwhile',
  async (dataPath) => {
    const broker = await startTestBroker({ 'millrace.data.path': dataPath });
    const [writer, reader] = [await connectRecordClient(broker.port), await connectRecordClient(broker.port)];
    await writer.createTopic();
    const sizes = Array.from({ length: 60 }, (_, index) => (index % 3 === 0 ? 700_000 : 100 + index * 500));
    const values = sizes.map((size) => randomBytes(size / 2).toString('hex'));
    for (const value of values) await writer.produce(makeBatch([value]));

    reader.wire.socket.pause();
    const replies = values.map((_, offset) => reader.fetch(offset, { partitionMaxBytes: 1 }));
    await writer.listOffset(-1);
    reader.wire.socket.resume();
    const fetched = (await Promise.all(replies)).flatMap(({ records }) => valuesIn(records));
    expect(fetched.map((value, index) => value === values[index])).toEqual(values.map(() => true));

    const whole = reader.fetch(0);
    await new Promise((resolve) => reader.wire.socket.once('data', () => resolve(reader.wire.socket.pause())));
    await writer.deleteTopic();
    reader.wire.socket.resume();
    expect(readBatches((await whole).records)).toHaveLength(values.length);
  },
);

test.each([true, false])('a fetch starts with the whole batch that holds its offset (cached: %s)', async (cached) => {
  const { client, disk } = await withTopic(1, { 'index.interval.bytes': 500 });
  for (let batch = 0; batch < 400; batch++) await client.produce(makeBatch(['a', 'b', 'c']));
  disk.cached = cached;
  disk.resetCounts();
  for (const offset of [0, 1, 5, 301, 1199]) {
    const base = offset - (offset % 3);
    expect(offsetsIn((await client.fetch(offset, { partitionMaxBytes: 1 })).records)).toEqual([
      base,
      base + 1,
      base + 2,
    ]);
  }
  expect(disk.counts[cached ? 'read' : 'readSync']).toBeUndefined();
});

test('only the first partition with records may pass the byte limit', async () => {
  const { client } = await withTopic(3);
  for (const partition of [1, 2]) await client.produce(makeBatch([`large ${partition}`]), { partition });
  const topics = wantedPartitions([0, 1, 2].map((partition) => ({ partition })));
  const reply = await client.wire.send(fetchApi, 12, { maxBytes: 10, topics });
  expect(reply.responses[0]!.partitions.map(({ records }) => records!.length > 0)).toEqual([false, true, false]);
});

test('however high the limits are set, a reply stays within what a frame can hold', () => {
  const file = { release: vi.fn() };
  const read = (_offset: number, length: number) => ({ errorCode: 0, region: { file, position: 0, length } });
  const leader = { checkEpoch: () => 0, log: { logStartOffset: 0, highWatermark: 1, logEndOffset: 1, read } };
  const replies = { build: vi.fn() };
  const parts = {
    leaders: { byName: () => ({ leader: () => leader }) },
    sessions: new FetchSessions(0, { clock: new FakeClock(), random: seededRandom(1) }),
    replies,
    fetchMaxBytes: 2 ** 31 - 1,
    authorizer: ALLOW_ALL,
  };
  const partitions = [0, 1].map((partition) => ({ partition, fetchOffset: 0, partitionMaxBytes: 2 ** 31 - 1 }));
  const request = { isolationLevel: 0, sessionEpoch: -1, maxBytes: 2 ** 31 - 1, replicaState: {} };
  handleFetch(parts, { ...request, topics: [{ topic: 'orders', partitions }] }, { apiVersion: 12, reply: vi.fn() });
  expect(replies.build.mock.calls[0]![1].map(({ region }) => region.length)).toEqual([2 ** 30, 0]);
});

test('an offset outside the log is an error with no offsets in it', async () => {
  const { client } = await withTopic();
  await client.produce(makeBatch(['a']));
  for (const offset of [-1, 2, 2 ** 63]) {
    expect(await client.fetch(offset, { maxWaitMs: 60_000, minBytes: 1 })).toMatchObject({
      errorCode: ErrorCode.OFFSET_OUT_OF_RANGE,
      highWatermark: -1,
      logStartOffset: -1,
    });
  }
});

describe('a fetch with too little to return', () => {
  test('is answered as soon as a record arrives', async () => {
    const { client, park } = await withTopic();
    const { reply } = await park(0, {});
    await client.produce(makeBatch(['a']));
    expect(valuesIn((await reply).records)).toEqual(['a']);
  });

  test('waits for minBytes, counting what was there before', async () => {
    const { client, park } = await withTopic();
    const batch = makeBatch(['a']);
    await client.produce(batch);
    const { reply } = await park(0, { minBytes: batch.length * 3 });
    await client.produce(batch);
    await client.listOffset(-1);
    await client.produce(batch);
    expect(offsetsIn((await reply).records)).toEqual([0, 1, 2]);
  });

  test('returns what there is when its time is up, and holds no file while it waits', async () => {
    const { client, park, clock, disk } = await withTopic();
    await client.produce(makeBatch(['a']));
    const { reply, answered } = await park(0, { minBytes: 10_000 });
    await clock.advance(499);
    await client.listOffset(-1);
    expect(answered).not.toHaveBeenCalled();
    await clock.advance(1);
    expect(valuesIn((await reply).records)).toEqual(['a']);
    await client.deleteTopic();
    expect([...disk.openFiles].filter(({ path }) => path.includes('orders'))).toEqual([]);
  });

  test('does not wait at the end of a segment that has another after it', async () => {
    const { client } = await withTopic(1, { 'internal.segment.bytes': 100 });
    for (const value of ['a', 'b']) await client.produce(makeBatch([value]));
    expect(valuesIn((await client.fetch(0, { maxWaitMs: 60_000, minBytes: 10_000 })).records)).toEqual(['a']);
  });

  test('is answered when its topic is deleted', async () => {
    const { client, park } = await withTopic();
    const { reply } = await park(0, {});
    await client.deleteTopic();
    expect((await reply).errorCode).toBe(ErrorCode.UNKNOWN_TOPIC_OR_PARTITION);
  });

  test('is forgotten when its client leaves', async () => {
    const { reader, park, clock } = await withTopic();
    const { reply } = await park(0, { maxWaitMs: 2 ** 31 - 1 });
    const timers = clock.pendingTimers;
    void reader.wire.close();
    await expect(reply).rejects.toThrow(/Closed/);
    // Its own deadline, and the connection's.
    await vi.waitFor(() => expect(clock.pendingTimers).toBe(timers - 2), 30_000);
  });
});

describe('a fetch session', () => {
  async function opened(settings = {}) {
    const broker = await withTopic(3, {}, settings);
    const send = (request: FetchRequestInput) => broker.reader.wire.send(fetchApi, 12, request);
    const open = () =>
      send({ sessionEpoch: 0, topics: wantedPartitions([0, 1, 2].map((partition) => ({ partition }))) });
    const { sessionId } = await open();
    let epoch = 0;
    const next = (request: FetchRequestInput = {}) => send({ sessionId, sessionEpoch: ++epoch, ...request });
    return { ...broker, send, open, sessionId, next };
  }

  test('reports only the partitions that changed, and can forget one', async () => {
    const { client, next } = await opened();
    expect(valuesByPartition(await next())).toEqual([]);
    for (const partition of [1, 2]) await client.produce(makeBatch([`in ${partition}`]), { partition });
    expect(valuesByPartition(await next({ forgottenTopicsData: [{ topic: 'orders', partitions: [2] }] }))).toEqual([
      [1, ['in 1']],
    ]);
    expect(valuesByPartition(await next({ topics: wantedPartitions([{ partition: 1, fetchOffset: 1 }]) }))).toEqual([]);
  });

  test('serves its partitions in turn under a tight byte limit', async () => {
    const { client, next } = await opened();
    for (const partition of [0, 1, 2]) await client.produce(makeBatch([`in ${partition}`]), { partition });
    const served = [];
    for (let round = 0; round < 4; round++) {
      served.push(...valuesByPartition(await next({ maxBytes: 1 })).flatMap(([, values]) => values));
    }
    expect(served).toEqual(['in 0', 'in 1', 'in 2', 'in 0']);
  });

  test('refuses a wrong epoch or a change to topic ids, and is gone once it is closed', async () => {
    const { send, sessionId, next, reader } = await opened();
    expect((await send({ sessionId, sessionEpoch: 2 })).errorCode).toBe(ErrorCode.INVALID_FETCH_SESSION_EPOCH);
    const byId = await reader.wire.send(fetchApi, 13, { sessionId, sessionEpoch: 1 });
    expect(byId.errorCode).toBe(ErrorCode.FETCH_SESSION_TOPIC_ID_ERROR);
    await send({ sessionId, sessionEpoch: -1 });
    expect((await next()).errorCode).toBe(ErrorCode.FETCH_SESSION_ID_NOT_FOUND);
  });

  test('may be opened with no partitions', async () => {
    const { send } = await opened();
    expect((await send({ sessionEpoch: 0 })).sessionId).not.toBe(0);
  });

  test('tells a reader by id whether its topic was deleted or made anew', async () => {
    const { client } = await startFaultyBroker();
    const { topicId } = await client.createTopic();
    const topics = [{ topicId, partitions: [{}] }];
    const { sessionId } = await client.wire.send(fetchApi, 13, { sessionEpoch: 0, topics });
    const read = async (request: FetchRequestInput) =>
      (await client.wire.send(fetchApi, 13, request)).responses[0]!.partitions[0]!;
    await client.deleteTopic();
    expect((await read({ sessionId, sessionEpoch: 1 })).errorCode).toBe(ErrorCode.UNKNOWN_TOPIC_OR_PARTITION);
    await client.createTopic();
    expect((await read({ sessionId, sessionEpoch: 2 })).errorCode).toBe(ErrorCode.INCONSISTENT_TOPIC_ID);
    expect(await read({ topics })).toMatchObject({ errorCode: ErrorCode.UNKNOWN_TOPIC_ID, abortedTransactions: [] });
  });

  test('gives way to a new one only after two minutes unused', async () => {
    const { open, next, clock } = await opened({ 'max.incremental.fetch.session.cache.slots': 1 });
    await clock.advance(119_000);
    expect((await open()).sessionId).toBe(0);
    await clock.advance(1000);
    expect((await open()).sessionId).not.toBe(0);
    expect((await next()).errorCode).toBe(ErrorCode.FETCH_SESSION_ID_NOT_FOUND);
  });
});

test('after a power cut took records that a consumer had read, its leader epoch shows where the logs part', async () => {
  const first = await withTopic();
  await first.client.produce(makeBatch(['kept']));
  await first.clock.advance(60_000);
  await first.client.produce(makeBatch(['lost']));
  const { client } = await startFaultyBroker({}, first.disk.afterPowerLoss());
  for (const value of ['new 1', 'new 2']) await client.produce(makeBatch([value]));

  expect((await client.fetch(2, { currentLeaderEpoch: 0 })).errorCode).toBe(ErrorCode.FENCED_LEADER_EPOCH);
  expect((await client.fetch(2, { currentLeaderEpoch: 2 })).errorCode).toBe(ErrorCode.UNKNOWN_LEADER_EPOCH);
  expect(await client.fetch(2, { currentLeaderEpoch: 1, lastFetchedEpoch: 0 })).toMatchObject({
    divergingEpoch: { epoch: 0, endOffset: 1 },
    records: Buffer.alloc(0),
  });
  const topics = [{ topic: 'orders', partitions: [{ partition: 0, currentLeaderEpoch: 1, leaderEpoch: 0 }] }];
  const reply = await client.wire.send(offsetForLeaderEpochApi, 4, { topics });
  expect(reply.topics[0]!.partitions).toEqual([{ errorCode: 0, partition: 0, leaderEpoch: 0, endOffset: 1 }]);
});

test('any negative leader epoch in a fetch means that the client knows none', async () => {
  const { client } = await withTopic();
  expect((await client.fetch(0, { currentLeaderEpoch: -2 })).errorCode).toBe(ErrorCode.NONE);
});

test('a huge topic name is not copied for each of its partitions', () => {
  const partitions = [{ partition: 0 }, { partition: 1 }];
  const topics = ['x', 'y'].map((letter) => ({ topic: letter.repeat(30_000), partitions }));
  const keys = [...applyRequest(new Map(), { topics }, false).keys()];
  expect(keys).toHaveLength(4);
  expect(keys.join('').length).toBeLessThan(100);
});
