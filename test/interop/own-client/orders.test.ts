import { readFileSync } from 'node:fs';
import { mkdir, mkdtemp, rm, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { build } from 'esbuild';
import { afterAll, beforeAll, vi } from 'vitest';
import { headerText, serdes } from '../../../src/entry/client';
import { Team } from '../../client/suite/groups/team';
import { collect, stagedTest, SUITE_SETTINGS } from '../../client/suite/stage';
import { upTo } from '../../support/up-to';
import type { BrokerProcess } from '../peers/broker-process';
import { startBrokerUnderTest } from '../peers/broker-under-test';
import { CACHE_FOLDER } from '../peers/cache';
import { Program } from '../peers/program';
import { BAD_ORDER_MESSAGE, SESSION_TIMEOUT_MS, type Order } from './orders/order';

const [ORDER_COUNT, CUSTOMER_COUNT, PARTITION_COUNT] = [100_000, 1000, 24];
/** The orders come in waves, so that each stop finds work in hand. */
const [FIRST_WAVE, ROLL_WAVE] = [25_000, 15_000];
const SLOW_IDS = [1, 2, 3, 25_001, 25_002];
const BAD_ID = 41_234;

const traitOf = (id: number): Order['trait'] => (id === BAD_ID ? 'bad' : SLOW_IDS.includes(id) ? 'slow' : undefined);
const goodIds = (count: number) => upTo(count).filter((id) => id !== BAD_ID);
const until = (holds: () => unknown) => vi.waitUntil(holds, { timeout: 60_000, interval: 100 });

/** Those handled before the customer's last good order. A repeat goes back, and from there in order again. */
function outOfOrder(handled: readonly number[]): number[] {
  const latest = new Map<number, number>();
  return handled.filter((id) => {
    const before = id - CUSTOMER_COUNT === BAD_ID ? id - 2 * CUSTOMER_COUNT : id - CUSTOMER_COUNT;
    const isEarly = before > (latest.get(id % CUSTOMER_COUNT) ?? -1);
    latest.set(id % CUSTOMER_COUNT, id);
    return isEarly;
  });
}

let broker: BrokerProcess;
let folder: string;
const programs: Program[] = [];
const test = stagedTest(() => ({ bootstrapServers: [broker.bootstrapServer] }));

beforeAll(async () => {
  await mkdir(CACHE_FOLDER, { recursive: true });
  folder = await mkdtemp(join(CACHE_FOLDER, 'orders-'));
  await build({
    entryPoints: [fileURLToPath(new URL('orders/worker.ts', import.meta.url))],
    outfile: join(folder, 'worker.cjs'),
    bundle: true,
    packages: 'external',
    platform: 'node',
    define: { 'import.meta.url': '__filename' },
  });
  broker = await startBrokerUnderTest({ ...SUITE_SETTINGS, 'group.consumer.session.timeout.ms': SESSION_TIMEOUT_MS });
});

afterAll(async () => {
  await Promise.all(programs.map((program) => program.end('SIGKILL')));
  await Promise.all([broker?.close(), rm(folder, { recursive: true, force: true })]);
});

for (const protocol of ['classic', 'consumer']) {
  test.concurrent(
    `${protocol}: three workers handle keyed orders through slow ones, a bad one, a roll and a kill`,
    async ({ stage, expect }) => {
      const topic = await stage.topic(PARTITION_COUNT);
      const deadLetters = await stage.topic(1, {}, `${topic}-dead`);
      const ledgerFile = join(folder, topic);
      await writeFile(ledgerFile, '');
      const handled = () => readFileSync(ledgerFile, 'utf8').split('\n').slice(0, -1).map(Number);
      const startWorker = async () => {
        const args = [join(folder, 'worker.cjs'), broker.bootstrapServer, protocol, topic, ledgerFile];
        const worker = new Program(process.execPath, args);
        programs.push(worker);
        await until(() => worker.log.includes('assigned') || !worker.isRunning);
        if (!worker.isRunning) throw await worker.failure();
        return worker;
      };
      const producer = stage.client.producer({ value: serdes.json<Order>() });
      const sent: { partition: number; offset: number }[] = [];
      const startWave = async (count: number) => {
        const firstId = sent.length;
        const orders = upTo(count, firstId).map((id) => ({
          topic,
          key: `customer-${id % CUSTOMER_COUNT}`,
          value: { id, trait: traitOf(id) },
        }));
        for (const receipt of await producer.sendBatch(orders)) sent.push(receipt);
        await until(() => handled().some((id) => id >= firstId));
      };

      const workers = await Promise.all(upTo(3).map(startWorker));
      await startWave(FIRST_WAVE);
      await until(() => handled().length >= FIRST_WAVE);
      for (const [index, worker] of workers.entries()) {
        await startWave(ROLL_WAVE);
        expect(await worker.end('SIGTERM'), worker.log).toBe(0);
        workers[index] = await startWorker();
      }
      await until(() => new Set(handled()).size >= sent.length - 1);
      expect(handled().length, 'handled, with repeats').toBe(sent.length - 1);

      await startWave(ORDER_COUNT - sent.length);
      await workers[0].end('SIGKILL');
      const ends = Object.fromEntries(sent.map(({ partition, offset }) => [partition, offset + 1]));
      const group = new Team(stage, 'cooperative', topic, PARTITION_COUNT, topic);
      await expect.poll(() => group.committed(), { interval: 200, timeout: 60_000 }).toEqual(ends);
      expect(await Promise.all(workers.slice(1).map((worker) => worker.end('SIGTERM')))).toEqual([0, 0]);

      const distinct = new Set(handled());
      expect(goodIds(ORDER_COUNT).filter((id) => !distinct.has(id))).toEqual([]);
      expect(outOfOrder(handled())).toEqual([]);
      const letters = await collect(stage.client.read({ topic: deadLetters, value: serdes.json<Order>() }));
      expect(letters.map(({ value }) => value?.id)).toEqual([BAD_ID]);
      const facts = ['topic', 'partition', 'offset', 'error'].map((name) =>
        headerText(letters[0], `dead-letter.${name}`),
      );
      const { partition, offset } = sent[BAD_ID];
      expect(facts).toEqual([topic, String(partition), String(offset), `Error: ${BAD_ORDER_MESSAGE}`]);
    },
  );
}
