import { expect, test } from 'vitest';
import { deleteRecordsApi } from '../../src/protocol/apis/delete-records';
import { describeLogDirsApi } from '../../src/protocol/apis/describe-log-dirs';
import { listOffsetsApi } from '../../src/protocol/apis/list-offsets';
import { ErrorCode } from '../../src/protocol/error-codes';
import { ALL_CODECS, makeBatch, offsetsIn } from '../support/batches';
import { startFaultyBroker } from '../support/faulty-broker';
import type { RecordClient } from '../support/record-client';

async function deleteBefore({ wire }: RecordClient, offset: number, name = 'orders') {
  const topics = [{ name, partitions: [{ partitionIndex: 0, offset }] }];
  return (await wire.send(deleteRecordsApi, 2, { topics })).topics[0]!.partitions[0]!;
}

test.each(ALL_CODECS)('a look-up by time finds the first record at or after it, in %s batches', async (codec) => {
  const { client } = await startFaultyBroker();
  await client.createTopic();
  for (const timestamps of [
    [100, 300, 200],
    [400, 900, 500],
  ]) {
    await client.produce(
      makeBatch(
        timestamps.map((timestamp) => ({ timestamp })),
        { codec },
      ),
    );
  }
  const found = [];
  for (const time of [0, 100, 101, 301, 401, 901, -3]) {
    const { offset, timestamp } = await client.listOffset(time);
    found.push([offset, timestamp]);
  }
  expect(found).toEqual([
    [0, 100],
    [0, 100],
    [1, 300],
    [3, 400],
    [4, 900],
    [-1, -1],
    [4, 900],
  ]);
  expect((await client.listOffset(-3, { version: 6 })).errorCode).toBe(ErrorCode.UNSUPPORTED_VERSION);
  expect(await client.listOffset(-1, { version: 1 })).toMatchObject({ errorCode: 0, offset: 6 });
});

test('the largest time of a log whose records have none is at its first record', async () => {
  const { client } = await startFaultyBroker();
  await client.createTopic();
  expect(await client.listOffset(-3)).toMatchObject({ offset: -1, timestamp: -1 });
  await client.produce(makeBatch(['a', 'b'], { timestamp: -1 }));
  expect(await client.listOffset(-3)).toMatchObject({ offset: 0, timestamp: -1 });
});

test('a partition that ListOffsets names twice is refused once', async () => {
  const { client } = await startFaultyBroker();
  await client.createTopic();
  const topic = { name: 'orders', partitions: [{ timestamp: -1 }] };
  const { topics } = await client.wire.send(listOffsetsApi, 11, { topics: [topic, { name: 'other' }, topic] });
  expect(topics).toMatchObject([{ name: 'orders', partitions: [{ errorCode: ErrorCode.INVALID_REQUEST }] }]);
});

test('DeleteRecords moves the start of the log, durably', async () => {
  const { client, disk } = await startFaultyBroker();
  await client.createTopic();
  for (const value of ['a', 'b', 'c']) await client.produce(makeBatch([value]));
  expect(await deleteBefore(client, 4)).toMatchObject({ errorCode: ErrorCode.OFFSET_OUT_OF_RANGE, lowWatermark: -1 });
  expect(await deleteBefore(client, 2)).toMatchObject({ errorCode: 0, lowWatermark: 2 });
  expect(await deleteBefore(client, 1)).toMatchObject({ errorCode: 0, lowWatermark: 2 });

  const restarted = (await startFaultyBroker({}, disk.afterPowerLoss())).client;
  expect((await restarted.listOffset(-2)).offset).toBe(2);
  expect((await restarted.fetch(1)).errorCode).toBe(ErrorCode.OFFSET_OUT_OF_RANGE);
  expect(offsetsIn((await restarted.fetch(2)).records)).toEqual([2]);
  expect((await deleteBefore(restarted, -1)).lowWatermark).toBe(3);
});

test('DeleteRecords leaves compacted and internal topics alone', async () => {
  const { client } = await startFaultyBroker();
  await client.createTopic('orders', 1, { 'cleanup.policy': 'compact' });
  await client.createTopic('__consumer_offsets');
  expect((await deleteBefore(client, 0)).errorCode).toBe(ErrorCode.POLICY_VIOLATION);
  expect((await deleteBefore(client, 0, '__consumer_offsets')).errorCode).toBe(ErrorCode.INVALID_TOPIC_EXCEPTION);
});

test('DescribeLogDirs gives each folder with the sizes of the partitions asked for', async () => {
  const { client } = await startFaultyBroker({ 'log.dirs': '/one,/two' });
  await client.createTopic('orders', 2);
  const batch = makeBatch(['a']);
  await client.produce(batch, { partition: 1 });
  const sizes = async (topics) =>
    (await client.wire.send(describeLogDirsApi, 4, { topics })).results.map(({ logDir, topics: held }) => [
      logDir,
      held.flatMap(({ partitions }) => partitions.map(({ partitionSize }) => partitionSize)),
    ]);
  expect(await sizes(null)).toEqual([
    ['/one', [0]],
    ['/two', [batch.length]],
  ]);
  expect(await sizes([{ topic: 'orders', partitions: [1] }])).toEqual([
    ['/one', []],
    ['/two', [batch.length]],
  ]);
});

test('DescribeLogDirs answers for a huge topic name with more partitions than copies of it would fit in memory', async () => {
  const { client } = await startFaultyBroker();
  const topics = [{ topic: 'x'.repeat(30_000), partitions: Array.from({ length: 200_000 }, (_, index) => index) }];
  expect((await client.wire.send(describeLogDirsApi, 4, { topics })).results).toMatchObject([{ topics: [] }]);
});

test('a request may hold only so many names that are too long to hash', async () => {
  const { client } = await startFaultyBroker();
  const ask = (length: number) => {
    const topics = Array.from({ length }, (_, index) => ({ name: String(index).padEnd(16_384, 'x') }));
    return client.wire.send(listOffsetsApi, 7, { topics });
  };
  for (let round = 0; round < 2; round++) await expect(ask(256)).resolves.toBeDefined();
  await expect(ask(257)).rejects.toThrow('Closed with no reply');
});
