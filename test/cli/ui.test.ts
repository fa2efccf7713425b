import { readdirSync } from 'node:fs';
import { getPriority } from 'node:os';
import { afterEach, beforeAll, describe, expect, test, vi } from 'vitest';
import { clusterForTest, portOf } from '../testing/kit-rig';
import { logIn, send } from '../ui/raw-requests';
import { buildBundles, millrace } from './command-line';

beforeAll(buildBundles);
afterEach(() => void vi.unstubAllEnvs());

type Running = ReturnType<typeof millrace>;

const START = ['start', '--override', 'listeners=PLAINTEXT://127.0.0.1:0'];
const UI = ['--ui', '--ui-port', '0'];
const LOGIN = [
  'security.protocol=SASL_PLAINTEXT',
  'sasl.mechanism=PLAIN',
  'sasl.jaas.config=org.apache.kafka.common.security.plain.PlainLoginModule required username="root" password="hunter2";',
].join('\n');

async function urlOf({ output }: Running) {
  const ready = /^The console is ready on (\S+)\n/m;
  await expect.poll(() => output).toMatchObject({ stdout: expect.stringMatching(ready) });
  return ready.exec(output.stdout)![1]!;
}

const logOf = ({ output }: Running) => (output.stderr.match(/^\{.+\n/gm) ?? []).map((line) => JSON.parse(line));
const consolePids = (broker: Running) =>
  logOf(broker).flatMap(({ message, pid }) => (message === 'Started the console' ? [pid as number] : []));

const listTopics = (url: string, headers = {}) =>
  send(url, '/api/calls/listTopics', {
    headers,
    body: { search: '', sortBy: 'name', isDescending: false, page: 1, includesInternal: false, isOnlyUnhealthy: false },
  });

describe('millrace ui', () => {
  test('logs in to a secured cluster, outlives it, and still stops cleanly', async () => {
    const cluster = await clusterForTest({
      securityProtocol: 'SASL_PLAINTEXT',
      users: { root: 'hunter2' },
      records: [{ topic: 'orders', value: 'a' }],
    });
    vi.stubEnv('MILLRACE_UI_PASSWORD', 'correct horse');
    const connection = ['--bootstrap-server', cluster.bootstrapServers.join(), '--command-config', 'client.properties'];
    const ui = millrace(['ui', '--port', '0', '--read-only', ...connection], { 'client.properties': LOGIN });
    const url = await urlOf(ui);
    const headers = await logIn(url, 'admin', 'correct horse');
    await expect.poll(async () => (await listTopics(url, headers)).text).toContain('"orders"');

    await cluster.close();
    expect((await send(url, '/api/session', { headers })).json).toEqual({
      needsLogin: false,
      user: 'admin',
      isReadOnly: true,
      clusterAddresses: cluster.bootstrapServers,
    });
    ui.child.kill('SIGINT');
    expect(await ui.ended).toMatchObject({ status: 0, stdout: `The console is ready on ${url}\n` });
    expect(ui.output.stderr).not.toMatch(/ERROR|hunter2|horse/);
  });
});

test('a taken port or a wrong flag is one line, before any broker starts', async () => {
  const [address] = (await clusterForTest()).bootstrapServers;
  const taken = `${portOf(address!)}`;
  const cases: [string[], string][] = [
    [
      ['ui', '--bootstrap-server', address!, '--port', taken],
      `${address}: the port is taken. Choose another with --port,`,
    ],
    [[...START, '--ui', '--ui-port', taken], 'the port is taken. Choose another with --ui-port,'],
    [['cluster', '--port', '0', ...UI, '--ui-public-url', 'https://kafka.example.com'], 'Give --ui-users-file'],
    [[...START, '--ui-read-only'], '--ui-read-only needs --ui.'],
  ];
  for (const [args, cause] of cases) {
    const { cwd, ended } = millrace(args);
    const { status, stdout, stderr } = await ended;
    expect([status, stdout, stderr, readdirSync(cwd)]).toEqual([1, '', expect.stringMatching(/^millrace: .+\n$/), []]);
    expect(stderr).toContain(cause);
  }
});

describe('--ui', () => {
  test('the console yields to its broker, comes back after a crash, and ends when the broker is killed', async () => {
    const broker = millrace([...START, ...UI]);
    const url = await urlOf(broker);
    await expect.poll(() => consolePids(broker)).toHaveLength(1);
    const [pid] = consolePids(broker);
    const priorities = new Set(readdirSync(`/proc/${pid}/task`).map((thread) => getPriority(Number(thread))));
    expect([...priorities]).toEqual([Math.min(19, getPriority(broker.child.pid) + 10)]);

    process.kill(pid!, 'SIGKILL');
    await expect.poll(() => consolePids(broker)).toHaveLength(2);
    await expect.poll(async () => (await listTopics(url)).status).toBe(200);

    broker.child.kill('SIGKILL');
    // The console shares the broker's stderr, which is only closed once both have ended.
    const { stdout } = await broker.ended;
    expect(stdout).toMatch(/^Millrace is ready on PLAINTEXT:\/\/127\.0\.0\.1:\d+\nThe console is ready on \S+\n$/);
    await expect.poll(() => send(url, '/').catch(String)).toContain('ECONNREFUSED');
  });

  test("a secured cluster's console takes client settings, and both stop cleanly", async () => {
    const jaas =
      'org.apache.kafka.common.security.plain.PlainLoginModule required username="root" password="hunter2" user_root="hunter2";';
    const overrides = [
      'sasl.enabled.mechanisms=PLAIN',
      'sasl.mechanism.inter.broker.protocol=PLAIN',
      `listener.name.sasl_plaintext.plain.sasl.jaas.config=${jaas}`,
    ].flatMap((setting) => ['--override', setting]);
    const flags = ['--brokers', '2', '--port', '0', '--security-protocol', 'SASL_PLAINTEXT', ...overrides];
    const cluster = millrace(
      ['cluster', ...flags, ...UI, '--ui-read-only', '--ui-command-config', 'client.properties'],
      {
        'client.properties': LOGIN,
      },
    );
    const url = await urlOf(cluster);
    expect((await send(url, '/api/session')).json).toMatchObject({
      isReadOnly: true,
      clusterAddresses: /ready on (\S+)/.exec(cluster.output.stdout)![1]!.split(','),
    });
    await expect.poll(async () => (await listTopics(url)).status).toBe(200);
    cluster.child.kill('SIGTERM');
    expect((await cluster.ended).status).toBe(0);
    expect(logOf(cluster).filter(({ level }) => level === 'ERROR')).toEqual([]);
  });

  test('a wrong client setting stops the command, and its last line says why', async () => {
    const broker = millrace([...START, ...UI, '--ui-command-config', 'client.properties'], {
      'client.properties': 'request.timeout.ms=soon',
    });
    const { status, stderr } = await broker.ended;
    expect([status, stderr]).toEqual([
      1,
      expect.stringMatching(/\nmillrace: .*client\.properties:1.*request\.timeout\.ms.*\n$/),
    ]);
  });

  test('--no-ui undoes it', async () => {
    const [address] = (await clusterForTest()).bootstrapServers;
    const broker = millrace([...START, '--ui', '--ui-port', `${portOf(address!)}`, '--no-ui']);
    await broker.readyPort();
    broker.child.kill('SIGTERM');
    expect((await broker.ended).status).toBe(0);
  });
});
