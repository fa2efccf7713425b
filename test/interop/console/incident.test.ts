import type { Page } from 'playwright-core';
import { afterAll, beforeAll, expect, test } from 'vitest';
import type { ConsumerRecord } from '../../../src/client/api/common';
import { Client } from '../../../src/entry/client';
import { silentLogger } from '../../../src/ports/logger';
import { type ConsoleProcess, startConsoleProcess } from '../peers/console-process';
import { type MillraceCluster, startMillraceCluster } from '../peers/millrace-cluster';
import { browserForFile, expectAllClear, rowsOf } from './browser';
import { button, labelled } from './records-rig';
import { BILLING, type Billing, FATAL_METHOD, PAYMENTS, startStuckBilling } from './shop/billing';
import { DEAD_SHIPMENTS, FAILING_SHIPMENTS, leaveDeadLetters, SHIPMENTS } from './shop/dead-letters';
import { orderIdOf, ORDERS, writeOrders } from './shop/orders';

// The tests are the steps of one incident, and run in this order.
const { openPage } = browserForFile();
let cluster: MillraceCluster;
let ui: ConsoleProcess;
let client: Client;
let billing: Billing;

beforeAll(async () => {
  cluster = await startMillraceCluster({
    settings: { 'min.insync.replicas': 2, 'group.initial.rebalance.delay.ms': 0 },
  });
  client = new Client({ bootstrapServers: cluster.bootstrapServers, logger: silentLogger });
  // First, so that the time that it takes to count as stuck passes while the rest is written.
  billing = await startStuckBilling(cluster, client);
  ui = await startConsoleProcess(cluster.bootstrapServers);
  await cluster.createTopic(ORDERS, { partitions: 6 });
  await Promise.all([writeOrders(client, 1_000_000), leaveDeadLetters(cluster, client)]);
});

afterAll(async () => {
  try {
    await billing?.stop();
    await Promise.all([client?.close(), ui?.stop()]);
  } finally {
    await cluster?.close();
  }
});

const link = (page: Page, name: string) => page.getByRole('link', { name, exact: true });
const problems = (page: Page) => page.getByRole('list', { name: 'Problems' }).getByRole('listitem');

async function openOverview() {
  const page = await openPage(ui.url);
  await page.goto('/');
  return page;
}

async function openFromList(section: 'Topics' | 'Groups', name: string) {
  const page = await openOverview();
  await page.getByRole('navigation', { name: 'Sections' }).getByRole('link', { name: section }).click();
  await page.getByRole('table', { name: section, exact: true }).getByRole('link', { name, exact: true }).click();
  await page.getByRole('heading', { name, exact: true }).waitFor();
  return page;
}

async function recordsIn(topic: string) {
  const records: ConsumerRecord[] = [];
  for await (const record of client.read({ topic })) records.push(record);
  return records;
}

test('the overview leads to the stuck partition, its owner and the record that it hangs on', async () => {
  const { clientId, partition, offset } = billing.stuck;
  const page = await openOverview();
  const problem = problems(page).filter({ hasText: `Group ${BILLING} is stuck on ${PAYMENTS}-${partition}` });
  await expect.poll(() => problem.textContent(), { timeout: 120_000 }).toContain(`Its owner, ${clientId},`);

  await problem.getByRole('link', { name: BILLING, exact: true }).click();
  await link(page, `Stuck at offset ${offset}`).waitFor();
  const [group] = await client.admin().describeGroups([BILLING]);
  const owner = group.members.find((member) => member.clientId === clientId)!;
  const rows = () => rowsOf(page, 'Partitions');
  const stuckRows = async () => (await rows()).filter(([, status]) => status.startsWith('Stuck'));
  await expect.poll(rows).toHaveLength(6);
  await expect
    .poll(async () => (await stuckRows()).map((row) => [row[0], row[2], row.at(-1)]))
    .toEqual([[`${PAYMENTS}-${partition}`, `${offset}`, `${clientId} 127.0.0.1 ${owner.memberId}`]]);

  await link(page, `Stuck at offset ${offset}`).click();
  expect(await page.getByRole('group', { name: 'Value as JSON' }).innerText()).toContain(FATAL_METHOD);
});

test('one order among a million is found by its 19-digit id, and its neighbour is not', async () => {
  const [id, neighbour] = [orderIdOf(123_457), orderIdOf(123_458)];
  expect(Number(id)).toBe(Number(neighbour));
  const page = await openFromList('Topics', ORDERS);
  await labelled(page, 'Search in').selectOption({ label: 'JSON field' });
  await labelled(page, 'Field path').fill('order.id');
  await labelled(page, 'Search for').fill(id);
  await button(page, 'Search').click();
  await page.getByText('1 match in 1,000,000 of 1,000,000 offsets').waitFor({ timeout: 120_000 });

  const hits = await rowsOf(page, 'Records');
  expect(hits).toHaveLength(1);
  const place = { topic: ORDERS, partition: Number(hits[0][1]), offset: Number(hits[0][2]) };
  const [stored] = (await client.fetch(place)).records;
  expect(stored.value?.toString()).toContain(`"id":${id},`);
  await page.getByRole('table', { name: 'Records' }).getByRole('button').click();
  const shown = await page.getByRole('group', { name: 'Value as JSON' }).innerText();
  expect(shown.replace(/\s/g, '')).toBe(stored.value?.toString());
});

test('the dead letters go back to their partitions with bytes and headers unchanged', async () => {
  const placeOf = ({ partition, offset }: ConsumerRecord) => `${partition}/${offset}`;
  const parcelOf = ({ headers }: ConsumerRecord) => Number(headers[0].value?.toString());
  const inOrder = (records: ConsumerRecord[]) => records.toSorted((left, right) => parcelOf(left) - parcelOf(right));
  const earlier = new Set((await recordsIn(SHIPMENTS)).map(placeOf));
  const redriven = async () => inOrder((await recordsIn(SHIPMENTS)).filter((each) => !earlier.has(placeOf(each))));
  const letters = inOrder(await recordsIn(DEAD_SHIPMENTS));

  const page = await openFromList('Topics', DEAD_SHIPMENTS);
  await button(page, 'Redrive').click();
  await button(page, 'Preview').click();
  await button(page, 'Redrive 12 records').waitFor();
  expect(await rowsOf(page, 'Destinations')).toEqual([[SHIPMENTS, '12', 'Send']]);
  expect(await redriven()).toEqual([]);
  await button(page, 'Redrive 12 records').click();
  await page.getByText('Done: 12 of 12 records sent.').waitFor();

  const copies = await redriven();
  const partsOf = ({ key, value, headers }: ConsumerRecord) => ({ key, value, headers });
  expect(copies.map(partsOf)).toEqual(letters.map(partsOf));
  const asFirstSent = copies.map(({ partition, key, value, headers }) => ({
    partition,
    key,
    value,
    headers: headers.filter((header) => !header.key.startsWith('dead-letter.')),
  }));
  expect(asFirstSent).toEqual(FAILING_SHIPMENTS);
});

test('offsets are reset to a time as previewed, but not while the group is active', async () => {
  const admin = client.admin();
  const committed = async () =>
    (await admin.listGroupOffsets(BILLING)).toSorted((a, b) => a.partition - b.partition).map(({ offset }) => offset);
  // Payment 303 is at offset 50 of partition 3. The partitions before it had their turn in that round already.
  const time = new Date(billing.firstPaymentMs + 303_000).toISOString().slice(0, 19).replace('T', ' ');
  const expected = [51, 51, 51, 50, 50, 50];

  const page = await openFromList('Groups', BILLING);
  await button(page, 'Reset offsets').click();
  const dialog = page.getByRole('dialog');
  await dialog.getByLabel('Move to').selectOption({ label: 'A time' });
  await dialog.getByRole('textbox', { name: 'Time' }).fill(time);
  const preview = async () => (await rowsOf(page, 'Preview')).map((row) => row.slice(0, 3));
  await expect.poll(async () => (await preview()).map(([, , to]) => Number(to))).toEqual(expected);
  await dialog.getByText('The group is active, with 2 members.').waitFor();
  expect(await button(page, 'Apply reset').isDisabled()).toBe(true);

  await billing.stop();
  const before = await committed();
  expect(Math.min(...before)).toBeGreaterThanOrEqual(100);
  await dialog.getByText('The group is active').waitFor({ state: 'detached' });
  await expect
    .poll(preview)
    .toEqual(expected.map((to, index) => [`${PAYMENTS}-${index}`, `${before[index]}`, `${to}`]));
  expect(await committed()).toEqual(before);
  await button(page, 'Apply reset').click();
  await page.getByText('Reset the offsets of 6 partitions.').waitFor();
  expect(await committed()).toEqual(expected);
});

test('a stopped broker shows as unhealthy on a page that is already open, until it is back', async () => {
  const page = await openOverview();
  await expectAllClear(page);

  const broker = await cluster.controller();
  await broker.stop();
  await problems(page).getByText(`Broker ${broker.id} is down`).waitFor();
  await problems(page).getByText('partitions are under-replicated').waitFor();
  const successor = await cluster.controller();
  const stateOf = ({ id }: { id: number }) =>
    id === broker.id ? 'Down' : id === successor.id ? 'Up Controller' : 'Up';
  await expect
    .poll(async () => (await rowsOf(page, 'Brokers')).map(([, state]) => state))
    .toEqual(cluster.brokers.map(stateOf));

  await cluster.startAll();
  await expectAllClear(page);
});
