import { execFileSync } from 'node:child_process';
import { createRequire } from 'node:module';
import { join } from 'node:path';
import { build as esbuild } from 'esbuild';
import { beforeAll, describe, expect, onTestFinished, test, vi } from 'vitest';
import { PROJECT_ROOT } from '../../scripts/bundle';
import { serdes } from '../../src/entry/client';
import type { ClusterOptions, startCluster as start } from '../../src/testing/start-cluster';
import { build, buildBundles, node } from '../cli/command-line';
import { recordingLogger } from '../support/recording-logger';
import { clientOf, clusterForTest, failure, portOf, recordsFor, REPLICATED, valuesOf } from './kit-rig';

// The worker's program exists only in a build.

let startCluster: typeof start;
beforeAll(async () => {
  const removeBundles = await buildBundles();
  ({ startCluster } = createRequire(import.meta.url)(join(build, 'testing.js')));
  return removeBundles;
});

describe('in a worker', () => {
  const inWorker = (options: ClusterOptions) => clusterForTest({ ...options, worker: true }, startCluster);

  test('it has TLS, users and ACLs', async () => {
    const cluster = await inWorker({ securityProtocol: 'SASL_SSL', users: ['alice'], acls: [], topics: ['orders'] });
    const producer = clientOf(cluster, cluster.clientOptions('alice', 'SCRAM-SHA-512')).producer();
    await expect(producer.send({ topic: 'orders', value: 'a' })).rejects.toThrow('TOPIC_AUTHORIZATION_FAILED');

    await cluster.setAcls([{ user: 'alice', topic: 'orders', allow: 'write' }]);
    await producer.send({ topic: 'orders', value: 'b' });

    expect(await valuesOf(cluster, 'orders')).toEqual(['b']);
  });

  test('it starts, is observed, breaks, times out and closes while every timer is fake', async () => {
    vi.useFakeTimers();
    onTestFinished(() => void vi.useRealTimers());
    const logger = recordingLogger();
    const topics = [{ topic: 'profiles', configs: { 'cleanup.policy': 'compact' } }];
    const records = ['1', '2'].map((value) => ({
      topic: 'profiles',
      key: 'a',
      value,
      headers: { trace: Buffer.from('t') },
    }));
    const cluster = await inWorker({ brokers: 3, settings: REPLICATED, topics, records, logger });
    const partition = { topic: 'profiles', partition: 0 };

    const leader = await cluster.leaderOf(partition);
    await cluster.crashBroker(leader);
    await cluster.restartBroker(leader);
    await cluster.isolateBroker(leader);
    await cluster.reconnectBroker(leader);
    expect(await cluster.moveLeader({ ...partition, to: leader })).toBe(leader);
    await cluster.compact('profiles');
    expect(await cluster.waitForRecords('profiles', { value: serdes.json() })).toMatchObject([
      { offset: 1, key: 'a', value: 2, headers: { trace: 't' } },
    ]);
    await cluster.send(recordsFor('orders', 'old'));
    await cluster.advanceClock(8 * 24 * 3_600_000);
    expect(await valuesOf(cluster, 'orders')).toEqual([]);
    await expect(cluster.waitForRecords('orders', { timeoutMs: 10 })).rejects.toMatchObject(
      failure('TIMED_OUT', 'Saw none.'),
    );
    await expect(cluster.waitForZeroLag('g', { timeoutMs: 10 })).rejects.toMatchObject(
      failure('TIMED_OUT', 'no such group'),
    );

    const ending = new AbortController();
    const codes = [ending.signal, undefined].map((signal) =>
      cluster.waitForStableGroup('g', { timeoutMs: Infinity, signal }).catch(({ code }) => code),
    );
    ending.abort();
    expect(await codes[0]).toBe('ABORTED');
    await Promise.all([cluster.close(), cluster.close()]);
    expect(await codes[1]).toBe('CLOSED');
    await expect(cluster.read('orders')).rejects.toMatchObject({ code: 'CLOSED' });
    expect(logger.entries).toContainEqual(expect.objectContaining({ level: 'info', message: 'Compacted a log' }));
    expect(vi.getTimerCount()).toBe(0);
  });

  test("it serves while the test's thread is blocked, and its faults hit", async () => {
    const cluster = await inWorker({ topics: ['orders'] });
    const apiVersions = 'Buffer.from("0000000a0012000000000007ffff", "hex")';
    const script = `const socket = require('node:net').connect(${portOf(cluster.bootstrapServers[0]!)}, '127.0.0.1');
      socket.once('data', (reply) => { console.log(reply.readInt32BE(4)); socket.destroy(); }).write(${apiVersions});`;
    expect(execFileSync(process.execPath, ['--eval', script], { encoding: 'utf8', timeout: 30_000, env: {} })).toBe(
      '7\n',
    );

    const fault = await cluster.failRequests('Produce', 'INVALID_RECORD');
    const sending = clientOf(cluster).producer().send({ topic: 'orders', value: '' });
    await Promise.all([fault.waitForHits(), expect(sending).rejects.toMatchObject({ code: 'INVALID_RECORD' })]);
    expect(await fault.remove()).toBe(1);
  });

  test("a start that fails keeps its error's code", async () => {
    await expect(inWorker({ settings: { 'num.partitions': 0 } })).rejects.toMatchObject(
      failure('INVALID_SETTING', 'num.partitions must be at least 1'),
    );
  });
});

test('closed clusters leave no socket, timer, thread or file open, and keep no records, however they were broken', async () => {
  const outfile = join(build, 'leak-program.mjs');
  const entryPoints = [join(PROJECT_ROOT, 'test/testing/leak-program.ts')];
  await esbuild({ entryPoints, outfile, bundle: true, platform: 'node', format: 'esm' });
  const { status, stdout, stderr } = await node(['--expose-gc', outfile, join(build, 'testing.js')]).ended;
  expect([status, stderr]).toEqual([0, '']);
  expect(JSON.parse(stdout)).toEqual({ handles: [], keepsRecords: false, clusters: 3 });
});
