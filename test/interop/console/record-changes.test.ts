import { expect, test } from 'vitest';
import type { Client } from '../../../src/client/api/client';
import { SHORTEST_STEPS } from '../../ui/records-rig';
import { browserForFile, expectAccessible, expectToFitNarrowWindow, rowsOf } from './browser';
import { button, holdCalls, labelled, recordRows, write } from './records-rig';

const { openConsole } = browserForFile();

/** Each byte as one character, so that any bytes can be compared as text. */
async function contentsOf(client: Client, topic: string) {
  const text = (bytes: Buffer | null) => bytes && bytes.toString('latin1');
  const contents = [];
  for await (const { key, value, headers } of client.read({ topic })) {
    contents.push([text(key), text(value), ...headers.map((header) => [header.key, text(header.value)])]);
  }
  return contents;
}

test('a record is produced, edited and resent with exactly the bytes that the form shows', async () => {
  const { page, admin, client } = await openConsole();
  await admin.createTopics(['orders', 'copies'].map((topic) => ({ topic, partitionCount: 1 })));
  await page.goto('/topics/orders/records');
  await page.getByText('No records yet').waitFor();

  await button(page, 'Produce').click();
  await labelled(page, 'Value format').selectOption('hex');
  await page.getByRole('textbox', { name: 'Value', exact: true }).fill('ff 0d 0');
  expect(await button(page, 'Send').isDisabled()).toBe(true);
  await page.keyboard.type('a');
  await button(page, 'Add a header').click();
  await labelled(page, 'Header 1 name').fill('trace');
  await labelled(page, 'Header 1 value format').selectOption('null');
  await expectAccessible(page);
  await expectToFitNarrowWindow(page);
  await button(page, 'Send').click();
  await page.getByText('Produced to partition 0 at offset 0.').waitFor();

  await recordRows(page).click();
  await button(page, 'Edit and send').click();
  await page.getByRole('textbox', { name: 'Key', exact: true }).fill('edited');
  await button(page, 'Send').click();
  await expect.poll(() => recordRows(page).count()).toBe(2);

  await button(page, 'Resend').click();
  await labelled(page, 'To topic').fill('misspelt');
  await button(page, 'Send the copy').click();
  await page.getByRole('dialog').getByRole('alert').getByText('misspelt').waitFor();
  await labelled(page, 'To topic').fill('copies');
  await button(page, 'Send the copy').click();
  await page.getByText('Resent to copies, partition 0, at offset 0.').waitFor();

  const rest = ['\xff\r\n', ['trace', null]];
  expect(await contentsOf(client, 'orders')).toEqual([
    [null, ...rest],
    ['edited', ...rest],
  ]);
  expect(await contentsOf(client, 'copies')).toEqual([[null, ...rest]]);
});

test('a redrive is previewed, and goes on past a refused record, a stop and a lost reply without a repeat', async () => {
  const { page, admin, client } = await openConsole({}, SHORTEST_STEPS);
  await admin.createTopics([
    { topic: 'orders', partitionCount: 1, configs: { 'max.message.bytes': '1000' } },
    { topic: 'dead', partitionCount: 1 },
  ]);
  const headers = [{ key: 'dead-letter.topic', value: 'orders' }];
  const letters = ['a', 'x'.repeat(2000), 'b'].map((value) => ({ topic: 'dead', value, headers }));
  await write(client, [...letters, { topic: 'dead', value: 'no origin' }]);
  await page.goto('/topics/dead/records');
  await button(page, 'Redrive').click();
  await button(page, 'Preview').click();
  // The second half of a double click on Preview must not confirm.
  await button(page, 'Redrive 3 records').dispatchEvent('click', { detail: 2 });
  expect(await rowsOf(page, 'Destinations')).toEqual([
    ['orders', '3', 'Send'],
    ['none', '1', expect.stringContaining('Leave out.')],
  ]);
  expect(await contentsOf(client, 'orders')).toEqual([]);
  await expectAccessible(page);

  const nextStep = await holdCalls(page, 'redrive');
  await button(page, 'Redrive 3 records').click();
  const firstStep = await nextStep();
  await button(page, 'Stop').click();
  await firstStep.continue();
  await page.getByText('Stopped: 1 of 3 records sent.').waitFor();
  await button(page, 'Continue').click();
  await (await nextStep()).continue();
  await page.getByRole('alert').getByRole('link', { name: 'partition 0, offset 1' }).waitFor();

  await button(page, 'Skip this record').click();
  const lostStep = await nextStep();
  await lostStep.fetch();
  await lostStep.abort();
  await page.getByText('More may have been sent').waitFor();
  await page.unrouteAll();
  await button(page, 'Try again').click();
  await page.getByText('Done: 2 of 3 records sent. 1 left out. 1 skipped.').waitFor();
  expect(await contentsOf(client, 'orders')).toEqual(
    ['a', 'b'].map((value) => [null, value, ['dead-letter.topic', 'orders']]),
  );
});

test('a read-only console offers no change to records', async () => {
  const { page, admin, client } = await openConsole({}, { isReadOnly: true });
  await admin.createTopics([{ topic: 'orders' }]);
  await write(client, [{ topic: 'orders', value: 'a' }]);
  await page.goto('/topics/orders/records');
  await recordRows(page).click();
  for (const name of ['Produce', 'Redrive', 'Resend', 'Edit and send']) {
    expect(await button(page, name).isDisabled(), name).toBe(true);
  }
  expect(await button(page, 'Export').isEnabled()).toBe(true);
});
