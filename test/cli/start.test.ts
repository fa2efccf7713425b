import { once } from 'node:events';
import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterEach, beforeAll, describe, expect, onTestFinished, test, vi } from 'vitest';
import { version } from '../../package.json';
import { metadataApi } from '../../src/protocol/apis/metadata';
import { startTestBroker } from '../support/test-broker';
import { WireClient } from '../support/wire-client';
import { build, buildBundles, millrace, node } from './command-line';

beforeAll(buildBundles);
afterEach(() => void vi.unstubAllEnvs());

const FREE_PORT = ['--override', 'listeners=PLAINTEXT://127.0.0.1:0'];
const PATIENCE = { timeout: 30_000 };

const entriesIn = (log: string) => (log.match(/.+\n/g) ?? []).map((line) => JSON.parse(line));

/** Node 20 traces the factor that it would have chosen, and then the one in force. Node 26 traces only that. */
function growthFactorIn(trace: string) {
  const match = /\[HeapController\] factor ([\d.]+) based[^]*?new limit: \d+ KB(?: \(([\d.]+)\))?\n/.exec(trace);
  return match?.[2] ?? match?.[1];
}

async function brokerIdsAt(port: number) {
  const client = await WireClient.connect(port);
  onTestFinished(() => client.close());
  return (await client.send(metadataApi, 12, { topics: [] })).brokers.map(({ nodeId }) => nodeId);
}

describe('a running broker', () => {
  test.each(['SIGTERM', 'SIGINT'] as const)(
    'prints one ready line, and %s stops it with a client connected',
    async (signal) => {
      const broker = millrace(['start', ...FREE_PORT]);
      const port = await broker.readyPort();
      expect(await brokerIdsAt(port)).toEqual([1]);
      broker.child.kill(signal);
      const { status, stdout, stderr } = await broker.ended;
      expect([status, stdout]).toEqual([0, `Millrace is ready on PLAINTEXT://127.0.0.1:${port}\n`]);
      expect(stderr).not.toMatch(/WARN|ERROR/);
      expect(existsSync(join(broker.cwd, 'millrace-data'))).toBe(true);
    },
  );

  test.each([
    ['1.5', []],
    ['3.0', ['--heap-growing-percent=200']],
  ])('lets its heap grow to %s times what is in use, with the flags %j', async (factor, flags) => {
    const collect = `process.on('SIGUSR2', () => {
      require('node:v8').setFlagsFromString('--trace-gc-verbose');
      gc();
    });`;
    const command = [join(build, 'cli.js'), 'start', ...FREE_PORT];
    const broker = node([...flags, '--expose-gc', '--require', './collect.cjs', ...command], {
      'collect.cjs': collect,
    });
    await broker.readyPort();
    broker.child.kill('SIGUSR2');
    await expect.poll(() => growthFactorIn(broker.output.stdout), PATIENCE).toBe(factor);
  });

  test('has V8 make all objects in the young generation', async () => {
    // The tag is a hash of the flags, so it stays the same only when a flag is given the value that it has.
    const probe = `process.on('SIGUSR2', () => {
      const v8 = require('node:v8');
      const tag = v8.cachedDataVersionTag();
      const holds = (flag) => (v8.setFlagsFromString(flag), v8.cachedDataVersionTag() === tag);
      console.log(['off', holds('--no-allocation-site-pretenuring'), 'on', holds('--allocation-site-pretenuring')].join(' '));
    });`;
    const command = [join(build, 'cli.js'), 'start', ...FREE_PORT];
    const broker = node(['--require', './probe.cjs', ...command], { 'probe.cjs': probe });
    await broker.readyPort();
    broker.child.kill('SIGUSR2');
    await expect.poll(() => broker.output.stdout, PATIENCE).toContain('off true on false');
  });

  test('a second signal ends a stop that is stuck, but not the echo of the first', async () => {
    const stuck = "require('node:net').Server.prototype.close = function () { return this; };";
    const broker = node(['--require', './stuck.cjs', join(build, 'cli.js'), 'start', ...FREE_PORT], {
      'stuck.cjs': stuck,
    });
    await broker.readyPort();
    await expect.poll(() => broker.child.kill('SIGTERM'), PATIENCE).toBe(false);
    const { status, stderr } = await broker.ended;
    const loggedAt = (message: string) =>
      Date.parse(entriesIn(stderr).find((entry) => entry.message.startsWith(message)).time);
    expect(status).toBe(143);
    expect(loggedAt('Ending at once') - loggedAt('Stopping')).toBeGreaterThan(400);
  });

  test('an echo of the signal that arrives as the process ends does not kill it', async () => {
    const broker = millrace(['start', ...FREE_PORT]);
    await broker.readyPort();
    const echoes = setInterval(() => broker.child.kill('SIGINT'), 1);
    await broker.ended.finally(() => clearInterval(echoes));
    expect(broker.child.signalCode).toBeNull();
  });

  test("runs Kafka's single-node file as Windows saves it, under the overrides", async () => {
    const stock = readFileSync(new URL('../broker/single-node.properties', import.meta.url), 'utf8');
    const overrides = [
      'node.id=4',
      'log.dirs=data',
      'listeners=PLAINTEXT://127.0.0.1:0,CONTROLLER://127.0.0.1:9093',
      'advertised.listeners=',
    ].flatMap((setting) => ['--override', setting]);
    const broker = millrace(['start', 'server.properties', ...overrides], {
      'server.properties': `\ufeffnum.partitons = 2\n${stock}`.replaceAll('\n', '\r\n'),
    });
    expect(await brokerIdsAt(await broker.readyPort())).toEqual([4]);
    expect(broker.output.stdout).not.toContain('CONTROLLER');
    await expect.poll(() => broker.output.stderr.match(/Ignoring the KRaft settings/g)).toHaveLength(1);
    expect(entriesIn(broker.output.stderr)).toContainEqual({
      time: expect.stringMatching(/^\d{4}-.*Z$/),
      level: 'WARN',
      message: 'Ignoring an unknown setting',
      at: 'server.properties:1',
      setting: 'num.partitons',
      didYouMean: 'num.partitions',
    });
  });

  test('takes KAFKA_* variables over the file, and overrides over both', async () => {
    vi.stubEnv('KAFKA_NODE_ID', '7');
    vi.stubEnv('KAFKA_LISTENERS', 'not a listener');
    vi.stubEnv('KAFKA_PORT', 'tcp://127.0.0.1:9092');
    vi.stubEnv('MILLRACE_LOG_FORMAT', 'text');
    const broker = millrace(['start', 'server.properties', ...FREE_PORT], { 'server.properties': 'node.id=3' });
    expect(await brokerIdsAt(await broker.readyPort())).toEqual([7]);
    await expect
      .poll(() => broker.output.stderr)
      .toContain('Z INFO  Taking settings from the environment variables=KAFKA_LISTENERS,KAFKA_NODE_ID\n');
    expect((await startTestBroker()).id).toBe(1);
  });

  test('logs text on a terminal', async () => {
    const broker = node(['--require', './terminal.cjs', join(build, 'cli.js'), 'start', ...FREE_PORT], {
      'terminal.cjs': "require('node:tty').isatty = (descriptor) => descriptor === 2;",
    });
    await expect.poll(() => broker.output.stderr).toMatch(/^\S+Z INFO {2}Listening listener=PLAINTEXT/m);
  });

  test('outlives the reader of its log', async () => {
    const broker = millrace(['start', ...FREE_PORT]);
    await broker.readyPort();
    broker.child.stderr.destroy();
    await once(broker.child.stderr, 'close');
    broker.child.kill('SIGTERM');
    expect(await broker.ended).toMatchObject({ status: 0 });
  });

  test('logs nothing below the level asked for', async () => {
    const broker = millrace(['start', ...FREE_PORT, '--log-level', 'error', '--override', 'no.such=1']);
    await broker.readyPort();
    broker.child.kill('SIGTERM');
    expect(await broker.ended).toMatchObject({ status: 0, stderr: '' });
  });
});

describe('a start that fails says why in one line', () => {
  async function expectOneLine(args: string[], cause: string, files?: Record<string, string>) {
    const { status, stdout, stderr } = await millrace(['start', ...FREE_PORT, ...args], files).ended;
    expect({ status, stdout, stderr }).toEqual({
      status: 1,
      stdout: '',
      stderr: expect.stringMatching(/^millrace: .+\n$/),
    });
    expect(stderr).toContain(cause);
    expect(stderr).not.toContain('hunter2');
  }

  test('for a port in use', async () => {
    const { port } = await startTestBroker();
    await expectOneLine(['--override', `listeners=PLAINTEXT://127.0.0.1:${port}`], String(port));
  });

  test.each(['tuned', 'portable'])('for a data folder that a broker on the %s path has locked', async (dataPath) => {
    const { folder } = await startTestBroker({ 'millrace.data.path': dataPath });
    await expectOneLine(['--override', `log.dirs=${folder}`], folder);
  });

  test('for a data folder that is a file', () =>
    expectOneLine(['--override', 'log.dirs=taken'], 'taken', { taken: '' }));

  test('for a bad value', () =>
    expectOneLine(['server.properties'], 'server.properties:2: log.retention.hours must be a whole number', {
      'server.properties': 'no.such=1\nlog.retention.hours=7d\n',
    }));

  test('for a bad variable', () => {
    vi.stubEnv('KAFKA_LOG_RETENTION_HOURS', '7d');
    vi.stubEnv('KAFKA_MILLRACE_ZOOKEEPER_PASSWORD', 'hunter2');
    return expectOneLine(['--log-level', 'warn'], 'KAFKA_LOG_RETENTION_HOURS: log.retention.hours must be a whole');
  });

  test.each([
    [['missing.properties'], 'there is no such file'],
    [['.'], 'it is a folder'],
    [
      ['--override', 'delegation.token.secret.key=hunter2'],
      '--override: delegation.token.secret.key is for delegation',
    ],
    [['--override', 'hunter2'], '--override number 2 must be key=value'],
    [['--ssl.key.password=hunter2'], 'unknown option'],
    [['--overide'], 'Did you mean --override?'],
  ])('for %j', (args, cause) => expectOneLine(args, cause));
});

test('--version and --help answer without starting anything', async () => {
  const [versionRun, helpRun] = await Promise.all([millrace(['--version']).ended, millrace(['start', '--help']).ended]);
  expect(versionRun).toEqual({ status: 0, stdout: `${version}\n`, stderr: '' });
  expect((await millrace(['--help']).ended).stdout).toMatch(/start[^]*repair-log/);
  expect(helpRun).toMatchObject({ status: 0, stdout: expect.stringContaining('Examples:') });
});

test.each([1, 3])(
  'a process that has closed its cluster of %i ends by itself, having printed nothing',
  async (brokers) => {
    const script = `
    const { startCluster } = require(${JSON.stringify(join(build, 'testing.js'))});
    startCluster({ brokers: ${brokers} }).then((cluster) => {
      const [host, port] = cluster.bootstrapServers[0].split(':');
      require('node:net').connect(port, host, cluster.close).on('error', () => {}).resume();
    });`;
    expect(await node(['--eval', script]).ended).toEqual({ status: 0, stdout: '', stderr: '' });
  },
);
