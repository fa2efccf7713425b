import { expect, test } from 'vitest';
import { commit, FIRST_TIMESTAMP, idleMember, ORDERS } from '../../ui/groups-rig';
import { browserForFile, expectAccessible, expectToFitNarrowWindow, rowsOf } from './browser';

const { openConsole } = browserForFile();

test('groups of any name are listed, filtered, sorted and opened, and an unknown one is not found', async () => {
  const { page, admin, client } = await openConsole(ORDERS);
  const names = () => rowsOf(page, 'Groups').then((rows) => rows.map(([name]) => name));
  await page.goto('/groups');
  await page.getByText('No groups').waitFor();

  const odd = ['..', '<img src=x onerror=alert(1)>', 'a/b?c=d&id=e#f%20+g', '請求 🧾'];
  for (const [index, groupId] of odd.entries()) await commit(admin, groupId, [index]);
  await idleMember(client, 'billing');
  await page.goto('/groups?sort=-lag');
  await expect.poll(names).toEqual([...odd, 'billing']);
  await expectAccessible(page);
  await expectToFitNarrowWindow(page);
  for (const [index, groupId] of odd.entries()) {
    await page.getByRole('link', { name: groupId, exact: true }).click();
    await expect
      .poll(async () => (await rowsOf(page, 'Partitions'))[0]?.slice(0, 5))
      .toEqual(['orders-0', 'No owner', `${index}`, '10', `${10 - index}`]);
    expect(await page.getByRole('heading', { level: 1 }).textContent()).toBe(groupId);
    await page.goBack();
  }

  await page.getByRole('combobox', { name: 'Show' }).selectOption('stable');
  await page.reload();
  await expect.poll(names).toEqual(['billing']);
  await page.goto('/group?id=typo');
  await page.getByText('No broker lists a group with this id.').waitFor();
  expect(await admin.listGroups()).toHaveLength(5);
});

test('a reset waits for the group to stop, applies its preview and no stale one, and the group is then deleted', async () => {
  const { page, admin, client } = await openConsole(ORDERS);
  await commit(admin, 'billing', [2, 8]);
  const member = await idleMember(client, 'billing', 'consumer');
  await page.goto('/group?id=billing');
  await expect
    .poll(() => rowsOf(page, 'Members'))
    .toEqual([['worker', '127.0.0.1', expect.any(String), 'orders 0–1', '10']]);
  await expectAccessible(page);
  await expectToFitNarrowWindow(page);

  await page.getByRole('button', { name: 'Reset offsets' }).click();
  const dialog = page.getByRole('dialog');
  const apply = dialog.getByRole('button', { name: 'Apply reset' });
  await dialog.getByLabel('Move to').selectOption('time');
  const time = dialog.getByRole('textbox', { name: 'Time' });
  await time.fill('yesterday');
  await dialog.getByText('Write the time as').waitFor();
  await time.fill(new Date(FIRST_TIMESTAMP + 5000).toISOString().slice(0, -1).replace('T', ' '));
  const preview = () => rowsOf(page, 'Preview');
  await expect.poll(preview).toEqual([
    ['orders-0', '2', '5', '3 skipped'],
    ['orders-1', '8', '5', '3 read again'],
  ]);
  await dialog.getByText('The group is active, with 1 member.').waitFor();
  expect(await apply.isDisabled()).toBe(true);
  await expectAccessible(page);

  await member.close();
  await dialog.getByRole('textbox', { name: 'Partitions' }).fill('1');
  await expect.poll(() => apply.isEnabled()).toBe(true);
  await commit(admin, 'billing', [2, 9]);
  await apply.click();
  await dialog.getByRole('alert').filter({ hasText: 'has moved from 8 to 9' }).waitFor();
  await expect.poll(preview).toEqual([['orders-1', '9', '5', '4 read again']]);
  await apply.click();
  await page.getByText('Reset the offsets of 1 partition.').waitFor();
  expect(await admin.listGroupOffsets('billing')).toMatchObject([{ offset: 2 }, { offset: 5 }]);

  await page.getByRole('button', { name: 'Delete group' }).click();
  await dialog.getByRole('button', { name: 'Delete group' }).click();
  await page.getByText('No groups').waitFor();
  expect(await admin.listGroups()).toEqual([]);
});

test("paging through a long preview doesn't apply it", async () => {
  const { page, admin } = await openConsole({ topics: [{ topic: 'orders', partitionCount: 51 }] });
  await commit(admin, 'billing', [0]);
  await page.goto('/group?id=billing');
  await page.getByRole('button', { name: 'Reset offsets' }).click();
  const dialog = page.getByRole('dialog');
  await dialog.getByRole('button', { name: 'Next' }).click();
  await expect.poll(() => rowsOf(page, 'Preview')).toEqual([['orders-50', '–', '0', 'First commit']]);
  await dialog.getByRole('button', { name: 'Previous' }).click();
  await dialog.getByRole('button', { name: 'Cancel' }).click();
  expect(await admin.listGroupOffsets('billing')).toHaveLength(1);
});
