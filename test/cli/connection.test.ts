import { once } from 'node:events';
import { createServer, type AddressInfo, type Socket } from 'node:net';
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import { startBroker } from '../../src/entry/broker';
import { startCluster, type TestCluster } from '../../src/testing/start-cluster';
import { temporaryFolder } from '../support/temporary-folder';
import { expectRefusal, fileWith, runTool, startTool } from './run-tool';

let cluster: TestCluster;
let address: string;
beforeAll(async () => {
  cluster = await startCluster();
  address = cluster.bootstrapServers.join();
  await runTool(['topics', '--bootstrap-server', address, '--create', '--topic', 'orders']);
});
afterAll(() => cluster?.close());

const LISTED = { exitCode: 0, stdout: 'orders\n', stderr: '' };
const settingsFile = (text: string) => ['--command-config', fileWith(text, 'client.properties')];
const impatient = () => settingsFile('socket.connection.setup.timeout.ms=300');

/** The address of a server that is no broker. */
async function serverThat(serve: (socket: Socket) => void) {
  const sockets = new Set<Socket>();
  const server = createServer((socket) => serve(sockets.add(socket.on('error', () => undefined)) && socket));
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => {
    for (const socket of sockets) socket.destroy();
    server.close();
  });
  return `127.0.0.1:${(server.address() as AddressInfo).port}`;
}

const hangsUp = (socket: Socket) => void socket.destroy();

test('the flag wins over the settings file, and that over the environment', async () => {
  const wrong = await serverThat(hangsUp);
  const list = (args: string[], variable: string) =>
    runTool(['topics', '--list', ...args], { env: { MILLRACE_BOOTSTRAP_SERVER: variable } });
  expect(await list([], address)).toEqual(LISTED);
  expect(await list(settingsFile(`bootstrap.servers=${address}`), wrong)).toEqual(LISTED);
  expect(await list([...settingsFile(`bootstrap.servers=${wrong}`), '--bootstrap-server', address], wrong)).toEqual(
    LISTED,
  );
  expect(await list([], `${wrong},${address}`)).toEqual(LISTED);
  expectRefusal(await list([], 'no-port'), 'MILLRACE_BOOTSTRAP_SERVER: ');
});

test("flags may have one dash or an equals sign, as in Kafka's tools", async () => {
  expect(await runTool(['topics', '-list', `-bootstrap-server=${address}`, '-topic', 'orders'])).toEqual(LISTED);
  const { stdout } = await runTool([
    'topics',
    '--bootstrap-server',
    address,
    '--create',
    '--topic',
    '-force',
    '--json',
  ]);
  expect(JSON.parse(stdout)).toMatchObject([{ topic: '-force' }]);
  await runTool(['topics', '--bootstrap-server', address, '--delete', '--topic=-force']);
});

test('a command that is not the first argument is refused', async () => {
  expectRefusal(await runTool(['--', 'topics']), 'topics must be the first argument.');
});

describe('the error names the address of a server that', () => {
  test.each([
    ['hangs up', hangsUp],
    ['says nothing', () => undefined],
    ['speaks HTTP', (socket: Socket) => void socket.end('HTTP/1.1 400 Bad Request\r\n\r\n')],
  ])('%s', async (_, serve) => {
    const wrong = await serverThat(serve);
    const output = await runTool(['topics', '--list', '--bootstrap-server', wrong, ...impatient()]);
    expectRefusal(output, `No broker answered at ${wrong} within 300 ms`);
  });
});

test("a broker that advertises an address where it can't be reached is named as the cause", async () => {
  const wrong = await serverThat(hangsUp);
  await using broker = await startBroker({
    settings: {
      listeners: 'PLAINTEXT://127.0.0.1:0',
      'advertised.listeners': `PLAINTEXT://${wrong}`,
      'log.dirs': temporaryFolder(),
    },
  });
  const patient = settingsFile('socket.connection.setup.timeout.ms=1500');
  const output = await runTool(['topics', '--list', '--bootstrap-server', broker.bootstrapServers.join(), ...patient]);
  expectRefusal(output, `The brokers advertise ${wrong}, where none answered`);
});

test('with no ZooKeeper there, the error gives the same command with --bootstrap-server', async () => {
  const wrong = await serverThat(hangsUp);
  const [direct, wrapped] = await Promise.all([
    runTool(['topics', '--zookeeper', `${wrong}/kafka`, '--describe', '--topic', "it's.*"]),
    runTool(['configs', '--alter', `--zookeeper=${wrong}`, '--broker', '1', '--add-config', 'ssl.key.password=hush'], {
      env: { MILLRACE_INVOKED_AS: 'bin/kafka-configs.sh' },
    }),
  ]);
  expectRefusal(direct, `No ZooKeeper answered at ${wrong}. `);
  expectRefusal(direct, `: millrace topics --bootstrap-server 127.0.0.1:9092 --describe --topic 'it'\\''s.*'\n`);
  expectRefusal(
    wrapped,
    ': bin/kafka-configs.sh --alter --bootstrap-server 127.0.0.1:9092 --broker 1 --add-config …\n',
  );
});

test('a wrong setting in the file is refused with its line, and a foreign one only warned of', async () => {
  const list = (text: string) => runTool(['topics', '--list', '--bootstrap-server', address, ...settingsFile(text)]);
  expectRefusal(await list('\nrequest.timeout.ms=soon'), 'client.properties:2: request.timeout.ms');
  expect(await list('schema.registry.url=none')).toEqual({
    ...LISTED,
    stderr: expect.stringMatching(/^millrace: warning: .*schema\.registry\.url.*\n$/),
  });
});

test('a reader that has gone is no failure, and a full disk is one', async () => {
  const listInto = (code: string) => {
    const tool = startTool(['topics', '--list', '--bootstrap-server', address]);
    tool.breakOutput(code);
    return tool.ended;
  };
  expect(await listInto('EPIPE')).toEqual({ exitCode: 0, stdout: '', stderr: '' });
  expectRefusal(await listInto('ENOSPC'), "Can't write the output: ENOSPC");
});
