import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { browserForFile, expectAccessible, expectToFitNarrowWindow } from './browser';
import { button, group, holdCalls, labelled, listedKeys, recordRows, statusLine, write } from './records-rig';

const { openConsole } = browserForFile();

const topic = 'orders';
const FIRST_MS = Date.UTC(2026, 2, 1, 12);
/** Those records are older than the default retention. */
const configs = { 'retention.ms': -1 };
const LONG_ID = '9223372036854775807';

/** A second apart, on two partitions in turn. */
function orders(from: number, to: number) {
  return Array.from({ length: to - from }, (_, index) => from + index).map((n) => ({
    topic,
    partition: n % 2,
    timestamp: FIRST_MS + n * 1000,
    key: `k${n}`,
    value: `{"order":{"id":${n === 7 ? LONG_ID : n}},"note":"<img src=x>"}`,
    headers: [{ key: 'region', value: n % 10 === 0 ? 'north' : 'south' }],
  }));
}

const keysFrom = (first: number, count: number, step: number) =>
  Array.from({ length: count }, (_, index) => `k${first + index * step}`);

async function openOrders(count: number) {
  const rig = await openConsole();
  await rig.admin.createTopics([{ topic, partitionCount: 2, configs }]);
  await write(rig.client, orders(0, count));
  return { ...rig, keys: () => listedKeys(rig.page) };
}

test('records are paged, jumped to and opened by keyboard, and a field starts a search that a link repeats', async () => {
  const { page, keys } = await openOrders(120);
  await page.goto('/topics/orders/records');
  await expect.poll(keys).toEqual(keysFrom(119, 50, -1));
  await button(page, 'Older').click();
  await expect.poll(keys).toEqual(keysFrom(69, 50, -1));
  await page.reload();
  await expect.poll(keys).toEqual(keysFrom(69, 50, -1));

  await labelled(page, 'Jump by').selectOption('time');
  await labelled(page, 'Jump to').fill('2026-03-01 12:00:05');
  await page.keyboard.press('Enter');
  await expect.poll(keys).toEqual(keysFrom(5, 50, 1));
  await labelled(page, 'Partition').selectOption('1');
  await expect.poll(keys).toEqual(keysFrom(5, 50, 2));

  await recordRows(page).first().getByRole('button').focus();
  await page.keyboard.press('ArrowDown');
  await page.keyboard.press('Enter');
  expect(await group(page, 'Value as JSON').innerText()).toBe(
    `{\n  "order": {\n    "id": ${LONG_ID}\n  },\n  "note": "<img src=x>"\n}`,
  );
  expect(await page.locator('main img').count()).toBe(0);
  await expectAccessible(page);
  await expectToFitNarrowWindow(page);

  await page.getByRole('link', { name: 'Find records with this order.id' }).click();
  await expect.poll(() => statusLine(page)).toBe('1 match in 120 of 120 offsets');
  await page.reload();
  await expect.poll(keys).toEqual(['k7']);
  expect(await labelled(page, 'Search for').inputValue()).toBe(LONG_ID);
});

test('a search can be cancelled and continued, outlives a failed call, and is what an export covers', async () => {
  const { page, keys } = await openOrders(250);
  await page.goto('/topics/orders/records');
  const nextStep = await holdCalls(page, 'searchRecords');
  await labelled(page, 'Search in').selectOption('header');
  await button(page, 'Search').click();
  await page.getByRole('alert').getByText('Name the header.').waitFor();
  await labelled(page, 'Header name').fill('region');
  await labelled(page, 'Search for').fill('south');
  await page.keyboard.press('Enter');
  await nextStep();
  await button(page, 'Cancel').click();
  await button(page, 'Continue').click();
  await (await nextStep()).abort();
  await page.getByRole('alert').getByText("The search couldn't go on.").waitFor();
  await page.unrouteAll();

  for (const hitCount of [100, 200, 225]) {
    await button(page, 'Continue').click();
    await expect.poll(() => recordRows(page).count()).toBe(hitCount);
  }
  await page.getByText('Done', { exact: true }).waitFor();
  expect(await keys()).toEqual(keysFrom(249, 250, -1).filter((key) => !key.endsWith('0')));

  await button(page, 'Export').click();
  await labelled(page, 'Before').fill('2026-03-01 12:00:04');
  await page.getByRole('dialog').getByText('before 2026-03-01 12:00:04.000 where header region is “south”').waitFor();
  const [download] = await Promise.all([page.waitForEvent('download'), button(page, 'Download NDJSON').click()]);
  const lines = readFileSync(await download.path(), 'utf8')
    .trim()
    .split('\n');
  expect(lines.map((line) => JSON.parse(line).key).sort()).toEqual(['k1', 'k2', 'k3']);
});

test('a tail says what it skipped, holds still for an open row, rests while hidden and outlives a failed call', async () => {
  const { page, client, keys } = await openOrders(2);
  await page.clock.install();
  await page.goto('/topics/orders/records?live=1');
  await expect.poll(keys).toEqual(['k1', 'k0']);

  await recordRows(page).first().click();
  await button(page, 'Resume').waitFor();
  await write(client, orders(2, 1002));
  await page.clock.runFor(5000);
  expect(await keys()).toEqual(['k1', 'k0']);
  expect(await group(page, 'Key as text').textContent()).toBe('k1');
  await button(page, 'Resume').click();
  await expect.poll(() => statusLine(page)).toBe('1,000 new offsets, 900 skipped to keep up');
  expect(await keys()).toEqual([...keysFrom(1001, 100, -1), 'k1', 'k0']);
  await page.getByRole('cell', { name: '900 offsets skipped' }).waitFor();

  await page.route('**/api/calls/tailRecords', (route) => route.abort());
  const warning = page.getByRole('alert').filter({ hasText: 'The tail is interrupted' });
  await warning.waitFor();
  await page.evaluate(`Object.defineProperty(document, 'hidden', { value: true, configurable: true })`);
  await page.unrouteAll();
  await write(client, orders(1002, 1003));
  await page.evaluate(`{ const real = fetch; window.tails = 0; fetch = (path, init) => {
    if (path.endsWith('tailRecords')) tails++; return real(path, init); } }`);
  await page.clock.runFor(10_000);
  expect(await page.evaluate('tails')).toBe(0);

  await page.evaluate(`delete document.hidden; document.dispatchEvent(new Event('visibilitychange'))`);
  await expect.poll(async () => (await keys())[0]).toBe('k1002');
  expect(await warning.count()).toBe(0);
});

test('null, empty, binary and large values are told apart, and a download has the very bytes', async () => {
  const { page, admin, client } = await openConsole();
  await admin.createTopics([{ topic, partitionCount: 1 }]);
  const binary = Buffer.from(Array.from({ length: 10_000 }, (_, index) => 255 - (index % 256)));
  const large = JSON.stringify(Array.from({ length: 20_000 }, (_, index) => index));
  await write(
    client,
    [null, '', binary, large].map((value) => ({ topic, value })),
  );
  await page.goto('/topics/orders/records?order=oldest');
  await expect
    .poll(async () => (await page.locator('.record-value').allTextContents()).map((text) => text.slice(0, 9)))
    .toEqual(['null', 'empty', 'hex ff fe', '[0, 1, 2,']);

  await recordRows(page).last().click();
  await page.getByText('Lines 1–400 of 20,002').waitFor();
  await button(page, 'Last').click();
  await expect.poll(() => group(page, 'Value as JSON').innerText()).toBe('  19999\n]');
  await page.context().grantPermissions(['clipboard-read', 'clipboard-write']);
  await button(page, 'Copy').click();
  await expect.poll(() => page.evaluate('navigator.clipboard.readText()')).toBe(large);

  await page.getByRole('link', { name: 'Open its page' }).click();
  await page.getByRole('link', { name: 'Previous record' }).click();
  await group(page, 'Value').getByText('not UTF-8').waitFor();
  await page.getByText('Bytes 1–4,096 of 10,000').waitFor();
  const [download] = await Promise.all([page.waitForEvent('download'), button(page, 'Download').click()]);
  expect(readFileSync(await download.path()).equals(binary)).toBe(true);
  await expectToFitNarrowWindow(page);

  await page.emulateMedia({ colorScheme: 'dark' });
  await page.goto('/topics/orders/records/0/4');
  await page.getByText("It hasn't been written yet.").waitFor();
  await expectAccessible(page);
});

test('a list and a search name the partition that has no leader, and show the other', async () => {
  const { page, admin, client, cluster } = await openConsole({ brokers: 3 });
  await admin.createTopics([{ topic, replicaAssignment: [[1], [3]], configs }]);
  await write(client, orders(0, 4));
  await cluster.stopBroker(3);
  for (const parameters of ['', '?q=order']) {
    await page.goto(`/topics/orders/records${parameters}`);
    await page.getByText("Partition 1 couldn't be read.").waitFor();
    await expect.poll(() => listedKeys(page)).toEqual(['k2', 'k0']);
  }
  await page.getByText('Done in part').waitFor();
});
