import { deferred } from '../../../../src/client/thenable';
import { uniqueName, type Stage, type StagedTest } from '../stage';
import { codesOf, newTopic } from './admin-steps';

/** It has written one record, and stays open until `end`. */
async function openTransaction(stage: Stage) {
  const admin = stage.client.admin();
  const [topic, transactionalId] = [await newTopic(admin), uniqueName('transaction')];
  const [sent, released] = [deferred<unknown>(), deferred()];
  const ended = stage.client.producer({ transactionalId, transactionTimeoutMs: 50_000 }).transaction(async (tx) => {
    sent.resolve(await tx.send({ topic, value: 'open' }));
    await released.promise;
  });
  await Promise.race([sent.promise, ended]);
  const stableOffset = async () =>
    (await admin.listOffsets([topic], 'latest', { isolationLevel: 'read_committed' }))[0].offset;
  const end = () => {
    released.resolve();
    return ended;
  };
  return { admin, topic, transactionalId, stableOffset, end };
}

export function part(test: StagedTest) {
  test('an open transaction is listed and described, and a fence aborts it', async ({ stage, expect }) => {
    const { admin, topic, transactionalId, stableOffset, end } = await openTransaction(stage);
    const [described] = await admin.describeTransactions([transactionalId]);
    const { producerId, producerEpoch, coordinatorId } = described;
    const listing = { transactionalId, state: 'Ongoing', producerId, coordinatorId };
    const partitions = [{ topic, partition: 0 }];
    expect(described).toEqual({
      ...listing,
      producerEpoch,
      timeoutMs: 50_000,
      startTimestamp: expect.any(Number),
      partitions,
    });
    const producerIds = [producerId];
    expect(await admin.listTransactions({ producerIds, states: ['Ongoing'] })).toEqual([listing]);
    expect(await admin.listTransactions({ producerIds, states: ['Empty'] })).toEqual([]);
    expect(await admin.listTransactions({ producerIds, minDurationMs: 3_600_000 })).toEqual([]);
    expect(await codesOf(admin.describeTransactions([uniqueName('transaction')]))).toEqual([
      'TRANSACTIONAL_ID_NOT_FOUND',
    ]);
    expect(await admin.listOffsets([topic], 'latest')).toMatchObject([{ offset: 1 }]);
    expect(await stableOffset()).toBe(0);

    const [fenced] = await admin.fenceProducers([transactionalId]);
    expect(fenced.producerEpoch).toBeGreaterThan(producerEpoch);
    await expect.poll(stableOffset).toBe(2);
    await expect(end()).rejects.toMatchObject({ name: 'ClientError' });
  });

  test("a partition's open transaction is found and aborted there", async ({ stage, expect }) => {
    const { admin, topic, stableOffset, end } = await openTransaction(stage);
    const [{ producers }] = await admin.describeProducers([topic]);
    expect(producers).toMatchObject([{ topic, partition: 0, lastSequence: 0, transactionStartOffset: 0 }]);
    await admin.abortTransaction(producers[0]);
    expect(await stableOffset()).toBe(2);
    expect(await admin.describeProducers([topic])).toMatchObject([{ producers: [{ transactionStartOffset: null }] }]);
    await end();
  });
}
