import { expect, test } from 'vitest';
import { recordsFor } from '../../testing/kit-rig';
import { COORDINATORS_ON_BROKER_1 } from '../../ui/internal-topics';
import {
  browserForFile,
  expectAccessible,
  expectAllClear,
  expectToFitNarrowWindow,
  problemsOn,
  rowsOf,
} from './browser';

const { openConsole } = browserForFile();

test('the overview goes from all clear to what a stopped broker breaks, and leads to that broker', async () => {
  const { page, cluster, admin } = await openConsole({ brokers: 3 });
  await admin.createTopics([
    ...COORDINATORS_ON_BROKER_1,
    { topic: 'orders', replicaAssignment: [[1, 3]], configs: { 'min.insync.replicas': 2 } },
    { topic: 'lonely', replicaAssignment: [[3]] },
  ]);
  await page.goto('/');
  await expectAllClear(page);
  const busiestAfterWrite = () => cluster.send(recordsFor('orders', 'a')).then(() => rowsOf(page, 'Busiest topics'));
  await expect.poll(busiestAfterWrite).toEqual([['orders', expect.any(String), expect.any(String)]]);
  await page.getByRole('figure', { name: 'Throughput' }).locator('canvas').waitFor();

  await cluster.stopBroker(3);
  const problems = page.getByRole('list', { name: 'Problems' });
  await expect
    .poll(() => problemsOn(page))
    .toEqual(['1 partition is offline', '1 partition is below the minimum ISR', 'Broker 3 is down']);
  expect(await problems.getByRole('link', { name: 'lonely' }).getAttribute('href')).toContain('/lonely/partitions');
  // Any broker may have won the election.
  const { controllerId } = await admin.describeCluster();
  const states = controllerId === 1 ? ['Up Controller', 'Up', 'Down'] : ['Up', 'Up Controller', 'Down'];
  expect((await rowsOf(page, 'Brokers')).map(([, state]) => state)).toEqual(states);
  await expectAccessible(page);
  await expectToFitNarrowWindow(page);

  await problems.getByRole('link', { name: 'Broker 3' }).press('Enter');
  await expect
    .poll(() => rowsOf(page, 'Partitions in trouble'))
    .toMatchObject([
      ['lonely-0', 'Offline', 'Not serving', 'none', '3', expect.any(String)],
      ['orders-0', 'Below min ISR', 'Out of sync', '1', '1, 3', '1'],
    ]);
  expect(await page.getByRole('button', { name: 'Forget this broker' }).isDisabled()).toBe(true);
  await expectToFitNarrowWindow(page);
});

test("a broker's settings are searched without its secrets, and once retired it is forgotten", async () => {
  const settings = { 'num.partitions': 7, 'ssl.key.password': 'not-for-pages' };
  const { page, cluster, admin, call } = await openConsole({ brokers: 2, settings });
  await admin.createTopics(COORDINATORS_ON_BROKER_1);
  const values = async () => (await rowsOf(page, 'Settings')).map(([, value]) => value);
  await page.goto('/brokers/2?q=num.partitions%3D7');
  await expect.poll(values).toEqual(['7']);
  await page.getByRole('searchbox', { name: 'Search settings' }).fill('ssl.key.password');
  await expect.poll(values).toEqual(['hidden']);
  expect(JSON.stringify(await call('brokerSettings', { id: 2 }))).not.toContain('not-for-pages');
  await expectAccessible(page);
  await expectToFitNarrowWindow(page);

  await cluster.stopBroker(2);
  await page.getByRole('button', { name: 'Forget this broker' }).click();
  await page.getByRole('dialog').getByRole('button', { name: 'Forget' }).click();
  await expectAllClear(page);
  await expect.poll(() => rowsOf(page, 'Brokers')).toHaveLength(1);
});
