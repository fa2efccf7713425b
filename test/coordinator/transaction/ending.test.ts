import { describe, expect, test } from 'vitest';
import { MAX_COMPLETION_WAIT_MS, REFUSED_WRITE_PAUSE_MS } from '../../../src/coordinator/transaction/completer';
import { ErrorCode } from '../../../src/protocol/error-codes';
import { bumped, isWaiting, TransactionRig } from './transaction-rig';

describe.each([1, 2] as const)('in version %i', (version) => {
  const after = (producer: Parameters<typeof bumped>[0]) => bumped(producer, version - 1);

  test.each(['commit', 'abort'] as const)('to %s marks every partition that was added', async (outcome) => {
    const rig = new TransactionRig();
    const producer = await rig.openTransaction();
    await rig.add(producer, [2, 0]);
    expect(await rig.end(producer, outcome, version)).toEqual(after(producer));
    const isCommit = outcome === 'commit';
    expect(rig.sent).toEqual([
      { ...after(producer), isCommit, coordinatorEpoch: 0, transactionVersion: version, partitions: [0, 2] },
    ]);
    expect(await rig.status()).toBe(isCommit ? 'CompleteCommit' : 'CompleteAbort');
  });

  test('neither the reply nor a marker leaves before the decision is committed', async () => {
    const rig = new TransactionRig();
    const producer = await rig.openTransaction();
    rig.log.holdsCommits = true;
    const ending = rig.end(producer, 'commit', version);
    const repeat = rig.end(producer, 'commit', version);
    expect(await isWaiting(Promise.race([ending, repeat]))).toBe(true);
    expect(rig.sent).toEqual([]);

    rig.log.holdsCommits = false;
    await rig.failOver();
    expect(await Promise.all([ending, repeat])).toEqual(['NOT_COORDINATOR', 'NOT_COORDINATOR']);
    expect(await rig.status()).toBe('Ongoing');
    expect(rig.sent).toEqual([]);
  });

  test('a decision that is committed late is retriable meanwhile, and then carried out unasked', async () => {
    const rig = new TransactionRig();
    const producer = await rig.openTransaction();
    rig.log.holdsCommits = true;
    const ending = rig.end(producer, 'commit', version);
    await rig.clock.advance(20_000);
    expect(await ending).toBe('COORDINATOR_NOT_AVAILABLE');
    rig.log.holdsCommits = false;
    rig.log.commit();
    expect(await rig.status()).toBe('CompleteCommit');
    expect(await rig.end(producer, 'commit', version)).toEqual(after(producer));
  });

  test('the next coordinator finishes a commit, and tells a retry that it succeeded', async () => {
    const rig = new TransactionRig();
    const producer = await rig.openTransaction();
    rig.holdsMarkers = true;
    await rig.end(producer, 'commit', version);
    await rig.failOver();
    expect(rig.sent.map(({ coordinatorEpoch }) => coordinatorEpoch)).toEqual([0, 1]);
    expect(rig.markersOnTheirWay).toBe(1);
    expect(await rig.end(producer, 'commit', version)).toEqual(after(producer));
    expect(await rig.end(producer, 'abort', version)).toBe('INVALID_TXN_STATE');

    await rig.deliverMarkers();
    await rig.failOver();
    expect(await rig.end(producer, 'commit', version)).toEqual(after(producer));
    expect(rig.sent).toHaveLength(2);
  });

  test("the next transaction waits for the last one's markers, without a back-off", async () => {
    const rig = new TransactionRig();
    const producer = await rig.openTransaction();
    rig.holdsMarkers = true;
    await rig.end(producer, 'commit', version);
    const adding = rig.add(after(producer), [1]);
    expect(await isWaiting(adding)).toBe(true);
    await rig.deliverMarkers();
    expect(await adding).toBe('NONE');
    expect(rig.records.slice(-3).map(({ value }) => value?.status)).toEqual([
      'PrepareCommit',
      'CompleteCommit',
      'Ongoing',
    ]);
  });

  test('a transaction whose record only just fits in a batch can be ended', async () => {
    const rig = new TransactionRig();
    const producer = await rig.startAtEpoch(5);
    await rig.add(producer, [0, 1, 2]);
    rig.log.maxBatchBytes = rig.log.batches.at(-1)!.length;
    expect(await rig.add(producer, [3])).toBe('UNKNOWN_SERVER_ERROR');
    await rig.end(producer, 'commit', version);
    expect(await rig.status()).toBe('CompleteCommit');
  });
});

test('a delayed commit of version 2 leaves the next transaction open', async () => {
  const rig = new TransactionRig();
  const producer = await rig.openTransaction();
  await rig.end(producer, 'commit');
  await rig.add(bumped(producer), [0], { mode: 'add-on-write' });
  expect(await rig.end(producer, 'commit')).toBe('PRODUCER_FENCED');
  expect(await rig.status()).toBe('Ongoing');
});

test('an abort with nothing open shuts out a first write that is still on its way', async () => {
  const rig = new TransactionRig();
  const producer = await rig.producer();
  expect(await rig.end(producer, 'commit')).toBe('INVALID_TXN_STATE');
  expect(await rig.end(producer, 'abort')).toEqual(bumped(producer));
  expect(await rig.add(producer, [0], { mode: 'add-on-write' })).toBe('PRODUCER_FENCED');
  expect(await rig.status()).toBe('CompleteAbort');
});

test("a late write isn't verified into the next transaction while it waits", async () => {
  const rig = new TransactionRig();
  const producer = await rig.openTransaction();
  expect(await rig.add(producer, [0, 1], { mode: 'verify' })).toBe('NONE,TRANSACTION_ABORTABLE');
  rig.holdsMarkers = true;
  await rig.end(producer, 'abort', 1);
  const adding = rig.add(producer);
  const verifying = rig.add(producer, [0], { mode: 'verify' });
  await rig.deliverMarkers();
  expect([await adding, await verifying]).toEqual(['NONE', 'CONCURRENT_TRANSACTIONS']);
});

test('markers that take long are waited for only once', async () => {
  const rig = new TransactionRig();
  const producer = await rig.openTransaction();
  rig.holdsMarkers = true;
  await rig.end(producer, 'commit', 1);
  const adding = rig.add(producer);
  await rig.clock.advance(MAX_COMPLETION_WAIT_MS);
  expect(await adding).toBe('CONCURRENT_TRANSACTIONS');
  expect(await rig.add(producer)).toBe('CONCURRENT_TRANSACTIONS');
});

test('a coordinator that resigns answers those who wait for markers, and leaves no timer', async () => {
  const rig = new TransactionRig();
  const producer = await rig.openTransaction();
  rig.holdsMarkers = true;
  await rig.end(producer, 'commit', 1);
  const adding = rig.add(producer);
  expect(await isWaiting(adding)).toBe(true);
  rig.coordinator.resign(0);
  expect(await adding).toBe('NOT_COORDINATOR');
  expect([rig.clock.pendingTimers, rig.markersOnTheirWay]).toEqual([0, 0]);
});

test('a decision that the log refuses changes nothing', async () => {
  const rig = new TransactionRig();
  const producer = await rig.openTransaction();
  rig.log.refusal = ErrorCode.NOT_ENOUGH_REPLICAS;
  expect(await rig.end(producer, 'commit')).toBe('COORDINATOR_NOT_AVAILABLE');
  expect(rig.sent).toEqual([]);
  rig.log.refusal = ErrorCode.NONE;
  expect(await rig.end(producer, 'abort')).toEqual(bumped(producer));
});

test('a completion that the log refuses is written later', async () => {
  const rig = new TransactionRig();
  rig.holdsMarkers = true;
  await rig.end(await rig.openTransaction(), 'commit');
  rig.log.refusal = ErrorCode.NOT_ENOUGH_REPLICAS;
  await rig.deliverMarkers();
  await rig.clock.advance(3 * REFUSED_WRITE_PAUSE_MS);
  expect(await rig.status()).toBe('PrepareCommit');
  rig.log.refusal = ErrorCode.NONE;
  await rig.clock.advance(REFUSED_WRITE_PAUSE_MS);
  expect(await rig.status()).toBe('CompleteCommit');
  expect(rig.sent).toHaveLength(1);
});

test('no partition is added if one is unknown, and a known one is written once', async () => {
  const rig = new TransactionRig();
  const producer = await rig.producer();
  expect(await rig.add(producer, [0, -1])).toBe('OPERATION_NOT_ATTEMPTED,UNKNOWN_TOPIC_OR_PARTITION');
  await rig.add(producer, [1]);
  await rig.add(producer, [1]);
  expect(rig.records.map(({ value }) => value?.partitions.get('orders'))).toEqual([undefined, new Set([1])]);
});
