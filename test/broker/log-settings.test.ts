import { describe, expect, test } from 'vitest';
import { ErrorCode } from '../../src/protocol/error-codes';
import { readBatches, valuesIn } from '../support/batches';
import { startBrokerOnFakes, type BrokerOnFakes } from '../support/broker-on-fakes';
import { brokerResource, editConfigs, Operation } from '../support/config-requests';

const PARTITION = '/data/orders-0';
const FIRST_LOG = `${PARTITION}/00000000000000000000.log`;
const MINUTE_MS = 60_000;
const HOUR_MS = 60 * MINUTE_MS;
const LARGE = 'x'.repeat(600_000);

type Changes = Record<string, string | number>;

const segmentCount = ({ disk }: BrokerOnFakes) =>
  disk.namesIn(PARTITION).filter((name) => name.endsWith('.log')).length;
const isServed = async (broker: BrokerOnFakes) => (await broker.fetch(0)).errorCode === ErrorCode.NONE;

function durableValues({ disk }: BrokerOnFakes) {
  const afterPowerLoss = disk.afterPowerLoss();
  return afterPowerLoss.exists(FIRST_LOG) ? valuesIn(afterPowerLoss.contentOf(FIRST_LOG)) : [];
}

async function expectRollAfter(broker: BrokerOnFakes, durationMs: number) {
  await broker.produce(['first']);
  await broker.clock.advance(durationMs - 1);
  await broker.produce(['in time']);
  expect(segmentCount(broker)).toBe(1);
  await broker.clock.advance(2);
  await broker.produce(['too late']);
  expect(segmentCount(broker)).toBe(2);
}

async function expectKeptFor(broker: BrokerOnFakes, durationMs: number) {
  await broker.produce(['old']);
  await broker.clock.advance(durationMs - 1);
  expect(await isServed(broker)).toBe(true);
  await broker.clock.advance(6 * MINUTE_MS);
  await expect.poll(() => isServed(broker)).toBe(false);
}

const atStart = (changes: Changes) => startBrokerOnFakes(changes);

/** The partition is open before the change, so it must take up the new value. */
const whileRunning = (brokerName: string) => async (changes: Changes) => {
  const broker = await startBrokerOnFakes();
  const edits = Object.entries(changes).map(([name, value]): [string, string] => [name, String(value)]);
  expect(await editConfigs(broker.client, brokerResource(brokerName), ...edits)).toBe(ErrorCode.NONE);
  return broker;
};

describe.each([
  ['at the start', atStart],
  ['for this broker while it runs', whileRunning('1')],
  ['for all brokers while they run', whileRunning('')],
])('set %s', (_how, start) => {
  test('message.max.bytes refuses a larger batch', async () => {
    const broker = await start({ 'message.max.bytes': 200 });
    expect((await broker.produce(['x'.repeat(100)])).errorCode).toBe(ErrorCode.NONE);
    expect((await broker.produce(['x'.repeat(200)])).errorCode).toBe(ErrorCode.MESSAGE_TOO_LARGE);
  });

  test('max.decompressed.message.bytes refuses a larger record, in a compressed batch only', async () => {
    const broker = await start({ 'max.decompressed.message.bytes': 50 });
    // The rest of a record's body takes six bytes.
    expect((await broker.produce(['a', 'x'.repeat(44)], { codec: 'gzip' })).errorCode).toBe(ErrorCode.NONE);
    expect((await broker.produce(['a', 'x'.repeat(45)], { codec: 'gzip' })).errorCode).toBe(ErrorCode.INVALID_RECORD);
    expect((await broker.produce(['a', 'x'.repeat(45)])).errorCode).toBe(ErrorCode.NONE);
  });

  test('log.segment.bytes rolls by size, and log.retention.bytes deletes the oldest segments', async () => {
    const broker = await start({ 'log.segment.bytes': 2 ** 20, 'log.retention.bytes': 2 ** 20 });
    for (let count = 0; count < 3; count++) await broker.produce([LARGE]);
    expect(segmentCount(broker)).toBe(3);
    await broker.clock.advance(6 * MINUTE_MS);
    await expect.poll(async () => (await broker.fetch(2)).logStartOffset).toBe(1);
  });

  test('log.roll.ms rolls by time', async () => expectRollAfter(await start({ 'log.roll.ms': 1000 }), 1000));

  test('log.roll.jitter.ms makes segments roll early', async () => {
    const broker = await start({ 'log.roll.ms': 1000, 'log.roll.jitter.ms': 1000 });
    for (let count = 0; count < 20; count++) {
      await broker.produce(['record']);
      await broker.clock.advance(999);
    }
    // Without jitter, every segment would take two records.
    expect(segmentCount(broker)).toBeGreaterThan(15);
  });

  test('log.index.interval.bytes fills the index sooner, and log.index.size.max.bytes then rolls', async () => {
    const segmentsWith = async (changes: Changes) => {
      const broker = await start(changes);
      for (let count = 0; count < 10; count++) await broker.produce(['record']);
      return segmentCount(broker);
    };
    expect(await segmentsWith({ 'log.index.size.max.bytes': 48 })).toBe(1);
    expect(await segmentsWith({ 'log.index.size.max.bytes': 48, 'log.index.interval.bytes': 1 })).toBeGreaterThan(1);
  });

  test('log.retention.ms deletes by age', async () =>
    expectKeptFor(await start({ 'log.retention.ms': HOUR_MS }), HOUR_MS));

  test('log.segment.delete.delay.ms keeps the files of a deleted segment for a while', async () => {
    const broker = await start({ 'log.retention.ms': 1, 'log.segment.delete.delay.ms': HOUR_MS });
    const holdsFirstSegment = () =>
      broker.disk.namesIn(PARTITION).some((name) => name.startsWith('0'.repeat(20) + '.log'));
    await expectKeptFor(broker, 1);
    await broker.clock.advance(HOUR_MS / 2);
    expect(holdsFirstSegment()).toBe(true);
    await broker.clock.advance(HOUR_MS);
    await expect.poll(holdsFirstSegment).toBe(false);
  });

  test('log.cleanup.policy=compact keeps retention away', async () => {
    const broker = await start({ 'log.retention.ms': 1, 'log.cleanup.policy': 'compact' });
    await broker.produce([{ key: 'key', value: 'kept' }]);
    await broker.clock.advance(HOUR_MS);
    expect(valuesIn((await broker.fetch()).records)).toEqual(['kept']);
  });

  test('log.flush.interval.messages syncs after that many records', async () => {
    const broker = await start({ 'log.flush.interval.messages': 2 });
    await broker.produce(['a']);
    await broker.clock.advance(1000);
    expect(durableValues(broker)).toEqual([]);
    await broker.produce(['b']);
    await expect.poll(() => durableValues(broker)).toEqual(['a', 'b']);
  });

  test('log.flush.interval.ms syncs after that long', async () => {
    const broker = await start({ 'log.flush.interval.ms': 1000 });
    await broker.produce(['a']);
    await broker.clock.advance(999);
    expect(durableValues(broker)).toEqual([]);
    await broker.clock.advance(2);
    await expect.poll(() => durableValues(broker)).toEqual(['a']);
  });

  test.each([
    ['gzip', 1, 9],
    ['zstd', -5, 19],
  ])('compression.type=%s recompresses, at its level', async (codec, fastLevel, smallLevel) => {
    const text = Array.from({ length: 3000 }, (_, index) => `order ${(index * index) % 977}`).join();
    const storedBytes = async (level: number) => {
      const broker = await start({ 'compression.type': codec, [`compression.${codec}.level`]: level });
      await broker.produce([text]);
      const [batch] = readBatches((await broker.fetch()).records);
      expect(batch).toMatchObject({ codec, records: [{ value: text }] });
      return batch!.bytes.length;
    };
    expect(await storedBytes(smallLevel)).toBeLessThan(await storedBytes(fastLevel));
  });

  test("log.message.timestamp.type=LogAppendTime stamps the broker's time", async () => {
    const broker = await start({ 'log.message.timestamp.type': 'LogAppendTime' });
    expect((await broker.produce(['a'], { timestamp: 5 })).logAppendTimeMs).toBe(broker.clock.nowMs());
  });

  test('log.message.timestamp.before.max.ms and after.max.ms bound a timestamp', async () => {
    const broker = await start({ 'log.message.timestamp.before.max.ms': 10, 'log.message.timestamp.after.max.ms': 20 });
    const errorCodes = [];
    for (const shiftMs of [-11, -10, 20, 21]) {
      errorCodes.push((await broker.produce(['a'], { timestamp: broker.clock.nowMs() + shiftMs })).errorCode);
    }
    expect(errorCodes).toEqual([ErrorCode.INVALID_TIMESTAMP, 0, 0, ErrorCode.INVALID_TIMESTAMP]);
  });

  test('min.insync.replicas is never above the replica count', async () => {
    const broker = await start({ 'min.insync.replicas': 2 });
    expect((await broker.produce(['a'])).errorCode).toBe(ErrorCode.NONE);
    expect(valuesIn((await broker.fetch()).records)).toEqual(['a']);
  });

  test('producer.id.expiration.ms forgets a silent producer', async () => {
    const broker = await start({ 'producer.id.expiration.ms': HOUR_MS });
    const outOfOrder = async () => (await broker.produce(['b'], { producerId: 7, baseSequence: 5 })).errorCode;
    await broker.produce(['a'], { producerId: 7 });
    await broker.clock.advance(HOUR_MS / 2);
    expect(await outOfOrder()).toBe(ErrorCode.OUT_OF_ORDER_SEQUENCE_NUMBER);
    await broker.clock.advance(2 * HOUR_MS);
    expect(await outOfOrder()).toBe(ErrorCode.NONE);
  });
});

test('log.roll.hours rolls by time', async () => expectRollAfter(await atStart({ 'log.roll.hours': 2 }), 2 * HOUR_MS));

test.each([
  [{ 'log.retention.hours': 2 }, 2 * HOUR_MS],
  [{ 'log.retention.hours': 2, 'log.retention.minutes': 30 }, 30 * MINUTE_MS],
])('%j deletes by age', async (changes, durationMs) => expectKeptFor(await atStart(changes), durationMs));

test('log.retention.check.interval.ms sets how soon retention acts', async () => {
  const broker = await atStart({ 'log.retention.ms': 1, 'log.retention.check.interval.ms': 1000 });
  await broker.produce(['old']);
  await broker.clock.advance(2000);
  await expect.poll(() => isServed(broker)).toBe(false);
});

test("deleting a live setting brings back the file's", async () => {
  const broker = await atStart({ 'message.max.bytes': 200 });
  await editConfigs(broker.client, brokerResource('1'), ['message.max.bytes', '2000']);
  expect((await broker.produce(['x'.repeat(500)])).errorCode).toBe(ErrorCode.NONE);
  await editConfigs(broker.client, brokerResource('1'), ['message.max.bytes', null, Operation.DELETE]);
  expect((await broker.produce(['x'.repeat(500)])).errorCode).toBe(ErrorCode.MESSAGE_TOO_LARGE);
});
