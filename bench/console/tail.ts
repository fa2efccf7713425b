import { setTimeout as delay } from 'node:timers/promises';
import type { Browser } from 'playwright-core';
import { Client } from '../../src/entry/client';
import { orderAt, ORDERS } from '../../test/interop/console/shop/orders';
import { keepSending } from '../../test/interop/console/shop/traffic';
import { startConsoleProcess } from '../../test/interop/peers/console-process';
import { startLoneBroker } from '../contenders';
import { summarize } from '../figures';
import { residentMbOf } from '../process-usage';
import type { Schedule } from '../schedule';

const RECORDS_PER_SECOND = 50_000;
const LEAST_SHARE_OF_RATE = 0.97;
const SAMPLE_COUNT = 20;
const SAMPLE_INTERVAL_MS = 3000;

/** The second has the server test every record, of which one in 2,000 matches. */
const TAILS = [
  { row: 'console, tail, a page with all records', query: 'live=1' },
  { row: 'console, tail, a page with a condition', query: 'live=1&in=field&name=customer.id&q=10042' },
];
const SERVER_ROW = 'console, tail, the server of both';

export const TAIL_ROWS = [...TAILS.map(({ row }) => row), SERVER_ROW];

async function openTail(browser: Browser, url: string) {
  const page = await browser.newPage();
  const devTools = await page.context().newCDPSession(page);
  await devTools.send('Performance.enable');
  await page.goto(url);
  await page.locator('.record-row').first().waitFor();
  return {
    close: () => page.close(),
    async look() {
      // Not through locators, which keep elements and a script of their own alive in the page.
      const textOf = (selector: string) => page.evaluate<string>(`document.querySelector('${selector}').textContent`);
      const newOffsets = parseInt((await textOf('.records-status p')).replaceAll(',', ''));
      const atMs = performance.now();
      const newestRow = await textOf('.record-row');
      await devTools.send('HeapProfiler.collectGarbage');
      const { metrics } = await devTools.send('Performance.getMetrics');
      const metric = (name: string) => metrics.find((each) => each.name === name)!.value;
      return { atMs, newOffsets, newestRow, heapMb: metric('JSHeapUsedSize') / 1e6, nodeCount: metric('Nodes') };
    },
  };
}

type Look = Awaited<ReturnType<Awaited<ReturnType<typeof openTail>>['look']>>;

/** Between the medians of the second quarter and the last. In the first, the lists fill and the code is compiled. */
function growthPercentOf(values: readonly number[]): number {
  const quarter = (index: number) =>
    summarize(values.slice((index * values.length) / 4, ((index + 1) * values.length) / 4))!.median;
  return (quarter(3) / quarter(1) - 1) * 100;
}

/** By the page's own count. A tail that has stopped or fallen behind would be small for no merit. */
function checkedRateOf(row: string, looks: readonly Look[]): number {
  const still = looks.findIndex(({ newestRow }, index) => newestRow === looks[index - 1]?.newestRow);
  if (still >= 0) throw new Error(`In "${row}", no row came between samples ${still - 1} and ${still}.`);
  const [first, last] = [looks[0], looks[looks.length - 1]];
  const perSecond = ((last.newOffsets - first.newOffsets) / (last.atMs - first.atMs)) * 1000;
  if (perSecond >= LEAST_SHARE_OF_RATE * RECORDS_PER_SECOND) return perSecond;
  throw new Error(`In "${row}", only ${Math.round(perSecond)} records came in a second.`);
}

/** One run, in which two pages follow one topic. */
export async function measureTail(schedule: Schedule, browser: Browser): Promise<void> {
  const broker = await startLoneBroker('Millrace', schedule.options);
  const client = new Client({ bootstrapServers: broker.bootstrapServer });
  try {
    await client.admin().createTopics([{ topic: ORDERS, partitionCount: schedule.options.partitions }]);
    const ui = await startConsoleProcess(broker.bootstrapServer);
    const stopSending = keepSending(client, orderAt, () => RECORDS_PER_SECOND);
    const pages = await Promise.all(TAILS.map(({ query }) => openTail(browser, `${ui.url}/topics/${ORDERS}?${query}`)));
    const looks = pages.map((): Look[] => []);
    const serverMb: number[] = [];
    for (let sample = 0; sample < SAMPLE_COUNT; sample++) {
      await delay(SAMPLE_INTERVAL_MS);
      serverMb.push(residentMbOf(ui.pid, 'now'));
      await Promise.all(pages.map(async (page, index) => looks[index].push(await page.look())));
    }
    const tailServerMb = residentMbOf(ui.pid, 'peak');
    await Promise.all([stopSending(), ...pages.map((page) => page.close())]);
    await ui.stop();

    for (const [index, { row }] of TAILS.entries()) {
      const heapsMb = looks[index].map(({ heapMb }) => heapMb);
      schedule.note(1, row, 'Millrace', {
        tailRecordsPerSecond: checkedRateOf(row, looks[index]),
        tailHeapMb: Math.max(...heapsMb),
        tailNodeCount: Math.max(...looks[index].map(({ nodeCount }) => nodeCount)),
        tailGrowthPercent: growthPercentOf(heapsMb),
      });
    }
    schedule.note(1, SERVER_ROW, 'Millrace', { tailServerMb, tailGrowthPercent: growthPercentOf(serverMb) });
  } finally {
    await client.close();
    await broker.close();
  }
}
