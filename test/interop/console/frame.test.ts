import { expect, test } from 'vitest';
import { browserForFile, expectAccessible, expectToFitNarrowWindow } from './browser';

const { openConsole } = browserForFile();

test('a list is searched by keyboard, and keeps its search in the URL', async () => {
  const { page, admin } = await openConsole();
  await admin.createTopics([{ topic: 'orders' }, { topic: 'payments' }]);
  const names = () => page.getByRole('table', { name: 'Topics' }).getByRole('link').allTextContents();
  await page.goto('/topics');
  await expect.poll(names).toEqual(['orders', 'payments']);

  await page.keyboard.press('/');
  await page.keyboard.type('PAY');
  await expect.poll(names).toEqual(['payments']);
  await page.reload();
  await expect.poll(names).toEqual(['payments']);
  await expectAccessible(page);
  await expectToFitNarrowWindow(page);
});

test('the theme follows the system until one is chosen', async () => {
  const { page } = await openConsole();
  const theme = () => page.locator('html').getAttribute('data-theme');
  await page.emulateMedia({ colorScheme: 'dark' });
  await page.goto('/nowhere');
  await page.getByRole('heading', { name: 'No such page' }).waitFor();
  expect(await theme()).toBe('dark');
  await expectAccessible(page);

  await page.getByRole('button', { name: 'Use the light theme' }).click();
  await page.reload();
  await expect.poll(theme).toBe('light');
});

test('a list keeps its last rows, and says that they are old, while the server is out of reach', async () => {
  const { page, admin } = await openConsole();
  await admin.createTopics([{ topic: 'orders' }]);
  await page.goto('/topics');
  const row = page.getByRole('link', { name: 'orders' });
  await row.waitFor();

  await page.route('**/api/calls/*', (route) => route.abort());
  const warning = page.getByRole('alert').filter({ hasText: 'no longer up to date' });
  await warning.waitFor();
  expect(await row.count()).toBe(1);
  await page.unrouteAll();
  await warning.waitFor({ state: 'detached' });
});

test('the keyboard keeps a place through the skip link, a link and Back', async () => {
  const { page, url } = await openConsole();
  const focused = () => page.evaluate('document.activeElement.id || document.activeElement.textContent');
  await page.goto(`${url}//nowhere`);
  await page.getByRole('heading', { name: 'No such page' }).waitFor();
  await page.keyboard.press('Tab');
  expect(await focused()).toBe('Skip to the content');
  await page.keyboard.press('Enter');
  expect([await focused(), page.url()]).toEqual(['main', `${url}/nowhere`]);

  await page.keyboard.press('Tab');
  await page.keyboard.press('Enter');
  await expect.poll(focused).toBe('Overview');
  await page.goBack();
  await expect.poll(focused).toBe('main');
});

test('the console outlasts its cluster, and says that no broker answers', async () => {
  const { page, cluster } = await openConsole();
  await page.goto('/');
  await page.getByRole('table', { name: 'Brokers' }).waitFor();
  await cluster.close();
  await page.getByText('No broker answers').first().waitFor();
});
