import { describe, expect, test } from 'vitest';
import { TRANSACTIONS_TOPIC } from '../../../src/protocol/internal-topics';
import { ErrorCode } from '../../../src/protocol/error-codes';
import { startTransactionCluster } from '../../support/transaction-cluster';
import { untilAccepted } from '../../support/transactional-client';

const [CONTROLLER, COORDINATOR, GROUP_COORDINATOR] = [1, 2, 3];

describe.each([1, 2] as const)('in version %i', (transactionVersion) => {
  test('a producer carries on through the loss of its coordinator before, in and after a transaction', async () => {
    const cluster = await startTransactionCluster();
    async function loseCoordinator() {
      const { leader } = (await cluster.partition(TRANSACTIONS_TOPIC))!;
      await cluster.crash(leader);
      await untilAccepted(() => producer.describe());
      await cluster.broker(leader).start();
      await cluster.untilPartition({ isr: [1, 2, 3] }, TRANSACTIONS_TOPIC);
    }
    const producer = await cluster.producer({ transactionVersion });
    await loseCoordinator();
    await cluster.write(producer, 1);
    await loseCoordinator();
    const retry = producer.frozen();
    await producer.commit();
    await loseCoordinator();
    await retry.commit();
    expect(retry.identity).toEqual(producer.identity);

    await cluster.write(producer, 2);
    await producer.abort();
    await cluster.write(producer, 3);
    await producer.commit();
    await cluster.expectCommitted(1, 3);
  });

  test.each([
    ['commit', 'PrepareCommit', [1]],
    ['abort', 'PrepareAbort', []],
  ] as const)('a decision to %s is carried out by the next coordinator', async (outcome, state, numbers) => {
    const cluster = await startTransactionCluster();
    await cluster.createTopic('lonely', [[GROUP_COORDINATOR]]);
    const producer = await cluster.producer({ transactionVersion });
    await cluster.write(producer, 1);
    await producer.send(['1'], cluster.place(0, 'lonely'));
    await cluster.broker(GROUP_COORDINATOR).stop();
    const retry = producer.frozen();
    await untilAccepted(() => producer.endTxn(outcome === 'commit'));
    await cluster.crash(COORDINATOR);
    expect(await untilAccepted(() => producer.describe())).toMatchObject({ transactionState: state });

    await cluster.broker(GROUP_COORDINATOR).start();
    expect(await cluster.committedValues(0, 'lonely')).toEqual(numbers.map(String));
    await cluster.expectCommitted(...numbers);
    await retry[outcome]();
    expect(retry.identity).toEqual(producer.identity);
  });

  test('an open transaction outlives a restart of every broker at once', async () => {
    const cluster = await startTransactionCluster();
    const producer = await cluster.producer({ transactionVersion });
    await cluster.write(producer, 1);
    await producer.abort();
    await cluster.write(producer, 2);
    await Promise.all(cluster.brokers.map(({ id }) => cluster.crash(id)));
    await Promise.all(cluster.brokers.map((broker) => broker.start()));
    await producer.commit();
    await cluster.expectCommitted(2);
  });
});

test("a transaction outlives the leaders of its records and of its group's offsets", async () => {
  const cluster = await startTransactionCluster();
  const producer = await cluster.producer();
  await cluster.write(producer, 1);
  await cluster.crash(GROUP_COORDINATOR);
  await producer.commit();
  await cluster.broker(GROUP_COORDINATOR).start();
  await cluster.write(producer, 2);
  await cluster.crash(CONTROLLER);
  await producer.abort();
  await cluster.expectCommitted(1);
});

test('with too few replicas a commit is neither made nor refused for good, and succeeds once they are back', async () => {
  const cluster = await startTransactionCluster(() => ({ 'min.insync.replicas': 3 }));
  const producer = await cluster.producer();
  await cluster.write(producer, 1);
  await cluster.broker(GROUP_COORDINATOR).stop();
  await cluster.untilPartition({ isr: [1, 2] }, TRANSACTIONS_TOPIC);
  expect(await producer.endTxn(true)).toMatchObject({ errorCode: ErrorCode.COORDINATOR_NOT_AVAILABLE });
  await cluster.broker(GROUP_COORDINATOR).start();
  await producer.commit();
  await cluster.expectCommitted(1);
});
