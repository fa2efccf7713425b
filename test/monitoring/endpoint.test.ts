import { once } from 'node:events';
import { connect } from 'node:net';
import { expect, onTestFinished, test, vi } from 'vitest';
import { reportGroups } from '../../src/broker/monitoring/group-report';
import { reportPartitions } from '../../src/broker/monitoring/partition-report';
import { Scrape } from '../../src/broker/monitoring/scrape';
import { systemCrypto } from '../../src/platform/crypto';
import { expose } from '../../src/platform/metrics/exposition';
import { MAX_CONNECTIONS, MAX_SCRAPES, openEndpoint } from '../../src/platform/metrics/http-endpoint';
import type { MetricsSource } from '../../src/ports/metrics';
import { FakeClock } from '../support/fake-clock';
import { recordingLogger } from '../support/recording-logger';
import { get } from '../support/scrapes';

async function serve(collect: MetricsSource['collect'] = async () => []) {
  const logger = recordingLogger();
  const source = { readiness: () => ({ isReady: true, state: 'ready' }), collect };
  const endpoint = await openEndpoint({ host: '127.0.0.1', port: 0 }, source, logger);
  onTestFinished(() => endpoint.close());
  const open = async (text = '') => {
    const socket = connect(endpoint.port, '127.0.0.1').on('error', () => undefined);
    let reply = '';
    socket.on('data', (chunk) => (reply += chunk)).write(text);
    const ended = new Promise<string>((resolve) => socket.on('close', () => resolve(reply)));
    await once(socket, 'connect');
    return { socket, ended };
  };
  return { port: endpoint.port, logger, open };
}

test('what is not a GET of one of the three pages is refused', async () => {
  const { port, open } = await serve();
  const replyTo = async (text: string) => (await open(text)).ended;
  expect(await get(port, '/readyz?verbose')).toEqual({ status: 200, text: 'ready\n' });
  expect(await get(port, '/<script>')).toEqual({ status: 404, text: 'There are /metrics, /healthz and /readyz.\n' });
  expect(await replyTo('POST /metrics HTTP/1.1\r\nHost: a\r\nContent-Length: 9999999\r\n\r\n')).toMatch(/^HTTP\S+ 405/);
  expect(await replyTo(`GET /healthz HTTP/1.1\r\nHost: ${'a'.repeat(9000)}\r\n\r\n`)).toMatch(/^HTTP\S+ 431/);
  expect(await replyTo('\0\0\0\x0a\0\x12\0\0')).toMatch(/^HTTP\S+ 400/);
});

test('silent connections make way for a health check', async () => {
  const { port, open } = await serve();
  const silent = [];
  for (let count = 0; count < MAX_CONNECTIONS; count++) silent.push(await open());
  expect((await get(port, '/healthz')).status).toBe(200);
  expect(await silent[0]!.ended).toBe('');
  expect(silent.filter(({ socket }) => socket.destroyed)).toHaveLength(1);
});

test('scrapes that overlap share one collection, and only a few may wait', async () => {
  let finish!: (families: []) => void;
  const collect = vi.fn(() => new Promise<[]>((resolve) => (finish = resolve)));
  const { port } = await serve(collect);
  const scrapes = Array.from({ length: MAX_SCRAPES + 1 }, () => get(port, '/metrics'));
  expect((await Promise.race(scrapes)).status).toBe(503);
  expect((await get(port, '/readyz')).status).toBe(200);
  finish([]);
  expect((await Promise.all(scrapes)).filter(({ status }) => status === 200)).toHaveLength(MAX_SCRAPES);
  expect(collect).toHaveBeenCalledOnce();
  collect.mockResolvedValue([]);
  await expect.poll(async () => (await get(port, '/metrics')).status).toBe(200);
});

test('requests that are piled on one connection leave no scrape waiting', async () => {
  const { port, open } = await serve();
  await (
    await open('GET /metrics HTTP/1.1\r\nHost: a\r\n\r\n'.repeat(100))
  ).ended;
  for (let count = 0; count <= MAX_SCRAPES; count++) expect((await get(port, '/metrics')).status).toBe(200);
});

test('a collection that fails is logged, and ends only its scrape', async () => {
  const { port, logger } = await serve(() => Promise.reject(new Error('broken')));
  expect((await get(port, '/metrics')).status).toBe(500);
  expect(logger.entries).toMatchObject([{ level: 'error', fields: { cause: 'broken' } }]);
});

test('a scrape of 10,000 partitions gives the event loop a turn every few thousand steps', async () => {
  let turn = 0;
  let ticker = setImmediate(function tick() {
    turn++;
    ticker = setImmediate(tick);
  });
  onTestFinished(() => clearImmediate(ticker));
  const stepsByTurn: number[] = [];
  const step = <T>(value: T) => ((stepsByTurn[turn] = (stepsByTurn[turn] ?? 0) + 1), value);
  const many = <T>(make: (index: number) => T) => Array.from({ length: 10_000 }, (_, index) => make(index));

  const lists = { replicas: [1], isr: [1], adding: [], eligible: [], lastEligible: [], offline: [] };
  const none = () => undefined;
  const partitions = many(() => Object.defineProperty({ ...lists, leader: 1 }, 'isr', { get: () => step([1]) }));
  const topics = new Map([['a', { id: 'a', partitions }]]);
  const image = { topics, topicsById: topics, brokers: new Map(), controllerEpoch: 1 } as never;
  const offsets = many((partition) => ({ topic: 'a', partition, committed: { offset: 1n, topicId: 'a' } }));
  const clock = new FakeClock();
  const scrape = new Scrape(clock);
  await reportPartitions(scrape, image, 1, { leaders: { byId: none, byName: none }, logs: { get: none } });
  await reportGroups(scrape, {
    ...{ brokerId: 1, cluster: { image }, clock, crypto: systemCrypto, maxPairs: 1, peers: undefined as never },
    logs: { get: () => step({ highWatermark: 4 }) as never },
    groups: { census: () => [{ groupId: 'g', state: 'Empty', offsets }].values() as never },
  });
  const samples = many((index) => ({
    labels: { index: String(index) },
    get value() {
      return step(index);
    },
  }));
  const page = String(await expose([...scrape.families, { name: 'wide', type: 'gauge', help: 'Wide.', samples }]));

  expect(page).toContain('\nmillrace_leaders 10000\n');
  expect(page).toContain('\nmillrace_group_lag_records{group="g",topic="a"} 30000\n');
  expect([page.match(/^wide\{/gm)!.length, page.match(/^# TYPE wide /gm)!.length]).toEqual([10_000, 1]);
  expect(Math.max(...Object.values(stepsByTurn))).toBeLessThanOrEqual(4000);
});
