import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdirSync, mkdtempSync, readdirSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { beforeAll, describe, expect, onTestFinished, test, vi } from 'vitest';
import { bundle, PROJECT_ROOT } from '../../scripts/bundle';
import { fetchApi } from '../../src/protocol/apis/fetch';
import { produceApi } from '../../src/protocol/apis/produce';
import { ErrorCode } from '../../src/protocol/error-codes';
import { ALL_CODECS, makeBatch, valuesIn } from '../support/batches';
import { connectRecordClient, produceRequest, wantedPartitions } from '../support/record-client';
import { temporaryFolder } from '../support/temporary-folder';

const LIMIT = 200;
let build: string;

beforeAll(async () => {
  mkdirSync(join(PROJECT_ROOT, '.cache'), { recursive: true });
  build = mkdtempSync(join(PROJECT_ROOT, '.cache', 'build-'));
  await bundle(build);
  return () => rmSync(build, { recursive: true, force: true });
});

async function startLimitedBroker() {
  const folder = temporaryFolder();
  const settings = ['--override', 'listeners=PLAINTEXT://127.0.0.1:0', '--override', `log.dirs=${folder}`];
  const command = [process.execPath, join(build, 'cli.js'), 'start', ...settings];
  const child = spawn('sh', ['-c', `ulimit -n ${LIMIT} && exec "$@"`, 'sh', ...command]);
  const ended = once(child, 'close');
  onTestFinished(async () => {
    child.kill('SIGKILL');
    await ended;
  });
  let log = '';
  child.stderr.on('data', (text) => (log += text));
  const port = Number(/:(\d+)\n/.exec(String(await once(child.stdout, 'data')))![1]);
  const connect = () => connectRecordClient(port);
  return { folder, connect, client: await connect(), log: () => log };
}

// Only Linux tells a process its limit cheaply.
describe.runIf(process.platform === 'linux')('with few descriptors', () => {
  test('a flood of connections is turned away, and leaves enough to load every codec', async () => {
    const { client, connect, log } = await startLimitedBroker();
    await client.createTopic();
    const flood = [];
    for (let count = 0; count < LIMIT; count++) flood.push(await connect());
    await flood.at(-1)!.wire.closed;
    for (const codec of ALL_CODECS) {
      expect((await client.produce(makeBatch(['a'], { codec }))).errorCode).toBe(ErrorCode.NONE);
    }
    expect(log().match(/Refusing new connections/g)).toHaveLength(1);
    await Promise.all(flood.map(({ wire }) => wire.close()));
    await vi.waitFor(async () => expect((await (await connect()).listOffset(-1)).offset).toBe(5), 30_000);
  });

  test('a topic with more partitions than that can be written, synced, read and deleted', async () => {
    const { client, folder, log } = await startLimitedBroker();
    await client.createTopic('orders', 2 * LIMIT, { 'flush.messages': 1 });
    const batches = Array.from({ length: 2 * LIMIT }, () => makeBatch(['a']));
    const { responses } = await client.wire.send(produceApi, 12, produceRequest(batches));
    expect(responses[0]!.partitionResponses.filter(({ errorCode }) => errorCode !== ErrorCode.NONE)).toEqual([]);
    const topics = wantedPartitions(batches.map((_, partition) => ({ partition })));
    const [fetched] = (await client.wire.send(fetchApi, 12, { topics })).responses;
    expect(fetched!.partitions.map(({ records }) => valuesIn(records))).toEqual(batches.map(() => ['a']));
    await client.deleteTopic();
    await vi.waitFor(() => expect(readdirSync(folder).filter((name) => name.startsWith('orders'))).toEqual([]), 30_000);
    expect(log()).not.toMatch(/WARN|ERROR/);
  });
});
