import { expect, onTestFinished, test } from 'vitest';
import { Client } from '../../../src/entry/client';
import { BrokerCluster } from '../peers/broker-cluster';
import { startConsoleProcess } from '../peers/console-process';
import { startKafka } from '../peers/kafka';
import { browserForFile, expectAllClear, rowsOf } from './browser';
import { orderIdOf, ORDERS, writeOrders } from './shop/orders';

const { openPage } = browserForFile();

test('every page works on Apache Kafka, and browsing creates no group and no topic', async () => {
  const cluster = new BrokerCluster([await startKafka({ 'offsets.topic.num.partitions': 1 })]);
  onTestFinished(() => cluster.close());
  const ui = await startConsoleProcess(cluster.bootstrapServers);
  onTestFinished(() => ui.stop());
  const client = new Client({ bootstrapServers: cluster.bootstrapServers });
  onTestFinished(() => client.close());
  const admin = client.admin();
  await cluster.createTopic(ORDERS, { partitions: 2, configs: { 'retention.ms': 86_400_000 } });
  await writeOrders(client, 100);

  const page = await openPage(ui.url);
  const failedStatuses = new Set<number>();
  page.on('response', (response) => {
    // A JVM that has just started can miss a call's time limit. The page asks again, and each visit waits for its content.
    if (response.status() >= 400 && response.status() !== 502) failedStatuses.add(response.status());
  });
  async function visit(path: string, ...texts: (string | RegExp)[]) {
    await page.goto(path);
    for (const text of texts) await page.getByRole('main').getByText(text).first().waitFor();
  }
  /** A list of records waits only briefly for a leader, and a JVM on a busy machine can take longer. */
  async function visitRecords(path: string, text: string) {
    const isShown = async () => {
      await page.goto(path);
      await page.getByText(text).first().waitFor({ timeout: 15_000 });
      return true;
    };
    await expect.poll(isShown, { timeout: 60_000 }).toBe(true);
  }

  await visit('/', '1 of 1', 'No groups');
  await expectAllClear(page);
  await visit('/brokers/1?q=process.roles', 'broker,controller', cluster.broker(1).dataFolder);
  await visit('/topics', ORDERS, 'Healthy');
  await visit('/topics/orders/partitions');
  await expect.poll(() => rowsOf(page, 'Partitions')).toHaveLength(2);
  await visit('/topics/orders/settings', 'retention.ms', 'keeps 1 day');
  await visit('/topics/orders/groups', /^No group/);
  await visitRecords('/topics/orders/records', orderIdOf(99));
  await visit('/topics/orders/records/0/0', 'Partition 0, offset 0', 'EUR');
  await visit(`/topics/orders/records?in=field&name=order.id&q=${orderIdOf(7)}`, '1 match in 100 of 100 offsets');
  await visitRecords('/topics/orders/records?live=1', orderIdOf(99));
  await client.producer().send({ topic: ORDERS, value: 'Just in' });
  await page.getByText('Just in').waitFor();
  await visit('/groups', 'No groups');
  expect([...failedStatuses]).toEqual([]);

  await visit('/group?id=typo', 'No broker lists a group with this id.');
  await visit('/topics/typo/records', 'There is no such topic');
  await visit('/topics/typo/records/0/0', 'Not found');
  expect([...failedStatuses]).toEqual([404]);
  // Kafka creates topics in the background, in order: any that browsing asked for is there before this one.
  await cluster.createTopic('witness');
  const topics = await admin.listTopics({ includeInternal: true });
  expect(topics.map(({ topic }) => topic).sort()).toEqual([ORDERS, 'witness']);
  expect(await admin.listGroups()).toEqual([]);

  await admin.alterGroupOffsets('billing', [{ topic: ORDERS, partition: 0, offset: 3 }]);
  const member = client.consumer({
    groupId: 'audit',
    clientId: 'auditor',
    topics: [ORDERS],
    groupProtocol: 'consumer',
  });
  await member.ready();
  await visit('/groups', 'billing', 'audit');
  await visit('/group?id=audit', 'consumer protocol', 'auditor', 'orders 0–1');
  await visit('/topics/orders/groups', 'billing');
  await visit('/group?id=billing', 'orders-0', 'No owner');
  const [{ lag }] = await admin.listGroupLag('billing');
  await expect.poll(async () => (await rowsOf(page, 'Partitions'))[0]?.[4]).toBe(`${lag}`);
});
