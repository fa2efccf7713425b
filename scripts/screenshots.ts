import { randomUUID } from 'node:crypto';
import { join } from 'node:path';
import { setTimeout as delay } from 'node:timers/promises';
import { program } from 'commander';
import type { Browser } from 'playwright-core';
import { Client } from '../src/entry/client';
import { silentLogger } from '../src/ports/logger';
import { launchChromium } from '../test/interop/peers/chromium';
import { startConsoleProcess } from '../test/interop/peers/console-process';
import { startMillraceCluster } from '../test/interop/peers/millrace-cluster';
import { openBusyShop } from './screenshots/busy-shop';
import { LOGIN_VIEW, OUTAGE_VIEWS, usualViews, type View } from './screenshots/views';

const CHART_HISTORY_MS = 60_000;
const MAX_HEIGHT = 1600;
const WIDE = { width: 1280, height: 800 };
const NARROW = { width: 375, height: 740 };

const LOOKS = [
  { suffix: 'light', colorScheme: 'light', viewport: WIDE },
  { suffix: 'dark', colorScheme: 'dark', viewport: WIDE },
  { suffix: 'narrow-dark', colorScheme: 'dark', viewport: NARROW },
  { suffix: 'narrow-light', colorScheme: 'light', viewport: NARROW },
] as const;

program
  .name('npm run screenshots --')
  .description("Runs a shop on three brokers, and writes a picture of each of the console's views in each look.")
  .argument('<folder>', 'where the PNG files go')
  .argument('[prefix]', 'only the views whose names start so, like "group"', '')
  .parse();
const [folder, prefix] = program.processedArgs as [string, string];

async function shoot(browser: Browser, url: string, { name, path, presses = [], text }: View): Promise<void> {
  if (!name.startsWith(prefix)) return;
  const page = await browser.newPage({ viewport: WIDE, timezoneId: 'UTC' });
  try {
    await page.goto(url + path);
    for (const button of presses) await page.getByRole('button', { name: button, exact: true }).first().click();
    const dialog = page.getByRole('dialog');
    const hasDialog = (await dialog.count()) > 0;
    await (hasDialog ? dialog : page).getByText(text).filter({ visible: true }).first().waitFor();
    await page.locator('.loading').first().waitFor({ state: 'detached' });
    for (const { suffix, colorScheme, viewport } of LOOKS) {
      await page.emulateMedia({ colorScheme });
      await page.setViewportSize(viewport);
      // A taller window, since a picture of the whole page would have the sticky bars in its middle.
      const pageHeight = hasDialog ? 0 : await page.evaluate<number>('document.documentElement.scrollHeight');
      await page.setViewportSize({ ...viewport, height: Math.min(Math.max(viewport.height, pageHeight), MAX_HEIGHT) });
      // Charts follow a new size or theme a frame later.
      await page.evaluate('new Promise((resolve) => requestAnimationFrame(() => requestAnimationFrame(resolve)))');
      await page.screenshot({ path: join(folder, `${name}-${suffix}.png`), animations: 'disabled' });
    }
    console.error(name);
  } catch (error) {
    console.error(`No picture of ${name}: ${(error as Error).message}`);
    process.exitCode = 1;
  } finally {
    await page.close();
  }
}

// Exiting is what kills the brokers and removes their data.
for (const signal of ['SIGINT', 'SIGTERM']) process.on(signal, () => process.exit(2));

const browser = await launchChromium();
const cluster = await startMillraceCluster({
  settings: { 'min.insync.replicas': 2, 'group.initial.rebalance.delay.ms': 0 },
});
const client = new Client({ bootstrapServers: cluster.bootstrapServers, logger: silentLogger });
const shop = await openBusyShop(cluster, client);
const ui = await startConsoleProcess(cluster.bootstrapServers);
console.error(`The shop is open on ${ui.url}, and its charts get a minute to fill.`);
// The console samples less often while nobody looks.
const onlooker = await browser.newPage();
await onlooker.goto(ui.url);
await delay(CHART_HISTORY_MS);
await onlooker.close();
for (const view of usualViews(shop.stuck)) await shoot(browser, ui.url, view);

const locked = await startConsoleProcess(cluster.bootstrapServers, { env: { MILLRACE_UI_PASSWORD: randomUUID() } });
await shoot(browser, locked.url, LOGIN_VIEW);
await cluster.broker(3).stop();
for (const view of OUTAGE_VIEWS) await shoot(browser, ui.url, view);

await Promise.all([browser.close(), locked.stop(), ui.stop(), shop.close()]);
await client.close();
await cluster.close();
