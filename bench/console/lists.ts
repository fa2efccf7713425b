import type { Browser } from 'playwright-core';
import { Client } from '../../src/entry/client';
import { startConsoleProcess } from '../../test/interop/peers/console-process';
import { startReplicatedMillrace } from '../contenders';
import type { Schedule } from '../schedule';

const TOPIC_COUNT = 1000;
const PARTITIONS = [0, 1, 2];
const GROUP_COUNT = 200;
const TOPICS_PER_GROUP = TOPIC_COUNT / GROUP_COUNT;
const GROUPS_PER_ACTIVE_ONE = 10;
const TOPICS_PER_REQUEST = 100;
const GIVE_UP_MS = 30_000;

interface ListPage {
  readonly name: string;
  readonly path: string;
  /** It is usable once this table has so many rows like this one, and the page has the total. */
  readonly table: string;
  readonly rowCount: number;
  readonly row: RegExp;
  readonly total: string;
}

/** Cells end with a bar here. Each group is 15 offsets behind, and its row must say so. */
const PAGES: readonly ListPage[] = [
  { name: 'overview', path: '/', table: 'Brokers', rowCount: 3, row: /\|Up/, total: 'Topics1,000' },
  { name: 'topics', path: '/topics', table: 'Topics', rowCount: 50, row: /\|Healthy\|3\|3\|/, total: '1,000 topics' },
  { name: 'groups', path: '/groups', table: 'Groups', rowCount: 50, row: /\|15\|/, total: '200 groups' },
];

const rowsOf = ({ name }: ListPage) => ({
  first: `console, ${name}, first load after a start`,
  later: `console, ${name}, later load`,
});

export const LIST_ROWS = PAGES.flatMap((page) => Object.values(rowsOf(page)));

async function fillCluster(client: Client): Promise<void> {
  const admin = client.admin();
  const topics = Array.from({ length: TOPIC_COUNT }, (_, index) => `topic-${String(index).padStart(4, '0')}`);
  const partitionsOf = (names: string[]) =>
    names.flatMap((topic) => PARTITIONS.map((partition) => ({ topic, partition })));
  for (let first = 0; first < TOPIC_COUNT; first += TOPICS_PER_REQUEST) {
    const names = topics.slice(first, first + TOPICS_PER_REQUEST);
    await admin.createTopics(
      names.map((topic) => ({ topic, partitionCount: PARTITIONS.length, replicationFactor: 3 })),
    );
  }
  await client.producer().sendBatch(partitionsOf(topics).map((place) => ({ ...place, value: 'unread' })));
  for (let index = 0; index < GROUP_COUNT; index++) {
    const groupId = `group-${String(index).padStart(3, '0')}`;
    const own = topics.slice(index * TOPICS_PER_GROUP, (index + 1) * TOPICS_PER_GROUP);
    const commits = partitionsOf(own).map((place) => ({ ...place, offset: 0 }));
    await admin.alterGroupOffsets(groupId, commits);
    if (index % GROUPS_PER_ACTIVE_ONE !== 0) continue;
    const member = client.consumer({ groupId, topics: own, maxPollIntervalMs: 3_600_000 });
    member.pause();
    await member.ready();
  }
}

/** In a context with no cache, until the frame after the one that has the rows. */
async function loadMsOf(browser: Browser, url: string, { path, table, rowCount, row, total }: ListPage) {
  const page = await browser.newPage();
  try {
    const startMs = performance.now();
    await page.goto(url + path, { waitUntil: 'commit' });
    await page.evaluate(`new Promise((resolve, reject) => {
      const textOf = ({ cells }) => [...cells].map((cell) => cell.textContent.trim() + '|').join('');
      (function look() {
        const rows = [...document.querySelectorAll('table[aria-label=${table}] tbody tr')].map(textOf);
        const isUsable = rows.filter((text) => ${row}.test(text)).length === ${rowCount};
        if (isUsable && document.body.textContent.includes('${total}')) requestAnimationFrame(resolve);
        else if (performance.now() > ${GIVE_UP_MS}) reject(new Error('The page shows: ' + document.body.innerText));
        else requestAnimationFrame(look);
      })();
    })`);
    return performance.now() - startMs;
  } finally {
    await page.close();
  }
}

/** Each run of each page has a console of its own, which is asked as soon as it says that it is ready. */
export async function measureLists(schedule: Schedule, browser: Browser): Promise<void> {
  const cluster = await startReplicatedMillrace(schedule.options, { 'group.initial.rebalance.delay.ms': 0 });
  const client = new Client({ bootstrapServers: cluster.bootstrapServers });
  try {
    await fillCluster(client);
    await cluster.untilWhole();
    const pages = PAGES.filter((page) => schedule.chosenForMillrace(Object.values(rowsOf(page))).length > 0);
    for (const { run } of schedule.turns(0)) {
      for (const page of pages) {
        const ui = await startConsoleProcess(cluster.bootstrapServers);
        for (const row of Object.values(rowsOf(page))) {
          schedule.note(run, row, 'Millrace', { pageMs: await loadMsOf(browser, ui.url, page) });
        }
        await ui.stop();
      }
    }
  } finally {
    await client.close();
    await cluster.close();
  }
}
