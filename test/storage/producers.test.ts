import { expect, test } from 'vitest';
import { ErrorCode } from '../../src/protocol/error-codes';
import { MAX_PRODUCERS_PER_LOG } from '../../src/storage/producer-states';
import { DEFAULT_TIMESTAMP } from '../support/batches';
import { settle } from '../support/fake-clock';
import {
  append,
  flipByte,
  openLog,
  ORDERS,
  pass,
  range,
  RETENTION_CHECK_MS,
  segmentPath,
} from '../support/storage-rig';

const send = (log, baseSequence: number, count = 2, more = {}) =>
  append(log, Array(count).fill('a'), { producerId: 7, baseSequence, ...more });

const afterwards = {
  'at once': async (rig) => rig,
  'after a stop': (rig) => rig.restart(),
  'after a kill': (rig) => rig.reopen(rig.disk.afterKill()),
  'after its snapshot was damaged': async (rig) => {
    await rig.close();
    flipByte(rig.disk, segmentPath(12, 'snapshot'), 20);
    return rig.reopen(rig.disk);
  },
};

test.each(Object.keys(afterwards))('a retry of any of the last five batches gets its first answer %s', async (when) => {
  const rig = await openLog();
  for (const index of range(0, 6)) {
    send(rig.log, index * 2, 2, { timestamp: 100 + index });
    if (index === 2) await rig.log.upkeep.checkpoint();
  }
  const { log } = await afterwards[when](rig);
  for (const index of range(1, 6)) {
    const first = { errorCode: 0, baseOffset: index * 2, lastOffset: index * 2 + 1, logAppendTimeMs: 100 + index };
    expect(send(log, index * 2)).toMatchObject(first);
  }
  expect(send(log, 0).errorCode).toBe(ErrorCode.OUT_OF_ORDER_SEQUENCE_NUMBER);
  expect(log.logEndOffset).toBe(12);
  expect(send(log, 12).baseOffset).toBe(12);
});

test('a new producer may start at any sequence, and then may neither skip nor overlap', async () => {
  const { log } = await openLog();
  expect(log.hasProducer(7)).toBe(false);
  expect(send(log, 40).errorCode).toBe(ErrorCode.NONE);
  expect(log.hasProducer(7)).toBe(true);
  for (const refused of [send(log, 43), send(log, 41, 1), send(log, 40, 3)]) {
    expect(refused).toMatchObject({ errorCode: ErrorCode.OUT_OF_ORDER_SEQUENCE_NUMBER, baseOffset: -1 });
  }
});

test('a new epoch starts at sequence 0 and fences the old one', async () => {
  const { log } = await openLog();
  send(log, 0);
  expect(send(log, 2, 2, { producerEpoch: 1 }).errorCode).toBe(ErrorCode.OUT_OF_ORDER_SEQUENCE_NUMBER);
  expect(send(log, 0, 2, { producerEpoch: 1 }).baseOffset).toBe(2);
  expect(send(log, 0).errorCode).toBe(ErrorCode.INVALID_PRODUCER_EPOCH);
});

test.each([
  { where: 'between batches', count: 2, next: 0 },
  { where: 'inside a batch', count: 5, next: 3 },
])('sequences wrap $where', async ({ count, next }) => {
  const rig = await openLog();
  send(rig.log, 2 ** 31 - 2, count);
  const { log } = await rig.restart();
  expect(send(log, next).baseOffset).toBe(count);
  expect(send(log, 2 ** 31 - 2, count).baseOffset).toBe(0);
});

test('a batch whose write failed is written when it is retried', async () => {
  const { log, disk } = await openLog();
  send(log, 0);
  disk.fail({ operation: 'write', fault: 'exhausted' });
  expect(send(log, 2).errorCode).toBe(ErrorCode.KAFKA_STORAGE_ERROR);
  expect(send(log, 2).baseOffset).toBe(2);
  expect(log.logEndOffset).toBe(4);
});

test('a producer is remembered after retention took all its records, even through a power cut', async () => {
  const rig = await openLog({ config: { retentionMs: 1 }, store: { checkpointIntervalMs: Infinity } });
  send(rig.log, 0);
  await pass(rig, RETENTION_CHECK_MS);
  const { log } = await rig.reopen(rig.disk.afterPowerLoss());
  expect(log.logStartOffset).toBe(2);
  expect(send(log, 0).baseOffset).toBe(0);
});

test("a producer expires by the broker's time of its last write, which a restart keeps", async () => {
  const first = await openLog({ store: { producerIdExpirationMs: 1000, producerIdExpirationCheckIntervalMs: 100 } });
  send(first.log, 0, 1, { producerId: 1, timestamp: DEFAULT_TIMESTAMP + 1e9 });
  await pass(first, 600);
  send(first.log, 0, 1, { producerId: 2, timestamp: 5 });
  const rig = await first.restart();
  await pass(rig, 500);
  expect([rig.log.hasProducer(1), rig.log.hasProducer(2)]).toEqual([false, true]);
  await pass(rig, 600);
  expect(rig.log.hasProducer(2)).toBe(false);
});

test('past the limit, the producers that wrote longest ago are forgotten, with a warning', async () => {
  const { log, store, logger } = await openLog();
  for (const producerId of range(0, MAX_PRODUCERS_PER_LOG)) send(log, 0, 1, { producerId });
  send(log, 1, 1, { producerId: 0 });
  expect(log.hasProducer(1)).toBe(true);
  send(log, 0, 1, { producerId: MAX_PRODUCERS_PER_LOG });
  expect([0, 1, MAX_PRODUCERS_PER_LOG].map((id) => log.hasProducer(id))).toEqual([true, false, true]);
  expect(store.forgottenProducerCount).toBe(1000);
  expect(logger.entries.at(-1)).toMatchObject({
    level: 'warn',
    message: expect.stringContaining('written twice'),
    fields: { topic: ORDERS.topic, partition: 0, count: 1000 },
  });
});

test('past the limit on all partitions together, those with the most producers forget their idlest', async () => {
  const rig = await openLog({ store: { maxProducerIds: 160 } });
  const [flooded, quiet] = [rig.log, rig.store.create({ ...ORDERS, partition: 1 }, rig.config)];
  for (const producerId of range(0, 30)) send(quiet, 0, 1, { producerId });
  for (const producerId of range(0, 130)) send(flooded, 0, 1, { producerId });
  await settle();
  expect([quiet.producerCount, flooded.producerCount]).toEqual([30, 130]);
  for (const producerId of range(130, 200)) send(flooded, 0, 1, { producerId });
  await settle();
  expect([quiet.producerCount, flooded.producerCount]).toEqual([30, 120]);
  expect([79, 80].map((id) => flooded.hasProducer(id))).toEqual([false, true]);
  expect(rig.logger.entries.at(-1)).toMatchObject({ level: 'warn', fields: { limit: 'millrace.producer.ids.max' } });
});

test('a flood of producers is counted in full, and warned of once a minute', async () => {
  const rig = await openLog({ store: { maxProducerIds: 1 } });
  const warningsAfter = async (producerIds: number[]) => {
    for (const producerId of producerIds) {
      send(rig.log, 0, 1, { producerId });
      await settle();
    }
    return rig.logger.entries.filter(({ message }) => message.startsWith('Forgot')).length;
  };
  expect(await warningsAfter(range(0, 5))).toBe(1);
  await pass(rig, 60_000);
  expect(await warningsAfter([5])).toBe(2);
  expect(rig.store.forgottenProducerCount).toBe(5);
});
