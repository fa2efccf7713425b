import type { Page } from 'playwright-core';
import { expect, test } from 'vitest';
import { browserForFile, expectAccessible, expectToFitNarrowWindow, rowsOf } from './browser';

const { openConsole } = browserForFile();

const press = (page: Page, name: string) => page.getByRole('button', { name, exact: true }).click();
const firstCellsOf = async (page: Page, table: string, count: number) =>
  (await rowsOf(page, table)).map((cells) => cells.slice(0, count));

test('a topic is created, configured, grown and deleted, with a warning before each loss', async () => {
  const { page, admin } = await openConsole();
  const dialog = page.getByRole('dialog');
  const settings = async () => (await admin.describeConfigs([{ type: 'topic', name: 'orders' }]))[0]!.configs;
  await page.goto('/topics');
  await press(page, 'Create topic');
  await page.keyboard.type('orders');
  await dialog.getByLabel('Partitions').fill('2');
  await dialog.getByLabel('Retention time').fill('30 d');
  await dialog.getByLabel('Other settings').fill('max.message.bytes 2 MiB');
  await press(page, 'Create');
  await dialog.getByText('Line 1 of the other settings is not name=value.').waitFor();
  await expectAccessible(page);
  await dialog.getByLabel('Other settings').fill('max.message.bytes = 2 MiB');
  await press(page, 'Create');
  await page.getByText(/2 partitions · 1 replica.*keeps 30 days/).waitFor();
  expect((await settings())['max.message.bytes']!.value).toBe('2097152');

  await page.getByRole('link', { name: 'Settings' }).click();
  await press(page, 'Edit retention.ms');
  await dialog.getByLabel('Value').fill('1 h');
  await dialog.getByText('Records older than 1 hour will be deleted.').waitFor();
  expect(await dialog.getByRole('button', { name: 'Save' }).isDisabled()).toBe(true);
  await dialog.getByLabel('to confirm').fill('orders');
  await press(page, 'Save');
  await page.getByText('keeps 1 hour').waitFor();
  await expectAccessible(page);
  await expectToFitNarrowWindow(page);
  await press(page, 'Reset retention.ms');
  await dialog.getByText('from 1 hour (3600000) to 7 days (604800000)').waitFor();
  await press(page, 'Reset');
  await page.getByText('keeps 7 days').waitFor();
  expect((await settings())['retention.ms']!.source).toBe('default');

  await press(page, 'Add partitions');
  await dialog.getByText('Keys will move.').waitFor();
  await dialog.getByLabel('Partitions in all').fill('3');
  await press(page, 'Add');
  await page.getByText('3 partitions · ').waitFor();

  await admin.alterGroupOffsets('<b>billing</b>', [{ topic: 'orders', partition: 0, offset: 0 }]);
  await page.getByRole('navigation', { name: 'Views' }).getByRole('link', { name: 'Groups' }).click();
  await expect.poll(() => firstCellsOf(page, 'Groups', 2)).toEqual([['<b>billing</b>', 'Empty']]);
  await press(page, 'Delete topic');
  await dialog.getByText('<b>billing</b>').waitFor();
  await dialog.getByLabel('to confirm').fill('orders');
  await page.keyboard.press('Enter');
  await page.getByText('No topics').waitFor();
  expect(await admin.listTopics()).toEqual([]);
});

test('a page waits for a missing topic, and deletes no successor of the one that it was opened on', async () => {
  const { page, admin } = await openConsole();
  await page.goto('/topics/orders/settings');
  await page.getByText('There is no such topic').waitFor();
  expect(await admin.listTopics()).toEqual([]);
  await admin.createTopics([{ topic: 'orders' }]);
  await page.getByRole('table', { name: 'Settings' }).waitFor();

  await admin.deleteTopics(['orders']);
  await admin.createTopics([{ topic: 'orders' }]);
  await page.getByText('This topic was deleted and created again').waitFor();
  await press(page, 'Delete topic');
  await page.getByLabel('to confirm').fill('orders');
  await press(page, 'Delete');
  await page.getByRole('dialog').getByText('Nothing was changed').waitFor();
  expect(await admin.listTopics()).toHaveLength(1);
});

test('a stopped broker is traced from the list to its replicas, and leads again after an election', async () => {
  const { page, admin, cluster } = await openConsole({ brokers: 3 });
  const replicaAssignment = [
    [1, 2],
    [3, 1],
  ];
  await admin.createTopics([
    { topic: 'orders', replicaAssignment },
    { topic: 'audit', replicaAssignment: [[1]] },
  ]);
  await cluster.stopBroker(3);
  await admin.alterReassignments([{ topic: 'audit', partition: 0, replicas: [3] }]);
  await page.goto('/topics');
  await page.getByRole('button', { name: 'Only unhealthy' }).click();
  await expect
    .poll(() => firstCellsOf(page, 'Topics', 2))
    .toEqual([
      ['__consumer_offsets Internal', '3 under-replicated'],
      ['__transaction_state Internal', '3 under-replicated'],
      ['orders', '1 under-replicated'],
    ]);
  await expect.poll(() => rowsOf(page, 'Moving partitions')).toEqual([['audit-0', '1', '3', 'Waits for broker 3']]);
  await expectAccessible(page);

  await page.getByRole('link', { name: 'orders' }).click();
  await expect.poll(() => firstCellsOf(page, 'Partitions', 3)).toEqual([['1', 'Under-replicated', '1 (prefers 3)']]);
  await page.getByRole('button', { name: 'Only unhealthy' }).click();
  await expect
    .poll(() => rowsOf(page, 'Placement'))
    .toEqual([
      ['Broker 1 Leads 2, holds 2', 'L', 'L'],
      ['Broker 2 Leads 0, holds 1', '✓', ''],
      ['Broker 3 DownLeads 0, holds 1', '', '×'],
    ]);
  await expectAccessible(page);
  await expectToFitNarrowWindow(page);

  await cluster.restartBroker(3);
  await page.getByRole('button', { name: 'Elect preferred leaders' }).click();
  await press(page, 'Elect');
  await page.getByText('1 partition changed leader. 1 already had the preferred one.').waitFor();
  await expect.poll(async () => (await firstCellsOf(page, 'Partitions', 3))[1]).toEqual(['1', 'Healthy', '3']);
  await page.getByRole('link', { name: 'Records of partition 1' }).click();
  await page.waitForURL('/topics/orders/records?partition=1');
});
