import { expect, test } from 'vitest';
import { seededRandom } from '../../../support/seeded-random';
import { keepEvidence } from '../../chaos/evidence';
import { BrokerCluster } from '../../peers/broker-cluster';
import { startBrokerUnderTest } from '../../peers/broker-under-test';
import { TRANSACTION_SETTINGS } from '../settings';
import { violationsInBank } from './audit';
import { Bank } from './bank';

const SETTINGS = { ...TRANSACTION_SETTINGS, 'offsets.topic.num.partitions': 1 };

test('on one broker that is killed and stopped, every transfer is made once', { timeout: 400_000 }, async (context) => {
  const broker = await startBrokerUnderTest(SETTINGS);
  const cluster = new BrokerCluster([broker]);
  const bank = new Bank(cluster, seededRandom(1));
  context.onTestFinished(async ({ task }) => {
    await bank.close();
    if (task.result?.state === 'fail')
      console.error(`Logs and data: ${await keepEvidence(cluster, 'bank', bank.logs)}`);
    await cluster.close();
  });
  await bank.start();

  for (const blow of ['kill', 'stop', 'kill'] as const) {
    await bank.untilAllCommit(5);
    await broker[blow]();
    await broker.start();
  }
  await bank.untilAllCommit(5);

  expect(violationsInBank(await bank.finalHistory()).slice(0, 20)).toEqual([]);
  expect(broker.crashes).toEqual([]);
});
