import { randomBytes } from 'node:crypto';
import { describe, expect, test, vi } from 'vitest';
import { produceApi } from '../../src/protocol/apis/produce';
import { ErrorCode } from '../../src/protocol/error-codes';
import { BatchField } from '../../src/protocol/records/batch-header';
import { ALL_CODECS, editBatch, makeBatch, offsetsIn, readBatches, valuesIn } from '../support/batches';
import { startFaultyBroker } from '../support/faulty-broker';
import { connectRecordClient, produceRequest } from '../support/record-client';
import { startTestBroker } from '../support/test-broker';

const numbered = (producerId: number, baseSequence: number, producerEpoch = 0) =>
  makeBatch([`record ${baseSequence}`], { producerId, baseSequence, producerEpoch });

async function withTopic(partitions = 1, topicSettings = {}) {
  const broker = await startFaultyBroker();
  await broker.client.createTopic('orders', partitions, topicSettings);
  return broker;
}

describe.each(['tuned', 'portable'])('on the %s data path', (dataPath) => {
  async function connected(partitions: number) {
    const broker = await startTestBroker({ 'millrace.data.path': dataPath });
    const client = await connectRecordClient(broker.port);
    await client.createTopic('orders', partitions);
    return client;
  }

  test('pipelined batches of every size and codec are stored in order, byte for byte as they were sent', async () => {
    const client = await connected(1);
    const batches = Array.from({ length: 100 }, (_, index) =>
      makeBatch([randomBytes(index % 9 === 0 ? 900_000 : index * 97), `last of ${index}`], {
        codec: ALL_CODECS[index % 5],
        baseOffset: 0,
      }),
    );
    const replies = await Promise.all(batches.map((batch) => client.produce(batch)));
    expect(replies.map(({ baseOffset }) => baseOffset)).toEqual(batches.map((_, index) => index * 2));
    const stored = readBatches((await client.fetch(0)).records);
    const checksummed = (batch: Buffer) => batch.subarray(BatchField.crc);
    expect(stored.map(({ bytes }, index) => checksummed(bytes).equals(checksummed(batches[index]!)))).toEqual(
      batches.map(() => true),
    );
  });

  test('a request that waits for a slow codec keeps the bytes of its other partitions', async () => {
    const client = await connected(3);
    const slow = (value: string) => makeBatch([value, Buffer.alloc(8_000_000)], { codec: 'gzip' });
    const rounds = ['a', 'b', 'c'].map((round) => [slow(round), makeBatch([`${round}1`]), makeBatch([`${round}2`])]);
    await Promise.all(rounds.map((batches) => client.wire.send(produceApi, 9, produceRequest(batches))));
    expect(valuesIn((await client.fetch(0, { partition: 1 })).records)).toEqual(['a1', 'b1', 'c1']);
    expect(valuesIn((await client.fetch(0, { partition: 2 })).records)).toEqual(['a2', 'b2', 'c2']);
  });

  test('with acks=0 nothing is answered, and what was sent before the client left is all written', async () => {
    const broker = await startTestBroker({ 'millrace.data.path': dataPath });
    const [reader, writer] = [await connectRecordClient(broker.port), await broker.connect()];
    await reader.createTopic();
    for (let index = 0; index < 2000; index++) {
      const batch = makeBatch([`${index}`], { codec: index % 100 === 0 ? 'zstd' : 'uncompressed' });
      writer.sendWithoutReply(produceApi, 9, produceRequest([batch], 0));
    }
    writer.socket.end();
    await expect(writer.nextFrame()).rejects.toThrow(/Closed with no reply/);
    await vi.waitFor(async () => expect((await reader.listOffset(-1)).offset).toBe(2000), 30_000);
  });
});

test('with acks=0 a failure closes the connection', async () => {
  const { client, logger } = await withTopic();
  client.wire.sendWithoutReply(produceApi, 9, produceRequest([makeBatch(['a'])], 0, 'missing'));
  await client.wire.closed;
  expect(logger.entries.at(-1)?.fields.reason).toMatch(/UNKNOWN_TOPIC_OR_PARTITION/);
});

test('a refused batch gets its error with offset -1, changes nothing, and leaves its neighbours alone', async () => {
  const { client } = await withTopic(4);
  const corrupt = makeBatch(['b']);
  corrupt[corrupt.length - 2]! ^= 1;
  const miscounted = editBatch(makeBatch(['c']), (copy) => copy.writeInt32BE(2, BatchField.recordCount));
  const batches = [makeBatch(['a']), corrupt, miscounted, makeBatch(['d']), makeBatch(['e'])];
  const { responses } = await client.wire.send(produceApi, 9, produceRequest(batches));
  expect(responses[0]!.partitionResponses.map(({ errorCode, baseOffset }) => [errorCode, baseOffset])).toEqual([
    [ErrorCode.NONE, 0],
    [ErrorCode.CORRUPT_MESSAGE, -1],
    [ErrorCode.INVALID_RECORD, -1],
    [ErrorCode.NONE, 0],
    [ErrorCode.UNKNOWN_TOPIC_OR_PARTITION, -1],
  ]);
  for (const partition of [1, 2]) expect((await client.listOffset(-1, { partition })).offset).toBe(0);
});

test('clients cannot write to the offsets topic, or with an acks that means nothing', async () => {
  const { client } = await withTopic();
  await client.createTopic('__consumer_offsets');
  const batch = makeBatch([{ key: 'k' }]);
  expect((await client.produce(batch, { topic: '__consumer_offsets' })).errorCode).toBe(
    ErrorCode.INVALID_TOPIC_EXCEPTION,
  );
  expect((await client.produce(batch, { acks: 2 })).errorCode).toBe(ErrorCode.INVALID_REQUIRED_ACKS);
  expect((await client.listOffset(-1)).offset).toBe(0);
});

test('a batch of a transaction is refused, since nothing could ever commit or abort it', async () => {
  const { client } = await withTopic();
  const batch = editBatch(numbered(1, 0), (copy) => copy.writeInt16BE(0x10, BatchField.attributes));
  expect((await client.produce(batch)).errorCode).toBe(ErrorCode.TRANSACTIONAL_ID_AUTHORIZATION_FAILED);
  expect((await client.listOffset(-1)).offset).toBe(0);
});

test('a request with thousands of entries is written in full and in order', async () => {
  const { client } = await withTopic();
  const values = Array.from({ length: 5000 }, (_, index) => `${index}`);
  const partitionData = values.map((value) => ({ index: 0, records: makeBatch([value]) }));
  await client.wire.send(produceApi, 9, { acks: 1, topicData: [{ name: 'orders', partitionData }] });
  expect(valuesIn((await client.fetch(0)).records)).toEqual(values);
});

describe('with flush.messages=1', () => {
  test('a record is neither acknowledged nor readable before its fsync, and waiting writes share one', async () => {
    const { client, disk, connect } = await withTopic(1, { 'flush.messages': 1 });
    const reader = await connect();
    await client.produce(makeBatch(['settled']));
    const syncs = disk.holdSyncs(/\.log$/);
    const logSyncs: string[] = [];
    disk.onOperation = (operation, path) => void (operation === 'sync' && path.endsWith('.log') && logSyncs.push(path));
    const acknowledged: number[] = [];
    const sends = [numbered(7, 0), numbered(7, 1), numbered(7, 2), numbered(7, 0), numbered(7, 3)].map((batch) =>
      client.produce(batch, { acks: 1 }).then(({ baseOffset }) => acknowledged.push(baseOffset)),
    );
    const logBytes = () => disk.contentOf('/data/orders-0/00000000000000000000.log');
    await vi.waitFor(() => expect(offsetsIn(logBytes())).toEqual([0, 1, 2, 3, 4]), 30_000);
    expect(await reader.fetch(1)).toMatchObject({ errorCode: 0, highWatermark: 1, records: Buffer.alloc(0) });
    expect((await reader.listOffset(-1)).offset).toBe(1);
    expect(acknowledged).toEqual([]);

    syncs.release();
    await Promise.all(sends);
    expect(acknowledged).toEqual([1, 2, 3, 1, 4]);
    expect(logSyncs.length).toBeLessThanOrEqual(2);
    const restarted = await startFaultyBroker({}, disk.afterPowerLoss());
    expect(offsetsIn((await restarted.client.fetch(0)).records)).toEqual([0, 1, 2, 3, 4]);
  });

  test('a write that waits is answered when its topic is deleted', async () => {
    const { client, disk, connect } = await withTopic(1, { 'flush.messages': 1 });
    const syncs = disk.holdSyncs(/\.log$/);
    const reply = client.produce(makeBatch(['a']));
    await vi.waitFor(() => expect(syncs.waiting).toBe(1), 30_000);
    await (await connect()).deleteTopic();
    expect(await reply).toMatchObject({ errorCode: ErrorCode.UNKNOWN_TOPIC_OR_PARTITION, baseOffset: -1 });
    syncs.release();
  });
});

describe('with no state for a producer', () => {
  const UNKNOWN = ErrorCode.UNKNOWN_TOPIC_OR_PARTITION;
  const errorsOf = async (client, batches: Buffer[]) => {
    const errors = [];
    for (const batch of batches) errors.push((await client.produce(batch)).errorCode);
    return errors;
  };

  test('a batch that follows a refused one is turned away until that one is in', async () => {
    const { client } = await startFaultyBroker();
    expect(await errorsOf(client, [numbered(7, 0)])).toEqual([ErrorCode.UNKNOWN_TOPIC_OR_PARTITION]);
    await client.createTopic();
    expect(await errorsOf(client, [numbered(7, 1), numbered(7, 2), numbered(8, 1)])).toEqual([UNKNOWN, UNKNOWN, 0]);
    expect(await errorsOf(client, [numbered(7, 0), numbered(7, 1), numbered(7, 2)])).toEqual([0, 0, 0]);
    expect(valuesIn((await client.fetch(1)).records)).toEqual(['record 0', 'record 1', 'record 2']);
  });

  test('that holds whatever the refusal was, and across the wrap of sequences', async () => {
    const { client } = await withTopic();
    const damaged = numbered(7, 2 ** 31 - 1);
    damaged[damaged.length - 2]! ^= 1;
    const batches = [damaged, numbered(7, 0), numbered(7, 2 ** 31 - 1), numbered(7, 0)];
    expect(await errorsOf(client, batches)).toEqual([ErrorCode.CORRUPT_MESSAGE, 45, 0, 0]);
  });

  test('a producer that gives the refused batch up goes on in a new epoch, or in the end as it is', async () => {
    const { client, clock } = await startFaultyBroker();
    await errorsOf(client, [numbered(7, 4), numbered(8, 4)]);
    await client.createTopic();
    expect(await errorsOf(client, [numbered(7, 5, 1), numbered(8, 5)])).toEqual([0, UNKNOWN]);
    await clock.advance(10 * 60_000);
    expect(await errorsOf(client, [numbered(8, 5)])).toEqual([0]);
  });

  test('a live producer keeps counting when its topic is recreated', async () => {
    const { client } = await withTopic();
    await errorsOf(client, [numbered(7, 0), numbered(7, 1), numbered(8, 0)]);
    await client.deleteTopic();
    expect(await errorsOf(client, [numbered(8, 1)])).toEqual([ErrorCode.UNKNOWN_TOPIC_OR_PARTITION]);
    await client.createTopic();
    expect(await errorsOf(client, [numbered(7, 2), numbered(8, 1), numbered(8, 2)])).toEqual([0, 0, 0]);
    expect(offsetsIn((await client.fetch(0)).records)).toEqual([0, 1, 2]);
  });
});

test("a refusal tells the log's start where Kafka's does", async () => {
  const { client } = await withTopic(1, { 'max.message.bytes': 100 });
  const [cutShort, tooLarge] = [makeBatch(['a']).subarray(0, -1), makeBatch(['a'.repeat(100)])];
  const starts = [];
  for (const batch of [cutShort, tooLarge, makeBatch(['a'], { baseOffset: 5 })]) {
    starts.push((await client.produce(batch)).logStartOffset);
  }
  expect(starts).toEqual([-1, -1, 0]);
});
