import { createRequire } from 'node:module';
import { dirname } from 'node:path';
import type { Browser, BrowserContextOptions, Page } from 'playwright-core';
import { afterAll, expect, onTestFinished } from 'vitest';
import type { ClusterOptions } from '../../../src/testing/start-cluster';
import type { ConsoleOptions } from '../../../src/ui/server/console-server';
import { consoleForTest } from '../../ui/console-rig';
import { millraceCommand } from '../peers/millrace';
import { launchChromium } from '../peers/chromium';

const AXE = createRequire(import.meta.url)('axe-core').source as string;

/** Call it at the top of a test file. Its pages share one browser, and an uncaught error in any fails its test. */
export function browserForFile() {
  let browser: Promise<Browser> | undefined;
  afterAll(async () => (await browser)?.close());

  async function openPage(url: string, options: BrowserContextOptions = {}) {
    const context = await (
      await (browser ??= launchChromium())
    ).newContext({
      baseURL: url,
      viewport: { width: 1280, height: 800 },
      timezoneId: 'UTC',
      ...options,
    });
    context.setDefaultTimeout(30_000);
    const page = await context.newPage();
    const problems: string[] = [];
    page.on('pageerror', (error) => problems.push(error.stack ?? error.message));
    page.on('console', (message) => {
      if (message.text().includes('Content Security Policy')) problems.push(message.text());
    });
    onTestFinished(async () => {
      await context.close();
      expect(problems).toEqual([]);
    });
    return page;
  }

  /** A test kit's cluster, a console with the real browser app, and a page that has not been anywhere yet. */
  async function openConsole(cluster: ClusterOptions = {}, options: Partial<ConsoleOptions> = {}) {
    const rig = await consoleForTest(cluster, { assetsFolder: dirname(await millraceCommand()), ...options });
    return { ...rig, page: await openPage(rig.url) };
  }

  return { openPage, openConsole };
}

/** The text of each cell, row by row. */
export function rowsOf(page: Page, tableLabel: string): Promise<string[][]> {
  return page
    .getByRole('table', { name: tableLabel, exact: true })
    .locator('tbody tr')
    .evaluateAll((rows) => rows.map((row) => [...row.children].map((cell) => cell.textContent.trim())));
}

/** The overview's, but for a full disk: how full this machine's is, is not up to the tests. */
export async function problemsOn(page: Page) {
  const titles = await page.getByRole('list', { name: 'Problems' }).locator('strong').allTextContents();
  return titles.filter((title) => !title.endsWith('is nearly out of disk'));
}

export async function expectAllClear(page: Page) {
  const allClear = page.getByRole('heading', { name: 'Nothing is unhealthy' });
  await allClear.or(page.getByText('is nearly out of disk')).first().waitFor({ timeout: 60_000 });
  await expect.poll(() => problemsOn(page), { timeout: 60_000 }).toEqual([]);
}

/** By axe-core's rules, which cover contrast, labels and what a keyboard can reach. */
export async function expectAccessible(page: Page) {
  await page.evaluate(AXE);
  // A list is dimmed while it waits for an answer, and a page may refresh in the middle of a run.
  const violations = () =>
    page.evaluate(`axe.run().then(({ violations }) =>
    violations.flatMap(({ id, nodes }) => nodes.map(({ html }) => id + ': ' + html)))`);
  await expect.poll(violations).toEqual([]);
}

/** Tables may scroll within their frames, but the page must not. */
export async function expectToFitNarrowWindow(page: Page) {
  const wide = page.viewportSize()!;
  await page.setViewportSize({ width: 375, height: 700 });
  await expect.poll(() => page.evaluate('document.documentElement.scrollWidth')).toBeLessThanOrEqual(375);
  await page.setViewportSize(wide);
}
