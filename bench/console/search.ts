import { setTimeout as delay } from 'node:timers/promises';
import type { Browser, Page } from 'playwright-core';
import { Client } from '../../src/entry/client';
import { orderIdOf, ORDERS, writeOrders } from '../../test/interop/console/shop/orders';
import { startMillraceWithConsole } from '../../test/interop/peers/console-process';
import { WireClient } from '../../test/support/wire-client';
import { produceLatencyDuring } from '../produce-probe';
import type { Schedule } from '../schedule';

const ORDER_COUNT = 1_000_000;
const PROBE_TOPIC = 'probe';
const IDLE_MS = 2000;

/** No shortcut on a record's bytes can serve the comparison: it needs the field of every record. */
const SEARCHES = [
  { row: 'console, search for an id', query: `in=field&name=order.id&q=${orderIdOf(123_457)}` },
  { row: 'console, search by a comparison', query: `in=field&name=order.id&test=%3C&q=${orderIdOf(1)}` },
];
const IDLE_ROW = 'console, search not running';

export const SEARCH_ROWS = [IDLE_ROW, ...SEARCHES.map(({ row }) => row)];

/** On a page whose search has ended. It is timed there, so that nothing has to poll beside the probe. */
async function searchAgainSeconds(page: Page): Promise<number> {
  const { seconds, status } = await page.evaluate<{ seconds: number; status: string }>(`new Promise((resolve) => {
    const line = document.querySelector('.records-status');
    const button = line.querySelector('button');
    const startMs = performance.now();
    const observer = new MutationObserver(() => {
      if (button.textContent === 'Cancel') return;
      observer.disconnect();
      resolve({ seconds: (performance.now() - startMs) / 1000, status: line.textContent });
    });
    observer.observe(line, { subtree: true, childList: true, characterData: true });
    button.click();
  })`);
  if (status.startsWith('Done1 match in 1,000,000 of 1,000,000 offsets')) return seconds;
  throw new Error(`The search ended with: ${status}`);
}

/** One broker with `--ui` takes a write every 2 ms, with and without a search. */
export async function measureSearch(schedule: Schedule, browser: Browser): Promise<void> {
  const { broker, url } = await startMillraceWithConsole();
  const client = new Client({ bootstrapServers: broker.bootstrapServer });
  const writer = await WireClient.connect(broker.port);
  try {
    const { partitions: partitionCount } = schedule.options;
    await client.admin().createTopics([{ topic: ORDERS, partitionCount }, { topic: PROBE_TOPIC }]);
    await writeOrders(client, ORDER_COUNT);
    const page = await browser.newPage();
    for (const { row, query } of SEARCHES) {
      await page.goto(`${url}/topics/${ORDERS}?${query}`);
      await page.getByRole('button', { name: 'Run again' }).waitFor({ timeout: 120_000 });
      for (const { run } of schedule.turns(0)) {
        const searching = searchAgainSeconds(page);
        const { p99Ms, maxMs } = await produceLatencyDuring(searching, writer, PROBE_TOPIC);
        schedule.note(run, row, 'Millrace', {
          searchSeconds: await searching,
          searchP99Ms: p99Ms,
          searchPauseMs: maxMs,
        });
      }
    }
    for (const { run } of schedule.turns(0)) {
      const { p99Ms, maxMs } = await produceLatencyDuring(delay(IDLE_MS), writer, PROBE_TOPIC);
      schedule.note(run, IDLE_ROW, 'Millrace', { searchP99Ms: p99Ms, searchPauseMs: maxMs });
    }
    await page.close();
    await broker.stop();
  } finally {
    await Promise.all([writer.close(), client.close()]);
    await broker.close();
  }
}
