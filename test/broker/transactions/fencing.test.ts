import { appendFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { emptyTransaction, FINAL_EPOCH } from '../../../src/coordinator/transaction/transaction';
import { TransactionRecordFormat } from '../../../src/coordinator/transaction/transaction-record-format';
import { TRANSACTIONS_TOPIC } from '../../../src/protocol/internal-topics';
import { crc32c } from '../../../src/platform/checksum';
import { ErrorCode } from '../../../src/protocol/error-codes';
import { buildBatch } from '../../../src/protocol/records/batch-builder';
import { BatchField } from '../../../src/protocol/records/batch-header';
import { PATIENTLY } from '../../support/replicated-cluster';
import { startTransactionCluster, type TransactionCluster } from '../../support/transaction-cluster';
import { TransactionalProducer, untilAccepted } from '../../support/transactional-client';

const [COORDINATOR, NEXT_COORDINATOR] = [2, 1];
const { INVALID_PRODUCER_EPOCH, INVALID_PRODUCER_ID_MAPPING, PRODUCER_FENCED } = ErrorCode;

/** Getting there by requests would take seconds, so the record is put into the empty log while its brokers are down. */
async function producerAtLastEpoch(cluster: TransactionCluster, transactionVersion: 1 | 2) {
  const producer = new TransactionalProducer(cluster.coordinator, { transactionVersion });
  Object.assign(producer, { producerId: 1_000_000, producerEpoch: FINAL_EPOCH - 1 });
  const timestamp = Date.now();
  const record = { ...producer.identity, value: emptyTransaction(producer, undefined, 60_000, timestamp) };
  const batch = buildBatch([{ timestamp, ...new TransactionRecordFormat().encode(record) }], crc32c);
  batch.writeInt32BE(0, BatchField.leaderEpoch);
  await Promise.all(cluster.brokers.map(({ id }) => cluster.crash(id)));
  for (const { folder } of cluster.brokers) {
    appendFileSync(join(folder, `${TRANSACTIONS_TOPIC}-0`, `${'0'.repeat(20)}.log`), batch);
  }
  await Promise.all(cluster.brokers.map((broker) => broker.start()));
  await producer.untilState('Empty');
  return producer;
}

describe.each([1, 2] as const)('in version %i', (transactionVersion) => {
  test('a successor aborts what a zombie left open, and the zombie can do nothing more', async () => {
    const cluster = await startTransactionCluster();
    await cluster.createTopic('untouched');
    const zombie = await cluster.producer({ transactionVersion });
    await cluster.write(zombie, 1);
    await cluster.crash(COORDINATOR);
    const successor = await cluster.producer({ transactionVersion });
    await cluster.write(successor, 2);

    for (const place of [cluster.place(0), cluster.place(2), cluster.place(0, 'untouched')]) {
      expect(await zombie.produce(['late'], place)).toMatchObject({ errorCode: INVALID_PRODUCER_EPOCH });
    }
    expect(await zombie.txnOffsetCommit('billing', 9, { via: cluster.groupCoordinator })).toBe(INVALID_PRODUCER_EPOCH);
    expect(await zombie.endTxn(true)).toMatchObject({ errorCode: PRODUCER_FENCED });
    expect(await zombie.endTxn(false)).toMatchObject({ errorCode: PRODUCER_FENCED });
    expect(await zombie.initProducerId({ resumes: true })).toMatchObject({ errorCode: PRODUCER_FENCED });
    await successor.commit();
    await cluster.expectCommitted(2);
    expect(await cluster.committedValues(0, 'untouched')).toEqual([]);
  });

  test('the next coordinator aborts a transaction at its timeout, and its producer can resume', async () => {
    // The first coordinator never looks, so the transaction is still open when it is lost.
    const cluster = await startTransactionCluster((brokerId) => ({
      'transaction.abort.timed.out.transaction.cleanup.interval.ms': brokerId === COORDINATOR ? 3_600_000 : 10,
    }));
    const producer = await cluster.producer({ transactionVersion, timeoutMs: 1 });
    await cluster.write(producer, 1);
    await cluster.crash(COORDINATOR);
    await cluster.expectCommitted();
    await producer.untilState('CompleteAbort');
    expect(await producer.produce(['late'], cluster.place(0))).toMatchObject({ errorCode: INVALID_PRODUCER_EPOCH });
    expect(await producer.endTxn(true)).toMatchObject({ errorCode: PRODUCER_FENCED });

    producer.timeoutMs = 60_000;
    await untilAccepted(() => producer.initProducerId({ resumes: true }));
    await cluster.write(producer, 2);
    await producer.commit();
    await cluster.expectCommitted(2);
  });

  test('a producer whose id has expired must start again, also at the next coordinator', async () => {
    const forgetful = {
      'transactional.id.expiration.ms': 1,
      'transaction.remove.expired.transaction.cleanup.interval.ms': 10,
    };
    const cluster = await startTransactionCluster((brokerId) => (brokerId === NEXT_COORDINATOR ? forgetful : {}));
    const producer = await cluster.producer({ transactionVersion });
    await cluster.write(producer, 1);
    await producer.commit();
    await cluster.crash(COORDINATOR);
    const lookUp = async () => (await producer.describe()).errorCode;
    await expect.poll(lookUp, PATIENTLY).toBe(ErrorCode.TRANSACTIONAL_ID_NOT_FOUND);
    await cluster.broker(NEXT_COORDINATOR).stop();

    await expect(cluster.write(producer, 2)).rejects.toThrow('INVALID_PRODUCER_ID_MAPPING');
    expect(await producer.endTxn(true)).toMatchObject({ errorCode: INVALID_PRODUCER_ID_MAPPING });
    const { producerId } = producer;
    await producer.init();
    expect(producer.producerId).not.toBe(producerId);
    await cluster.write(producer, 3);
    await producer.commit();
    await cluster.expectCommitted(1, 3);
  });
});

test('in version 2 a delayed write or EndTxn leaves the next transaction alone', async () => {
  const cluster = await startTransactionCluster();
  const producer = await cluster.producer();
  await cluster.write(producer, 1);
  const delayed = producer.frozen();
  await untilAccepted(() => producer.endTxn(true));
  await cluster.write(producer, 2);
  expect(await delayed.endTxn(true)).toMatchObject({ errorCode: PRODUCER_FENCED });
  expect(await delayed.produce(['late'], cluster.place(0))).toMatchObject({ errorCode: INVALID_PRODUCER_EPOCH });
  await producer.abort();
  await cluster.expectCommitted(1);
});

describe('at the last epoch', () => {
  test('a commit of version 2 gives a new producer id, and the next coordinator gives a retry the same', async () => {
    const cluster = await startTransactionCluster();
    const producer = await producerAtLastEpoch(cluster, 2);
    await cluster.write(producer, 1);
    const retry = producer.frozen();
    await producer.commit();
    expect(producer.producerId).not.toBe(retry.producerId);
    expect(producer.producerEpoch).toBe(0);
    await cluster.crash((await cluster.partition(TRANSACTIONS_TOPIC))!.leader);
    await retry.commit();
    expect(retry.identity).toEqual(producer.identity);
    await cluster.write(producer, 2);
    await producer.commit();
    await cluster.expectCommitted(1, 2);
  });

  test("a successor gets a new producer id, once the old id's transaction is aborted", async () => {
    const cluster = await startTransactionCluster();
    const zombie = await producerAtLastEpoch(cluster, 1);
    await cluster.write(zombie, 1);
    const successor = await cluster.producer({ transactionVersion: 1 });
    expect(successor.producerId).not.toBe(zombie.producerId);
    expect(await zombie.produce(['late'], cluster.place(0))).toMatchObject({ errorCode: INVALID_PRODUCER_EPOCH });
    await cluster.write(successor, 2);
    await successor.commit();
    await cluster.expectCommitted(2);
  });
});
