import { get, type IncomingMessage } from 'node:http';
import { expect, test } from 'vitest';
import type { ConsumerRecord } from '../../src/client/api/common';
import { recordOfJson } from '../../src/client/record-json';
import { silentLogger } from '../../src/ports/logger';
import {
  exportUrl,
  type ProduceAsk,
  type RedriveAsk,
  type RedriveSource,
  type RedriveStep,
} from '../../src/ui/api/records';
import { upTo } from '../support/up-to';
import { valuesOf } from '../testing/kit-rig';
import { consoleForTest, consoleOn } from './console-rig';
import { recordsIn, SHORTEST_STEPS, timed, type Call } from './records-rig';

const contentOf = ({ key, value, headers }: Pick<ConsumerRecord, 'key' | 'value' | 'headers'>) => ({
  key,
  value,
  headers,
});
const text = (data: string) => ({ encoding: 'text', data }) as const;
const from = (topic: string, partition = 0) => ({
  'dead-letter.topic': topic,
  'dead-letter.partition': `${partition}`,
});

async function previewed(call: Call, source: RedriveSource) {
  const counts: Record<string, number> = {};
  const problems: Record<string, string> = {};
  for (let cursor: string | null = null; ;) {
    const step = await call('previewRedrive', { ...source, cursor });
    for (const { topic, recordCount, problem } of step.destinations) {
      counts[`${topic}`] = (counts[`${topic}`] ?? 0) + recordCount;
      if (problem !== null) problems[`${topic}`] = problem;
    }
    cursor = step.cursor;
    const confirmedTopics = Object.keys(counts).filter((topic) => !(topic in problems));
    if (cursor === null) return { counts, problems, ask: { ...source, confirmedTopics, cursor: step.startCursor } };
  }
}

/** To the end, or to a failure. */
async function redriven(call: Call, ask: RedriveAsk) {
  const sums = { sentCount: 0, leftOutCount: 0, deletedOffsets: 0 };
  for (let { cursor } = ask; ;) {
    const step: RedriveStep = await call('redrive', { ...ask, cursor });
    for (const name of ['sentCount', 'leftOutCount', 'deletedOffsets'] as const) sums[name] += step[name];
    if (step.cursor === null || step.failure !== null) return { ...step, ...sums };
    cursor = step.cursor;
  }
}

test('a record is produced as given and resent unchanged, but never to a missing or an internal topic', async () => {
  const { call, client, admin } = await consoleForTest({ topics: [{ topic: 'orders', partitionCount: 4 }, 'copies'] });
  const ask: ProduceAsk = {
    topic: 'orders',
    partition: 3,
    key: { encoding: 'hex', data: '00 ff' },
    value: null,
    headers: [
      { key: 'a', value: { encoding: 'base64', data: '/v8' } },
      { key: 'a', value: text('å') },
      { key: '', value: null },
    ],
  };
  const record = await call('produce', ask);
  expect(await call('resend', { record, toTopic: 'orders' })).toEqual({ topic: 'orders', partition: 3, offset: 1 });
  await call('resend', { record, toTopic: 'copies' });
  const headers = [
    { key: 'a', value: Buffer.from([0xfe, 0xff]) },
    { key: 'a', value: Buffer.from('å') },
    { key: '', value: null },
  ];
  const stored = [...(await recordsIn(client, 'orders')), ...(await recordsIn(client, 'copies'))];
  expect(stored.map(contentOf)).toEqual(Array(3).fill({ key: Buffer.from([0, 0xff]), value: null, headers }));
  const keyed = await call('produce', { ...ask, partition: undefined, key: text('k1') });
  expect(keyed.partition).toBe((await client.producer().send({ topic: 'orders', key: 'k1', value: '' })).partition);

  await admin.describeGroups(['makes-the-offsets-topic']).catch(() => undefined);
  const refused = (change: Partial<ProduceAsk>) => expect(call('produce', { ...ask, ...change })).rejects;
  await refused({ topic: 'missing' }).toThrow('There is no topic missing');
  await refused({ topic: '__consumer_offsets', partition: 0 }).toThrow('Only the brokers write');
  await refused({ partition: 4 }).toThrow('has no partition 4');
  await refused({ value: { encoding: 'base64', data: 'a!b=' } }).toThrow('The value is not base64');
  await refused({ key: text('\ud800') }).toThrow('The key has half of a surrogate pair');
  await expect(call('resend', { record: { ...record, offset: 9 }, toTopic: 'copies' })).rejects.toThrow(
    'no record at offset 9',
  );

  // Its first send to a topic makes the producer ask about every topic that it has written to.
  await admin.deleteTopics(['copies']);
  await admin.createTopics([{ topic: 'later' }]);
  await call('produce', { ...ask, topic: 'later', partition: 0 });
  await admin.createTopics([{ topic: 'last' }]);
  expect((await admin.listTopics()).map(({ topic }) => topic)).toEqual(['last', 'later', 'orders']);
});

test('dead letters go back where their headers say, unchanged and in order, and only those previewed', async () => {
  const topics = [{ topic: 'orders', partitionCount: 3 }, { topic: 'payments', partitionCount: 2 }, 'dead'];
  const { cluster, call, client } = await consoleForTest({ topics }, SHORTEST_STEPS);
  const letter = (value: string, headers: Record<string, string | Buffer>) => ({
    topic: 'dead',
    key: 'k',
    value,
    headers,
  });
  await client.producer().sendBatch([
    ...upTo(2500).map((n) => ({
      topic: 'dead',
      key: Buffer.from([0xff, n % 256]),
      value: n === 5 ? null : Buffer.from([0xc3, n >> 8, n % 256]),
      headers: { trace: Buffer.from([0x80]), ...from('orders', n % 3) },
    })),
    letter('connect', { '__connect.errors.topic': 'payments', '__connect.errors.partition': '0' }),
    letter('spring', {
      ...from('orders'),
      'kafka_dlt-original-topic': 'payments',
      'kafka_dlt-original-partition': Buffer.from([0, 0, 0, 1]),
    }),
    ...[{}, from('dead'), from('gone'), from('not a name')].map((headers) => letter('stays', headers)),
  ]);
  const letters = await recordsIn(client, 'dead');
  const { counts, problems, ask } = await previewed(call, { topic: 'dead', toTopic: null });
  expect(counts).toEqual({ orders: 2500, payments: 2, null: 2, dead: 1, gone: 1 });
  expect(problems).toEqual({
    null: expect.stringContaining('name no topic'),
    dead: expect.stringContaining('into itself'),
    gone: expect.stringContaining('no topic gone'),
  });
  await cluster.send([letter('late', from('orders'))]);

  // The second is what a page asks when it has lost a reply.
  for (const done of await Promise.all([redriven(call, ask), redriven(call, ask)])) {
    expect(done).toMatchObject({
      sentCount: 2502,
      leftOutCount: 4,
      failure: null,
      doneOffsets: 2506,
      totalOffsets: 2506,
    });
  }
  const digestOf = (record: ConsumerRecord, partition = record.partition) =>
    JSON.stringify([partition, contentOf(record)]);
  expect((await recordsIn(client, 'orders')).map((record) => digestOf(record))).toEqual(
    upTo(3).flatMap((partition) =>
      letters
        .slice(0, 2500)
        .filter(({ offset }) => offset % 3 === partition)
        .map((record) => digestOf(record, partition)),
    ),
  );
  expect(await cluster.read('payments')).toMatchObject([
    { partition: 0, value: 'connect' },
    { partition: 1, value: 'spring' },
  ]);
  expect(await cluster.read('dead')).toHaveLength(2507);
  await expect(previewed(call, { topic: 'dead', toTopic: 'dead' })).rejects.toThrow('into itself');
  const forced = await redriven(call, { ...ask, confirmedTopics: ['dead'] });
  expect(forced).toMatchObject({
    sentCount: 0,
    failure: { offset: 2503, message: expect.stringContaining('into itself') },
  });
});

test.each([
  ['long', {}],
  ['short', SHORTEST_STEPS],
])(
  'a redrive in %s steps stops at the record that is refused, and goes on with none repeated or out of order',
  async (_, steps) => {
    const configs = { 'max.message.bytes': 2000, 'cleanup.policy': 'compact' };
    const topics = [
      { topic: 'orders', partitionCount: 2, configs },
      { topic: 'dead', partitionCount: 2 },
    ];
    const { cluster, call, admin } = await consoleForTest({ topics }, steps);
    await cluster.send(
      upTo(80).map((n) => ({
        topic: 'dead',
        partition: n < 60 ? 0 : 1,
        key: n === 10 ? null : `${n}`,
        value: n === 41 ? 'x'.repeat(3000) : 'small',
        headers: from('orders', n % 2),
      })),
    );
    const { ask } = await previewed(call, {
      topic: 'dead',
      toTopic: 'orders',
      filter: [{ on: 'key', test: 'differs', text: '20' }],
    });
    const keyless = await redriven(call, ask);
    expect(keyless.failure).toMatchObject({ partition: 0, offset: 10, doubtfulCount: 0 });
    expect(await cluster.read('orders')).toHaveLength(keyless.sentCount);
    const again = await redriven(call, { ...ask, cursor: keyless.cursor! });
    expect(again.failure).toMatchObject({ offset: 10 });
    const large = await redriven(call, { ...ask, cursor: again.failure!.skipCursor! });
    expect(large.failure).toMatchObject({ offset: 41, message: expect.stringContaining('max.message.bytes') });

    await admin.alterConfigs([{ resource: { type: 'topic', name: 'orders' }, set: { 'max.message.bytes': 9000 } }]);
    await admin.deleteRecords([{ topic: 'dead', partition: 1, beforeOffset: 2 }]);
    await cluster.dropReplies('Produce', { clientId: 'console' });
    const last = await redriven(call, { ...ask, cursor: large.cursor! });
    expect(last).toMatchObject({ cursor: null, failure: null, deletedOffsets: 2 });
    const expected = upTo(2).flatMap((partition) =>
      upTo(80).filter((n) => n % 2 === partition && ![10, 20, 60, 61].includes(n)),
    );
    expect((await cluster.read('orders')).map(({ key }) => Number(key))).toEqual(expected);
    expect(keyless.sentCount + again.sentCount + large.sentCount + last.sentCount).toBe(76);
  },
);

test('a redrive says how many records got no answer, and stays at the first of them', async () => {
  const records = upTo(3).map((n) => ({ topic: 'dead', value: `${n}` }));
  const { cluster, call } = await consoleForTest({ topics: ['dead', 'orders'], records });
  const logged: unknown[] = [];
  const logger = { ...silentLogger, info: (_message: string, fields?: unknown) => void logged.push(fields) };
  const hasty = await consoleOn(cluster, timed({ deliveryMs: 100 }), logger);
  const { ask } = await previewed(call, { topic: 'dead', toTopic: 'orders' });
  const fault = await cluster.failRequests('Produce', 'REQUEST_TIMED_OUT', { count: Infinity });
  const stopped = await redriven(hasty.call, ask);
  expect(stopped).toMatchObject({ sentCount: 0, doneOffsets: 0, failure: { offset: 0, doubtfulCount: 3 } });
  expect(logged.at(-1)).toMatchObject({ subject: 'dead to orders', sentCount: 0, leftOutCount: 0, hasStopped: true });
  await fault.remove();
  expect(await redriven(call, { ...ask, cursor: stopped.cursor! })).toMatchObject({ sentCount: 3, cursor: null });
});

test('a redrive that cannot read says where it stands, and goes on from there', async () => {
  const records = upTo(4).map((n) => ({ topic: 'dead', partition: n % 2, value: `${n}` }));
  const { cluster, call } = await consoleForTest({ topics: [{ topic: 'dead', partitionCount: 2 }, 'orders'], records });
  const { ask } = await previewed(call, { topic: 'dead', toTopic: 'orders' });
  await cluster.failRequests('Fetch', 'TOPIC_AUTHORIZATION_FAILED', { clientId: 'console' });
  const stopped = await redriven(call, ask);
  expect(stopped).toMatchObject({ sentCount: 0, failure: { partition: 0, offset: 0, skipCursor: null } });
  await redriven(call, { ...ask, cursor: stopped.cursor! });
  expect(await valuesOf(cluster, 'orders')).toEqual(['0', '2', '1', '3']);
});

test('an export holds the selection, as import reads it', async () => {
  const records = upTo(20).map((n) => ({
    topic: 'orders',
    partition: n % 2,
    key: Buffer.from([0xff, n]),
    value: `{"n":${n}}`,
  }));
  const { url } = await consoleForTest({ topics: [{ topic: 'orders', partitionCount: 2 }], records });
  const filter = [{ on: 'field', name: 'n', test: 'differs', text: '7' }] as const;
  const response = await fetch(url + exportUrl({ topic: 'orders', fromOffset: 2, toOffset: 4, filter }));
  expect(response.headers.get('Content-Disposition')).toBe('attachment; filename="orders.ndjson"');
  const lines = (await response.text()).trimEnd().split('\n');
  expect(lines.map((line) => recordOfJson(JSON.parse(line)))).toMatchObject([4, 6, 5].map((n) => records[n]));
  expect((await fetch(url + exportUrl({ topic: 'missing' }))).status).toBe(404);
  expect((await fetch(`${url}/api/downloads/records?selection={`)).status).toBe(400);
});

test('an export reads no faster than its taker, has few beside it, and breaks if it cannot be whole', async () => {
  const { cluster, url, admin, client } = await consoleForTest({ topics: ['orders'] });
  // As JSON, each of these bytes takes six.
  await client.producer().sendBatch(upTo(200).map(() => ({ topic: 'orders', value: Buffer.alloc(50_000, 1) })));
  const address = url + exportUrl({ topic: 'orders' });
  const paused = await Promise.all(upTo(4).map(() => new Promise<IncomingMessage>((resolve) => get(address, resolve))));
  expect((await fetch(address)).status).toBe(429);
  for (const response of paused.slice(1)) response.destroy();
  await expect.poll(async () => (await fetch(url + exportUrl({ topic: 'orders', toOffset: 0 }))).status).toBe(200);

  // The console's samplers ask for offsets too.
  const always = { clientId: 'console', count: Infinity };
  const refusal = await cluster.failRequests('ListOffsets', 'TOPIC_AUTHORIZATION_FAILED', always);
  await expect.poll(async () => (await fetch(address)).json()).toMatchObject({ code: 'TOPIC_AUTHORIZATION_FAILED' });
  await refusal.remove();
  await admin.deleteRecords([{ topic: 'orders', partition: 0, beforeOffset: 199 }]);
  await expect(paused[0]!.toArray()).rejects.toThrow('aborted');
  await cluster.failRequests('Fetch', 'TOPIC_AUTHORIZATION_FAILED', always);
  await expect(fetch(address).then((response) => response.text())).rejects.toThrow();
});
