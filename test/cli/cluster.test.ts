import { once } from 'node:events';
import { readdirSync, rmSync } from 'node:fs';
import { createServer, type AddressInfo } from 'node:net';
import { join } from 'node:path';
import { beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import { Client } from '../../src/entry/client';
import { metadataApi } from '../../src/protocol/apis/metadata';
import { ErrorCode } from '../../src/protocol/error-codes';
import { makeBatch, valuesIn } from '../support/batches';
import { connectRecordClient } from '../support/record-client';
import { temporaryFolder } from '../support/temporary-folder';
import { startTestBroker } from '../support/test-broker';
import { buildBundles, millrace } from './command-line';

beforeAll(buildBundles);

const REPLICATED = ['--override', 'default.replication.factor=3', '--override', 'min.insync.replicas=2'];

async function runCluster(...args: string[]) {
  const command = millrace(['cluster', '--port', '0', ...args]);
  await command.readyPort();
  const ports = [...command.output.stdout.matchAll(/:(\d+)/g)].map(([, port]) => Number(port));
  const clients = await Promise.all(ports.map(connectRecordClient));
  const metadata = (topics: { name: string }[] | null = null) => clients[0]!.wire.send(metadataApi, 12, { topics });
  return {
    ...command,
    ports,
    metadata,
    /** Of partition 0 of `orders`, which asking creates. */
    async leader() {
      const { topics } = await metadata([{ name: 'orders' }]);
      return clients[topics[0]!.partitions[0]!.leaderId - 1]!;
    },
    stop(signal: NodeJS.Signals = 'SIGTERM') {
      command.child.kill(signal);
      return command.ended;
    },
  };
}

async function expectRefusal(args: string[], cause: string) {
  const port = args.includes('--port') ? [] : ['--port', '0'];
  const { status, stdout, stderr } = await millrace(['cluster', ...port, '--log-level', 'warn', ...args]).ended;
  expect({ status, stdout, stderr }).toEqual({
    status: 1,
    stdout: '',
    stderr: expect.stringMatching(/^millrace: .+\n$/),
  });
  expect(stderr).toContain(cause);
}

test('three brokers print one ready line, keep their data under the working directory, and stop cleanly', async () => {
  const cluster = await runCluster();
  expect((await cluster.metadata()).brokers.map(({ port }) => port).sort()).toEqual(cluster.ports.toSorted());
  const { status, stdout, stderr } = await cluster.stop();
  expect([status, stdout]).toEqual([
    0,
    `Millrace is ready on ${cluster.ports.map((port) => `127.0.0.1:${port}`).join()}\n`,
  ]);
  expect(stderr).not.toMatch(/WARN|ERROR/);
  const names = readdirSync(join(cluster.cwd, 'millrace-cluster')).filter((name) => !name.startsWith('.'));
  expect(names).toEqual(['broker-1', 'broker-2', 'broker-3', 'cluster-metadata']);
});

test('with --security-protocol, clients and brokers log in', async () => {
  const login =
    'org.apache.kafka.common.security.plain.PlainLoginModule required username="a" password="b" user_a="b";';
  const settings = ['sasl.enabled.mechanisms=PLAIN', `listener.name.sasl_plaintext.plain.sasl.jaas.config=${login}`];
  const flags = ['--security-protocol', 'SASL_PLAINTEXT', ...settings.flatMap((each) => ['--override', each])];
  const port = await millrace(['cluster', '--port', '0', ...REPLICATED, ...flags]).readyPort();
  const sasl = { mechanism: 'PLAIN', username: 'a', password: 'b' } as const;
  const client = new Client({ bootstrapServers: `127.0.0.1:${port}`, sasl });
  onTestFinished(() => client.close());

  expect(await client.producer().send({ topic: 'orders', value: 'a' })).toMatchObject({ offset: 0 });
});

test.each(['SIGTERM', 'SIGKILL'] as const)(
  'after %s the cluster comes back with its id and its records',
  async (signal) => {
    const args = ['--data-dir', temporaryFolder(), ...REPLICATED];
    const first = await runCluster(...args);
    await expect
      .poll(async () => (await first.leader()).produce(makeBatch(['kept'])))
      .toMatchObject({ errorCode: ErrorCode.NONE });
    const { clusterId } = await first.metadata();
    await first.stop(signal);

    const second = await runCluster(...args);
    expect((await second.metadata()).clusterId).toBe(clusterId);
    await expect.poll(async () => (await second.metadata()).topics[0]!.partitions[0]!.isrNodes).toHaveLength(3);
    await expect.poll(async () => valuesIn((await (await second.leader()).fetch()).records)).toEqual(['kept']);
  },
);

test('brokers may be added, and left out only while they hold no partition', async () => {
  const folder = ['--data-dir', temporaryFolder()];
  const brokerCountWith = async (...args: string[]) => {
    const cluster = await runCluster(...folder, ...args, '--override', 'default.replication.factor=2');
    await cluster.metadata([{ name: 'orders' }]);
    await cluster.stop();
    return cluster.ports.length;
  };
  expect(await brokerCountWith('--brokers', '2')).toBe(2);
  expect(await brokerCountWith()).toBe(2);
  await expectRefusal(
    [...folder, '--brokers', '1'],
    'Broker 2 holds orders-0, so this cluster needs 2 brokers, not 1.',
  );
  expect(await brokerCountWith('--brokers', '4')).toBe(4);
  expect(await brokerCountWith('--brokers', '2')).toBe(2);
});

describe('a start that fails says why in one line', () => {
  test("for a later broker's port that is in use, and the folder is still good", async () => {
    const server = createServer().listen(0, '127.0.0.1');
    onTestFinished(() => void server.close());
    await once(server, 'listening');
    const { port } = server.address() as AddressInfo;
    const folder = ['--data-dir', temporaryFolder()];
    // Something else may have the first port, and then the message may name that one.
    const { status, stderr } = await millrace(['cluster', ...folder, '--brokers', '2', '--port', String(port - 1)])
      .ended;
    expect([status, stderr]).toEqual([
      1,
      expect.stringMatching(new RegExp(`millrace: .*(${port}|${port - 1}).*--port.*\n$`)),
    ]);
    expect((await runCluster(...folder)).ports).toHaveLength(2);
  });

  test('for a folder that another cluster is using', async () => {
    const folder = ['--data-dir', temporaryFolder()];
    await runCluster(...folder, '--brokers', '1');
    await expectRefusal(folder, 'is locked by another cluster');
  });

  test("for a single broker's folder", async () => {
    const broker = await startTestBroker();
    await broker.stop();
    await expectRefusal(['--data-dir', broker.folder], "is a single broker's data folder");
  });

  test('for data whose metadata is gone, rather than start empty', async () => {
    const folder = temporaryFolder();
    await (await runCluster('--data-dir', folder)).stop();
    rmSync(join(folder, 'cluster-metadata'), { recursive: true });
    await expectRefusal(['--data-dir', folder], 'cluster-metadata/journal is missing');
    expect(readdirSync(folder)).not.toContain('cluster-metadata');
  });

  test.each([
    [['--brokers', '17'], 'a whole number from 1 to 16'],
    [['--brokers', 'three'], 'a whole number from 1 to 16'],
    [['--port', '65534'], '--port 65534 leaves no room for 3 brokers'],
    [['--data-dir', 'a,b'], "can't hold a comma"],
    [['--data-dir', ''], '--data-dir is empty'],
    [['--override', 'listeners=PLAINTEXT://:1'], 'the cluster chooses listeners. To set it, use millrace start'],
    [['--override', 'num.partitions=0'], '--override: num.partitions must be at least 1'],
  ])('for %j', (args, cause) => expectRefusal(args, cause));
});
