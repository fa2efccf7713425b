import { describe, expect, test } from 'vitest';
import { crc32c } from '../../../src/platform/checksum';
import { buildBatch } from '../../../src/protocol/records/batch-builder';
import { ErrorCode } from '../../../src/protocol/error-codes';
import { upTo } from '../../support/up-to';
import { bumped, TIMEOUT_MS, TransactionRig } from './transaction-rig';

const SWEEP_MS = 1000;
const TIMEOUT_SETTINGS = { 'transaction.abort.timed.out.transaction.cleanup.interval.ms': SWEEP_MS };
const EXPIRY_SETTINGS = {
  'transactional.id.expiration.ms': 5000,
  'transaction.remove.expired.transaction.cleanup.interval.ms': SWEEP_MS,
};

describe('a timeout', () => {
  test('counts from the first partition, through a failover', async () => {
    const rig = new TransactionRig(TIMEOUT_SETTINGS);
    const producer = await rig.producer();
    await rig.clock.advance(TIMEOUT_MS);
    await rig.add(producer);
    await rig.clock.advance(TIMEOUT_MS);
    await rig.add(producer, [1]);
    await rig.failOver();
    expect(await rig.status()).toBe('Ongoing');
    await rig.clock.advance(SWEEP_MS);
    expect(await rig.status()).toBe('CompleteAbort');
    expect(rig.sent).toMatchObject([{ ...bumped(producer), isCommit: false, partitions: [0, 1] }]);
  });

  test.each([
    ['the last coordinator', (rig: TransactionRig) => rig.failOver()],
    ['this coordinator', () => undefined],
  ])('is not put off because the clock of %s was ahead', async (_, afterJump) => {
    const rig = new TransactionRig(TIMEOUT_SETTINGS);
    await rig.openTransaction();
    rig.clock.jump(-100 * TIMEOUT_MS);
    await afterJump(rig);
    await rig.clock.advance(TIMEOUT_MS);
    expect(await rig.status()).toBe('Ongoing');
    await rig.clock.advance(2 * SWEEP_MS);
    expect(await rig.status()).toBe('CompleteAbort');
  });

  test('is not brought forward because the clock was behind for a while', async () => {
    const rig = new TransactionRig(TIMEOUT_SETTINGS);
    await rig.openTransaction();
    rig.clock.jump(-100 * TIMEOUT_MS);
    await rig.clock.advance(SWEEP_MS);
    rig.clock.jump(100 * TIMEOUT_MS);
    await rig.clock.advance(TIMEOUT_MS - SWEEP_MS);
    expect(await rig.status()).toBe('Ongoing');
  });

  test('under a clock that was ahead starts anew with each transaction', async () => {
    const rig = new TransactionRig(TIMEOUT_SETTINGS);
    const producer = await rig.openTransaction();
    rig.clock.jump(-100 * TIMEOUT_MS);
    await rig.clock.advance(TIMEOUT_MS - SWEEP_MS);
    await rig.end(producer, 'commit');
    await rig.add(bumped(producer));
    rig.clock.jump(-100 * TIMEOUT_MS);
    await rig.clock.advance(TIMEOUT_MS - SWEEP_MS);
    expect(await rig.status()).toBe('Ongoing');
  });

  test('lets its producer abort and carry on, but not write or commit', async () => {
    const rig = new TransactionRig(TIMEOUT_SETTINGS);
    const producer = await rig.openTransaction();
    await rig.clock.advance(TIMEOUT_MS + SWEEP_MS);
    expect(await rig.add(producer)).toBe('PRODUCER_FENCED');
    expect(await rig.end(producer, 'commit', 1)).toBe('PRODUCER_FENCED');
    expect(await rig.end(producer, 'commit', 2)).toBe('PRODUCER_FENCED');
    expect(await rig.end(producer, 'abort')).toEqual(bumped(producer));
    expect(await rig.init({ resumed: producer })).toEqual(bumped(producer));
  });

  test('leaves a decided commit alone', async () => {
    const rig = new TransactionRig(TIMEOUT_SETTINGS);
    rig.holdsMarkers = true;
    await rig.end(await rig.openTransaction(), 'commit');
    await rig.clock.advance(2 * TIMEOUT_MS);
    expect(await rig.status()).toBe('PrepareCommit');
  });

  test('that the log refuses is tried again', async () => {
    const rig = new TransactionRig(TIMEOUT_SETTINGS);
    await rig.openTransaction();
    rig.log.refusal = ErrorCode.NOT_ENOUGH_REPLICAS;
    await rig.clock.advance(TIMEOUT_MS + SWEEP_MS);
    rig.log.refusal = ErrorCode.NONE;
    await rig.clock.advance(SWEEP_MS);
    expect(await rig.status()).toBe('CompleteAbort');
  });

  test('of many transactions at once aborts them all in one sweep', async () => {
    const rig = new TransactionRig(TIMEOUT_SETTINGS);
    await Promise.all(upTo(1100).map((index) => rig.openTransaction(`id ${index}`)));
    await rig.clock.advance(TIMEOUT_MS + SWEEP_MS);
    expect(rig.sent).toHaveLength(1100);
  });
});

describe('a transactional id', () => {
  test('is forgotten for good once unused, which leaves no timer', async () => {
    const rig = new TransactionRig(EXPIRY_SETTINGS);
    const producer = await rig.producer();
    await rig.clock.advance(4000);
    expect(await rig.status()).toBe('Empty');
    await rig.clock.advance(SWEEP_MS);
    expect(rig.clock.pendingTimers).toBe(0);
    await rig.failOver();
    expect(await rig.add(producer)).toBe('INVALID_PRODUCER_ID_MAPPING');
    expect(await rig.init({ resumed: producer })).toEqual({ producerId: producer.producerId + 1, producerEpoch: 0 });
  });

  test('stays while its transaction is open or lacks markers', async () => {
    const rig = new TransactionRig(EXPIRY_SETTINGS);
    const producer = await rig.openTransaction();
    await rig.clock.advance(10_000);
    rig.holdsMarkers = true;
    await rig.end(producer, 'commit');
    await rig.clock.advance(10_000);
    expect(await rig.status()).toBe('PrepareCommit');
  });
});

describe('at millrace.transactions.max.bytes', () => {
  const settings = { 'millrace.transactions.max.bytes': 2000, ...EXPIRY_SETTINGS };

  test('new ids wait until old ones expire, and known ones carry on', async () => {
    const rig = new TransactionRig(settings);
    const producer = await rig.producer();
    const answers = await Promise.all(upTo(10).map((index) => rig.init({ id: `id ${index}` })));
    expect(answers.slice(4)).toEqual(upTo(6).map(() => 'COORDINATOR_NOT_AVAILABLE'));
    expect(rig.logger.entries.filter(({ level }) => level === 'warn')).toHaveLength(1);
    expect(await rig.add(producer)).toBe('NONE');
    await rig.clock.advance(6000);
    expect(await rig.init({ id: 'late' })).toMatchObject({ producerEpoch: 0 });
  });

  test('transactions stop growing, but can be ended', async () => {
    const rig = new TransactionRig(settings);
    const producer = await rig.producer();
    await rig.add(producer, upTo(6));
    expect(await rig.add(producer, [6])).toBe('COORDINATOR_NOT_AVAILABLE');
    await rig.end(producer, 'commit');
    expect(await rig.add(bumped(producer), [6])).toBe('NONE');
  });
});

describe('loading', () => {
  test('reads transaction.state.log.load.buffer.size at a time', async () => {
    const rig = new TransactionRig({ 'transaction.state.log.load.buffer.size': 500 });
    for (const index of upTo(20)) await rig.producer(`id ${index}`);
    await rig.failOver();
    expect(await rig.status('id 19')).toBe('Empty');
    expect(Math.max(...rig.log.reads.map(({ bytes }) => bytes))).toBeLessThanOrEqual(500);
  });

  test.each([
    ['no key', null, '0001'],
    ['an unknown type of key', '0001000161', '0001'],
    ['a newer value', '0000000161', '0002'],
    ['a value that is cut short', '0000000161', '000100'],
    ['an unknown status', '0000000161', `0001${'00'.repeat(14)}09${'00'.repeat(18)}`],
  ])('a record with %s keeps the partition from being served', async (_, key, value) => {
    const rig = new TransactionRig();
    const record = {
      timestamp: 0,
      key: key === null ? null : Buffer.from(key, 'hex'),
      value: Buffer.from(value, 'hex'),
    };
    rig.log.append(buildBatch([record], crc32c));
    await rig.failOver();
    expect(await rig.init()).toBe('COORDINATOR_NOT_AVAILABLE');
    expect(await rig.coordinator.list()).toBe(ErrorCode.COORDINATOR_NOT_AVAILABLE);
  });
});
