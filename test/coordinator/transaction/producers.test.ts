import { describe, expect, test } from 'vitest';
import { MAX_COMPLETION_WAIT_MS } from '../../../src/coordinator/transaction/completer';
import { FINAL_EPOCH } from '../../../src/coordinator/transaction/transaction';
import { bumped, isWaiting, TIMEOUT_MS, TransactionRig } from './transaction-rig';

describe('a new producer', () => {
  test('keeps the producer id, and fences the one before it', async () => {
    const rig = new TransactionRig();
    const zombie = await rig.producer();
    expect(await rig.init()).toEqual(bumped(zombie));
    expect(await rig.add(zombie)).toBe('PRODUCER_FENCED');
    expect(await rig.end(zombie, 'abort')).toBe('PRODUCER_FENCED');
    expect(await rig.init({ resumed: zombie })).toBe('PRODUCER_FENCED');
  });

  test("starts only once the zombie's open transaction is aborted, and commits none of it", async () => {
    const rig = new TransactionRig();
    const zombie = await rig.openTransaction();
    rig.holdsMarkers = true;
    const starting = rig.producer();
    expect(await isWaiting(starting)).toBe(true);
    expect(rig.sent).toMatchObject([{ ...bumped(zombie), isCommit: false, partitions: [0] }]);
    expect(await rig.end(zombie, 'abort')).toBe('PRODUCER_FENCED');
    expect(await rig.init({ resumed: zombie })).toBe('PRODUCER_FENCED');

    await rig.deliverMarkers();
    const successor = await starting;
    expect(successor).toEqual(bumped(zombie, 2));
    await rig.add(successor, [1]);
    await rig.end(successor, 'commit');
    expect(rig.sent[1]).toMatchObject({ isCommit: true, partitions: [1] });
  });

  test('lets a commit that was decided finish', async () => {
    const rig = new TransactionRig();
    rig.holdsMarkers = true;
    await rig.end(await rig.openTransaction(), 'commit');
    const starting = rig.init();
    await rig.clock.advance(MAX_COMPLETION_WAIT_MS);
    expect(await starting).toBe('CONCURRENT_TRANSACTIONS');
    await rig.deliverMarkers();
    expect(await rig.init()).toMatchObject({ producerEpoch: 2 });
    expect(rig.sent).toMatchObject([{ isCommit: true }]);
  });

  test("can't have its transaction aborted by a zombie that resumes", async () => {
    const rig = new TransactionRig();
    const zombie = await rig.producer();
    await rig.openTransaction();
    expect(await rig.init({ resumed: zombie })).toBe('PRODUCER_FENCED');
    expect(await rig.status()).toBe('Ongoing');
  });

  test("doesn't have its commit taken for the zombie's", async () => {
    const rig = new TransactionRig();
    const zombie = await rig.openTransaction();
    await rig.end(zombie, 'abort', 1);
    await rig.end(await rig.openTransaction(), 'commit', 1);
    expect(await rig.end(zombie, 'commit', 2)).toBe('PRODUCER_FENCED');
  });

  test('is told to ask again while there are no producer ids', async () => {
    const rig = new TransactionRig();
    rig.hasProducerIds = false;
    expect(await rig.init()).toBe('COORDINATOR_LOAD_IN_PROGRESS');
    expect(rig.records).toEqual([]);
  });

  test('may ask for a timeout up to transaction.max.timeout.ms', async () => {
    const rig = new TransactionRig({ 'transaction.max.timeout.ms': 1000 });
    expect(await rig.init({ timeoutMs: 1001 })).toBe('INVALID_TRANSACTION_TIMEOUT');
    expect(await rig.init({ timeoutMs: 0 })).toBe('INVALID_TRANSACTION_TIMEOUT');
    expect(await rig.init({ timeoutMs: 1000 })).toMatchObject({ producerEpoch: 0 });
  });

  test('that races another for a new transactional id shares its producer id', async () => {
    const rig = new TransactionRig();
    const [first, second] = await Promise.all([rig.producer(), rig.producer()]);
    expect(second).toEqual(bumped(first));
  });
});

describe('a producer that resumes', () => {
  test('gets the same answer to a repeat, from the next coordinator too', async () => {
    const rig = new TransactionRig();
    const resumed = await rig.producer();
    expect(await rig.init({ resumed })).toEqual(bumped(resumed));
    await rig.failOver();
    expect(await rig.init({ resumed })).toEqual(bumped(resumed));
  });

  test('has its own open transaction aborted', async () => {
    const rig = new TransactionRig();
    const resumed = await rig.openTransaction();
    expect(await rig.init({ resumed })).toEqual(bumped(resumed));
    expect(rig.sent).toMatchObject([{ isCommit: false, transactionVersion: 2 }]);
  });

  test("isn't harmed by a late copy of that request", async () => {
    const rig = new TransactionRig();
    const resumed = await rig.producer();
    await rig.init({ resumed });
    await rig.add(bumped(resumed));
    expect(await rig.init({ resumed })).toBe('PRODUCER_FENCED');
    expect(await rig.status()).toBe('Ongoing');
  });
});

describe('at the last epoch', () => {
  const renewed = { producerId: 100, producerEpoch: 0 };

  async function atLastEpoch() {
    const rig = new TransactionRig();
    return { rig, last: await rig.startAtEpoch(FINAL_EPOCH - 1) };
  }

  test('a new producer gets a new id', async () => {
    const { rig, last } = await atLastEpoch();
    await rig.add(last);
    expect(await rig.init()).toEqual(renewed);
    expect(rig.sent).toMatchObject([{ ...bumped(last), isCommit: false }]);
    expect(await rig.add(last)).toBe('INVALID_PRODUCER_ID_MAPPING');
  });

  test('a producer that resumes gets a new id, and the same again', async () => {
    const { rig, last } = await atLastEpoch();
    expect(await rig.init({ resumed: last })).toEqual(renewed);
    await rig.failOver();
    expect(await rig.init({ resumed: last })).toEqual(renewed);
  });

  test('a commit marks the old id and answers with a new one, and the same again', async () => {
    const { rig, last } = await atLastEpoch();
    await rig.add(last);
    expect(await rig.end(last, 'commit')).toEqual(renewed);
    expect(rig.sent).toMatchObject([{ ...bumped(last), isCommit: true }]);
    await rig.failOver();
    expect(await rig.end(last, 'commit')).toEqual(renewed);
    expect(await rig.add(renewed)).toBe('NONE');
  });

  test('a commit that no new id can be had for is retried, not refused', async () => {
    const { rig, last } = await atLastEpoch();
    await rig.add(last);
    rig.hasProducerIds = false;
    expect(await rig.end(last, 'commit')).toBe('COORDINATOR_LOAD_IN_PROGRESS');
    rig.hasProducerIds = true;
    expect(await rig.end(last, 'commit')).toEqual(renewed);
  });

  test("a timeout's epoch is given to nobody, and nobody can use it", async () => {
    const { rig, last } = await atLastEpoch();
    await rig.add(last);
    await rig.clock.advance(2 * TIMEOUT_MS);
    expect(await rig.add(bumped(last))).toBe('PRODUCER_FENCED');
    expect(await rig.end(bumped(last), 'abort')).toBe('PRODUCER_FENCED');
    expect(await rig.end(last, 'abort')).toEqual(renewed);
  });
});
