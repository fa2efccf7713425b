import { createHash } from 'node:crypto';
import { appendFile, cp, readFile, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { makeBatch } from '../../support/batches';
import { upTo } from '../../support/up-to';
import { type Client, CLIENT_KINDS, openClient } from '../clients/client';
import { type Codec, CODECS, type Message } from '../clients/commands';
import { eventually, Stage } from '../clients/stage';
import { BrokerCluster } from '../peers/broker-cluster';
import type { BrokerProcess } from '../peers/broker-process';
import { startBrokerUnderTest } from '../peers/broker-under-test';
import { filesIn } from '../peers/files-in';
import { dumpLogTool, fieldIn } from './dump-log-segments';

const SMALLEST_SEGMENT_BYTES = 1024 * 1024;

interface Topic {
  readonly name: string;
  readonly messagesPerCodec: number;
  /** The codecs that its batches must have on disk. */
  readonly storedAs: readonly Codec[];
  readonly configs: Record<string, string>;
}

const TOPICS: readonly Topic[] = [
  { name: 'mixed', messagesPerCodec: 700, storedAs: CODECS, configs: {} },
  { name: 'stamped', messagesPerCodec: 20, storedAs: CODECS, configs: { 'message.timestamp.type': 'LogAppendTime' } },
  ...CODECS.map((codec) => ({
    name: `recompressed.${codec}`,
    messagesPerCodec: 20,
    storedAs: [codec],
    configs: { 'compression.type': codec === 'none' ? 'uncompressed' : codec },
  })),
];

const dump = dumpLogTool();
const written = new Map(TOPICS.map(({ name }) => [name, [] as Message[]]));
let broker: BrokerProcess;
let java: Client;

/** Copies of the data folder, each taken while the broker was down. */
const copyOf = (moment: string) => `${broker.dataFolder}-${moment}`;

/** Values of hex digits, which no codec shrinks by much more than half. */
function messageAt(offset: number): Message {
  const value = createHash('shake256', { outputLength: 500 }).update(String(offset)).digest('hex');
  return { key: `key-${offset}`, value, headers: [['trace', null]] };
}

async function writeInEveryCodec(): Promise<void> {
  for (const { name: topic, messagesPerCodec } of TOPICS) {
    const log = written.get(topic)!;
    for (const codec of CODECS) {
      const messages = upTo(messagesPerCodec, log.length).map(messageAt);
      await java.call('produce', { topic, partition: 0, messages, codec });
      log.push(...messages);
    }
  }
}

async function stopAndCopy(moment: string): Promise<void> {
  await broker.stop();
  await cp(broker.dataFolder, copyOf(moment), { recursive: true });
}

beforeAll(async () => {
  broker = await startBrokerUnderTest({ 'offsets.topic.num.partitions': 1 });
  const stage = new Stage(new BrokerCluster([broker]));
  java = await openClient(
    CLIENT_KINDS.find((kind) => kind.name === 'kafka-clients')!,
    broker.bootstrapServer,
  );
  for (const { name, configs } of TOPICS) {
    await stage.createTopic(name, 1, { 'segment.bytes': SMALLEST_SEGMENT_BYTES, ...configs });
  }

  await writeInEveryCodec();
  const consumer = await java.subscribe({ group: 'readers', topic: 'stamped' });
  await eventually(() => expect(consumer.records).toHaveLength(100));
  await consumer.close();
  await java.call('setGroupOffset', { group: 'passing', topic: 'mixed', offset: 7 });
  await java.call('deleteGroup', { group: 'passing' });
  await stopAndCopy('stopped');

  await broker.start();
  await writeInEveryCodec();
  await broker.kill();
  // What a write that was cut short leaves.
  const newestSegment = (await filesIn(join(broker.dataFolder, 'mixed-0'), '.log')).at(-1)!;
  await appendFile(newestSegment, makeBatch(['torn'.repeat(100)]).subarray(0, 200));
  await broker.start();
  await writeInEveryCodec();
  await stopAndCopy('recovered');
});

afterAll(async () => {
  await java?.close();
  await broker?.close();
});

describe.each([
  { title: 'after a clean stop', moment: 'stopped', rounds: 1 },
  { title: 'after kill -9 and a torn write', moment: 'recovered', rounds: 3 },
])("Kafka's DumpLogSegments, $title", ({ moment, rounds }) => {
  const filesOf = (topic: string, ...kinds: string[]) => filesIn(join(copyOf(moment), `${topic}-0`), ...kinds);
  const allFiles = async (...kinds: string[]) =>
    (await Promise.all(TOPICS.map(({ name }) => filesOf(name, ...kinds)))).flat();

  test('verifies every batch and reads every record, in every codec', async () => {
    const result = await dump(await allFiles('.log'), '--deep-iteration', '--print-data-log');

    expect(result.complaints).toEqual([]);
    expect((await filesOf('mixed', '.log')).length).toBeGreaterThanOrEqual(3 * rounds);
    for (const { name, messagesPerCodec, storedAs } of TOPICS) {
      const logs = await filesOf(name, '.log');
      const messages = written.get(name)!.slice(0, rounds * messagesPerCodec * CODECS.length);
      expect(fieldIn(result, logs, /^\| offset: (\d+) /).map(Number), name).toEqual(upTo(messages.length));
      expect(fieldIn(result, logs, / (headerKeys: .*)$/), name).toEqual(
        messages.map(({ key, value }) => `headerKeys: [trace] key: ${key} payload: ${value}`),
      );
      expect(new Set(fieldIn(result, logs, / compresscodec: (\w+) /)), name).toEqual(new Set(storedAs));
      expect(new Set(fieldIn(result, logs, / (\w+Time): /)), name).toEqual(
        new Set([name === 'stamped' ? 'LogAppendTime' : 'CreateTime']),
      );
    }
  });

  test('finds that each entry of the offset and time indexes agrees with the log', async () => {
    const result = await dump(await allFiles('.index', '.timeindex'));

    expect(result.complaints).toEqual([]);
    const fullSegments = (await filesOf('mixed', '.log')).slice(0, -1);
    for (const log of fullSegments) {
      expect(fieldIn(result, [log.replace(/log$/, 'index')], /position: (\d+)/).length).toBeGreaterThan(30);
      expect(fieldIn(result, [log.replace(/log$/, 'timeindex')], /timestamp: (\d+)/).length).toBeGreaterThan(0);
    }
  });

  test('passes the indexes in its sanity check', async () => {
    const indexes = await allFiles('.index', '.timeindex');

    const result = await dump(indexes, '--index-sanity-check');

    expect(result.complaints).toEqual([]);
    expect(fieldIn(result, indexes, /^(.*) passed sanity check/)).toEqual(indexes);
  });

  test('decodes the offsets, groups and deletions in __consumer_offsets', async () => {
    const logs = await filesOf('__consumer_offsets', '.log');

    const result = await dump(logs, '--offsets-decoder');

    expect(result.complaints).toEqual([]);
    const records = fieldIn(result, logs, / key: (\{.*)$/).map((text) => {
      const [key = '', payload = ''] = text.split(' payload: ');
      return { key: JSON.parse(key).data, value: payload === '<DELETE>' ? null : JSON.parse(payload).data };
    });
    const valuesAt = (key: object) =>
      records.filter((record) => JSON.stringify(record.key) === JSON.stringify(key)).map((record) => record.value);
    expect(valuesAt({ group: 'readers', topic: 'stamped', partition: 0 }).at(-1)).toMatchObject({ offset: 100 });
    expect(valuesAt({ group: 'passing', topic: 'mixed', partition: 0 })).toMatchObject([{ offset: 7 }, null]);
    expect(valuesAt({ group: 'readers' }).slice(-2)).toMatchObject([
      { protocolType: 'consumer', protocol: 'range', members: [{ sessionTimeout: 45_000 }] },
      { protocolType: 'consumer', members: [] },
    ]);
  });
});

describe('the same check on a damaged copy', () => {
  const flipBitAt = (position: number) => (bytes: Buffer) => bytes.fill(bytes[position]! ^ 1, position, position + 1);

  test.each([
    { what: 'a changed value', kind: '.log', damage: flipBitAt(500), complaint: /isvalid: false/ },
    { what: 'a cut batch', kind: '.log', damage: (bytes: Buffer) => bytes.subarray(0, -9), complaint: /invalid bytes/ },
    { what: 'a wrong offset in the index', kind: '.index', damage: flipBitAt(3), complaint: /Mismatches in/ },
    { what: 'a wrong time in the index', kind: '.timeindex', damage: flipBitAt(7), complaint: /timestamp mismatch/ },
  ])('complains of $what', async ({ what, kind, damage, complaint }) => {
    const folder = copyOf(what.replaceAll(' ', '-'));
    await cp(join(copyOf('stopped'), 'mixed-0'), folder, { recursive: true });
    const file = join(folder, '0'.repeat(20) + kind);
    await writeFile(file, damage(await readFile(file)));

    const { complaints } = await dump([file], '--deep-iteration');

    expect(complaints.join('\n')).toMatch(complaint);
  });
});
