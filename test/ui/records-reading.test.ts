import { expect, test } from 'vitest';
import { recordBytesUrl, type PageAsk, type RecordRow } from '../../src/ui/api/records';
import { upTo } from '../support/up-to';
import { consoleForTest, consoleOn } from './console-rig';
import {
  newest,
  pagesFrom,
  placeOf,
  recordsIn,
  searchToEnd,
  SHORTEST_STEPS,
  textOf,
  timed,
  valuesIn,
} from './records-rig';

const topic = 'orders';
const NOW_MS = Date.now();
const withPartitions = (partitionCount: number, configs = {}) => ({ topics: [{ topic, partitionCount, configs }] });
const numbered = (count: number, partitionCount: number, from = 0) =>
  upTo(count, from).map((n) => ({ topic, partition: n % partitionCount, value: `${n}`, timestamp: NOW_MS + n }));
const countingDown = (count: number, from = 0) => upTo(count, from).reverse().map(String);
const byPartition = (rows: RecordRow[]) => rows.toSorted((one, other) => one.partition - other.partition).map(placeOf);

test('pages run newest first across partitions, and jump to an offset or a time, with no group or topic made', async () => {
  const { call, admin } = await consoleForTest({ ...withPartitions(3), records: numbered(150, 3) });
  const pages = await pagesFrom(call, newest(topic));
  expect(pages.map(({ rows }) => valuesIn(rows))).toEqual([100, 50, 0].map((from) => countingDown(50, from)));
  expect(pages.map(({ hasNewer }) => hasNewer)).toEqual([false, true, true]);
  const valuesAt = async (start: PageAsk['start'], toward: PageAsk['toward'], partitions?: number[]) =>
    valuesIn((await call('readRecords', { topic, start, toward, partitions })).rows);
  expect(await valuesAt({ at: 'cursor', cursor: pages[2]!.newerCursor }, 'newer')).toEqual(countingDown(50, 50));
  expect(await valuesAt({ at: 'time', timeMs: NOW_MS + 60 }, 'older')).toEqual(countingDown(50, 11));
  expect(await valuesAt({ at: 'time', timeMs: NOW_MS + 140 }, 'newer')).toEqual(countingDown(10, 140));
  expect(await valuesAt({ at: 'time', timeMs: NOW_MS + 999 }, 'newer')).toEqual([]);
  expect(await valuesAt({ at: 'offset', offset: 2 }, 'older', [1])).toEqual(['7', '4', '1']);
  expect(await valuesAt({ at: 'offset', offset: 49 }, 'newer', [2, 0])).toEqual(['149', '147']);

  await expect(call('readRecords', newest('missing'))).rejects.toMatchObject({ status: 404 });
  await expect(valuesAt({ at: 'newest' }, 'older', [3])).rejects.toThrow('has no partition 3');
  await expect(valuesAt({ at: 'cursor', cursor: '1.?' }, 'older')).rejects.toThrow('cursor is damaged');
  expect(await admin.listTopics({ includeInternal: true })).toMatchObject([{ topic }]);
  expect(await admin.listGroups()).toEqual([]);
});

test('pages and searches give each record once through gaps, transactions, shuffled times and a deleted head', async () => {
  const { cluster, call, client, admin } = await consoleForTest(
    withPartitions(3, { 'cleanup.policy': 'compact,delete' }),
    SHORTEST_STEPS,
  );
  const shuffled = (n: number, partition: number, key = `${n}`) => ({
    topic,
    partition,
    key,
    value: `${n}`,
    timestamp: NOW_MS - ((n * 7919) % 1000),
  });
  await cluster.send(upTo(6000).map((n) => shuffled(n, 0, n < 70 || n % 1500 === 0 ? `${n}` : 'same')));
  await cluster.send(upTo(200).map((n) => shuffled(n, 1)));
  await cluster.compact(topic);
  await admin.deleteRecords([{ topic, partition: 1, beforeOffset: 77 }]);
  const producer = client.producer({ transactionalId: 'tx', compressionType: 'gzip' });
  for (const round of upTo(6)) {
    const isAborted = round % 2 === 1;
    const ending = producer.transaction(async (transaction) => {
      await transaction.sendBatch(upTo(isAborted ? 120 : 30, round * 1000).map((n) => shuffled(n, 2)));
      if (isAborted) throw new Error('abort');
    });
    await (isAborted ? expect(ending).rejects.toThrow('abort') : ending);
  }
  await expect.poll(async () => (await call('readRecords', newest(topic))).heldBackOffsets).toBe(0);

  const expected = (await recordsIn(client, topic)).map(placeOf);
  expect(expected).toHaveLength(74 + 123 + 90);
  const backward = await pagesFrom(call, newest(topic));
  expect(byPartition(backward.flatMap(({ rows }) => rows).reverse())).toEqual(expected);
  expect(backward.map(({ rows }) => rows.length)).toEqual([50, 50, 50, 50, 50, 37]);
  const forward = await pagesFrom(call, { topic, start: { at: 'oldest' }, toward: 'newer' });
  expect(byPartition(forward.flatMap(({ rows }) => rows.toReversed()))).toEqual(expected);
  for (const toward of ['older', 'newer'] as const) {
    expect((await searchToEnd(call, { topic, toward })).rows.map(placeOf).sort()).toEqual(expected.toSorted());
  }
  const uncommitted = await pagesFrom(call, { ...newest(topic), partitions: [2], isolation: 'read_uncommitted' });
  expect(uncommitted.flatMap(({ rows }) => rows)).toHaveLength(450);

  const lookUp = (partition: number, offset: number) => call('readRecord', { topic, partition, offset });
  expect(await lookUp(0, 100)).toMatchObject({ record: null, state: 'empty', previousOffset: 69, nextOffset: 1500 });
  expect(await lookUp(1, 5)).toMatchObject({ record: null, state: 'deleted', previousOffset: null, nextOffset: 77 });
  expect(await lookUp(1, 200)).toMatchObject({ state: 'unwritten', previousOffset: 199, nextOffset: null });
  expect(await lookUp(2, 29)).toMatchObject({ record: { offset: 29 }, state: 'committed', nextOffset: 31 });
  expect(await lookUp(2, 31)).toMatchObject({ record: { offset: 31 }, state: 'aborted' });
  await producer.transaction(async (transaction) => {
    const { offset } = await transaction.send(shuffled(1, 1));
    expect(await lookUp(1, offset)).toMatchObject({ record: { offset }, state: 'unsettled' });
    expect(await call('readRecords', newest(topic))).toMatchObject({ heldBackOffsets: 1 });
  });
});

test('huge records behind small ones are all listed as previews, and given whole one at a time', async () => {
  const { call, client, url } = await consoleForTest(withPartitions(1));
  const huge = (n: number) => Buffer.alloc(900_000, n);
  const headers = upTo(30).map((n) => ({ key: `h${n}`, value: 'v'.repeat(n === 0 ? 5000 : 3) }));
  await client.producer().sendBatch([...upTo(12).map((n) => ({ topic, value: huge(n), headers })), ...numbered(5, 1)]);
  const page = await call('readRecords', newest(topic));
  expect(page.rows.map(({ offset }) => offset)).toEqual(upTo(17).reverse());
  expect(page.rows[0]).toMatchObject({ isCut: false, key: null });
  expect(page.rows[5]).toMatchObject({ isCut: true, value: { sizeBytes: 900_000, isCut: true }, headerCount: 30 });
  expect(page.rows[5]!.headers).toHaveLength(20);
  expect(JSON.stringify(page).length).toBeLessThan(60_000);
  const place = { topic, partition: 0, offset: 7 };
  const { record } = await call('readRecord', place);
  expect(record).toMatchObject({ isCut: false, value: { base64: huge(7).toString('base64') } });
  const download = await fetch(url + recordBytesUrl(place, 'value'));
  expect(Buffer.from(await download.arrayBuffer()).equals(huge(7))).toBe(true);
  expect((await fetch(url + recordBytesUrl(place, 'key'))).status).toBe(404);
});

test('the newest records are found among 1,200 partitions', async () => {
  const { call } = await consoleForTest({ ...withPartitions(1200), records: numbered(1220, 1200) });
  const { rows, olderCursor } = await call('readRecords', newest(topic));
  expect(valuesIn(rows)).toEqual(countingDown(50, 1170));
  expect(encodeURIComponent(olderCursor).length).toBeLessThan(2400);
});

test('a partition without a leader, or with a silent one, is named, and joins the pages when it is back', async () => {
  const topics = [{ topic, replicaAssignment: [[1], [2], [3]] }];
  const { cluster, call } = await consoleForTest({ brokers: 3, topics, records: numbered(180, 3) });
  const hasty = await consoleOn(cluster, timed({ firstAnswerMs: 1000, readMs: 1000 }));
  await cluster.stopBroker(3);
  const silence = await cluster.delayRequests('ListOffsets', Infinity, { brokerId: 2 });
  const ask = () =>
    Promise.all([
      hasty.call('readRecords', newest(topic)),
      hasty.call('tailRecords', { topic, cursor: null }),
      hasty.call('searchRecords', { topic, toward: 'older', cursor: null }),
    ]);
  const unread = [
    { partitions: [1], reason: "Broker 2 didn't answer in time." },
    { partitions: [2], reason: 'There is no leader.' },
  ];
  // On a slow machine, broker 1 may miss the short wait too.
  let answers!: Awaited<ReturnType<typeof ask>>;
  await expect
    .poll(async () => (answers = await ask()))
    .toMatchObject([{ unread }, { unread }, { unread, totalOffsets: 60 }]);
  const [first, tail] = answers;
  await silence.remove();
  await cluster.restartBroker(3);
  const rest = await pagesFrom(call, { ...newest(topic), start: { at: 'cursor', cursor: first.olderCursor } });
  expect([first, ...rest].flatMap(({ rows }) => valuesIn(rows)).sort()).toEqual(countingDown(180).sort());
  expect(await call('tailRecords', { topic, cursor: tail.cursor })).toMatchObject({ rows: [], unread: [] });
});

test('a leader that is too slow for a page is still searched, and asked for one record', async () => {
  const options = { ...timed({ firstAnswerMs: 1 }), pace: { watchedMs: Infinity, idleMs: Infinity } };
  const { cluster, call } = await consoleForTest({ ...withPartitions(1), records: numbered(2, 1) }, options);
  await cluster.delayRequests('ListOffsets', 30, { count: Infinity });
  expect(await call('readRecords', newest(topic))).toMatchObject({ rows: [], unread: [{ partitions: [0] }] });
  expect(valuesIn((await searchToEnd(call, { topic, toward: 'older' })).rows)).toEqual(['1', '0']);
  expect(await call('readRecord', { topic, partition: 0, offset: 1 })).toMatchObject({ state: 'committed' });
});

test('a tail gives the records of a failed fetch with its next answer', async () => {
  const { cluster, call } = await consoleForTest(withPartitions(1));
  const { cursor } = await call('tailRecords', { topic, cursor: null });
  await cluster.send(numbered(2, 1));
  const fault = await cluster.failRequests('Fetch', 'INVALID_REQUEST', { clientId: 'console', count: Infinity });
  const failed = await call('tailRecords', { topic, cursor });
  expect(failed).toMatchObject({ rows: [], newOffsets: 0, skippedOffsets: 0, unread: [{ partitions: [0] }] });
  await fault.remove();
  const next = await call('tailRecords', { topic, cursor: failed.cursor });
  expect([valuesIn(next.rows), next.newOffsets, next.skippedOffsets]).toEqual([['1', '0'], 2, 0]);
});

test('a tail shows what is new, says how much it skipped, and follows added partitions', async () => {
  const { cluster, call, admin } = await consoleForTest({ ...withPartitions(2), records: numbered(10, 2) });
  let step = await call('tailRecords', { topic, cursor: null });
  expect(step).toMatchObject({ rows: [], newOffsets: 0 });
  await cluster.send(numbered(5000, 2, 10));
  const filter = [{ on: 'value', test: 'equals', text: '11' }] as const;
  const filtered = await call('tailRecords', { topic, cursor: step.cursor, filter });
  expect([valuesIn(filtered.rows), filtered.skippedOffsets]).toEqual([['11'], 0]);
  const hasty = await consoleOn(cluster, timed({ tailSweepMs: 0 }));
  const outOfTime = await hasty.call('tailRecords', { topic, cursor: step.cursor, filter });
  expect(outOfTime).toMatchObject({ rows: [], newOffsets: 5000, skippedOffsets: 1000 });
  const flooded = await call('tailRecords', { topic, cursor: step.cursor, filter: [{ on: 'value', test: 'exists' }] });
  expect(flooded.rows.length + flooded.skippedOffsets).toBe(5000);
  step = await call('tailRecords', { topic, cursor: step.cursor });
  expect(valuesIn(step.rows)).toEqual(countingDown(100, 4910));
  expect(step).toMatchObject({ newOffsets: 5000, skippedOffsets: 4900 });
  await admin.createPartitions([{ topic, partitionCount: 3 }]);
  await cluster.send(numbered(3, 3, 6000));
  const grown = await call('tailRecords', {
    topic,
    cursor: step.cursor,
    filter: [{ on: 'value', test: '>', text: '6000' }],
  });
  expect([valuesIn(grown.rows), grown.skippedOffsets]).toEqual([['6002', '6001'], 0]);
});

test('a search keeps to the range that it began with, and counts only what it looked at', async () => {
  const { cluster, call, admin } = await consoleForTest(withPartitions(4), SHORTEST_STEPS);
  const order = (n: number) => `{"id":${9007199254740990000n + BigInt(n)},"lines":[{"count":${n % 40}}]}`;
  await cluster.send(numbered(12_000, 4).map((record, n) => ({ ...record, key: `k${n % 6001}`, value: order(n) })));
  const search = { topic, toward: 'older' } as const;
  const byId = await searchToEnd(call, {
    ...search,
    filter: [{ on: 'field', name: 'id', test: 'equals', text: '9007199254740990123' }],
  });
  expect(valuesIn(byId.rows)).toEqual([order(123)]);
  expect(byId.steps.at(-1)).toMatchObject({ doneOffsets: 12_000, totalOffsets: 12_000 });
  const byKey = await searchToEnd(call, { ...search, filter: [{ on: 'key', test: 'equals', text: 'k5' }] });
  expect(byKey.rows.map(({ key, partition }) => `${textOf(key)} in ${partition}`).sort()).toEqual([
    'k5 in 1',
    'k5 in 2',
  ]);
  const timed = await searchToEnd(call, { ...search, fromTimeMs: NOW_MS + 50, toTimeMs: NOW_MS + 53 });
  expect(valuesIn(timed.rows).sort()).toEqual([50, 51, 52].map(order));

  const many = { ...search, filter: [{ on: 'field', name: 'lines[0].count', test: '<', text: '4' }] } as const;
  const first = await call('searchRecords', { ...many, cursor: null });
  expect(first.rows).toHaveLength(100);
  await cluster.send([{ topic, value: order(0) }]);
  await admin.deleteRecords([{ topic, partition: 0, beforeOffset: 1000 }]);
  const rest = await searchToEnd(call, many, first.cursor);
  expect(new Set([...first.rows, ...rest.rows].map(placeOf)).size).toBe(1100);
  expect(rest.rows).toHaveLength(1000);
  expect(rest.steps.at(-1)).toMatchObject({ doneOffsets: 11_000, totalOffsets: 11_000 });

  await admin.deleteTopics([topic]);
  await admin.createTopics([{ topic, partitionCount: 4 }]);
  await expect(call('searchRecords', { ...many, cursor: first.cursor })).rejects.toThrow('no longer the topic');
});
