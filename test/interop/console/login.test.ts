import { expect, test } from 'vitest';
import { browserForFile, expectAccessible, expectToFitNarrowWindow } from './browser';

const { openConsole } = browserForFile();

test('a link leads through the login to its page, again when the login ends, and logging out hides the cluster', async () => {
  const users = [{ name: 'operator', password: 'correct horse' }];
  const { page, admin, cluster } = await openConsole({}, { users, isReadOnly: true });
  await admin.createTopics([{ topic: 'orders' }]);
  const form = page.getByRole('heading', { name: 'Log in to the console' });
  const row = page.getByRole('link', { name: 'orders', exact: true });
  await page.goto('/topics?q=ord');
  await form.waitFor();
  await page.keyboard.type('operator');
  await page.keyboard.press('Tab');
  await page.keyboard.type('wrong\n');
  await page.getByRole('alert').filter({ hasText: 'The name or the password is wrong.' }).waitFor();
  await expectAccessible(page);
  await expectToFitNarrowWindow(page);

  await page.keyboard.type('correct horse\n');
  await row.waitFor();
  expect(await page.getByRole('banner').textContent()).toContain(`${cluster.bootstrapServers[0]}Read-only`);
  expect(await page.evaluate('document.cookie')).toBe('');
  await expectAccessible(page);
  await expectToFitNarrowWindow(page);

  await page.context().clearCookies();
  await page.getByText('Your login has ended.').waitFor();
  await page.keyboard.type('correct horse\n');
  await row.waitFor();
  expect(page.url()).toMatch(/\/topics\?q=ord$/);

  await page.getByRole('button', { name: 'Log out operator' }).click();
  await form.waitFor();
  await page.reload();
  await form.waitFor();
  expect(await page.locator('body').textContent()).not.toContain('orders');
});

test("a console whose session can't be loaded says so, and tries again", async () => {
  const { page } = await openConsole();
  await page.route('**/api/session', (route) => route.abort());
  await page.goto('/topics');
  await page.getByRole('alert').filter({ hasText: "The console's server doesn't answer." }).waitFor();
  await expectAccessible(page);
  await page.unrouteAll();
  await page.getByRole('button', { name: 'Try again' }).click();
  await page.getByRole('heading', { name: 'Topics', exact: true }).waitFor();
});
