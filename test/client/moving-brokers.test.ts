import { once } from 'node:events';
import { createServer, type AddressInfo } from 'node:net';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { topicViewOf } from '../../src/client/cluster/topic-view';
import { Client, serdes, type ClientOptions } from '../../src/entry/client';
import { OutgoingNetwork } from '../../src/platform/network/outgoing-network';
import { loadSystemCalls } from '../../src/platform/system-calls';
import { recordingLogger } from '../support/recording-logger';
import { startTestBroker } from '../support/test-broker';
import { startBroker } from '../../src/entry/broker';
import { temporaryFolder } from '../support/temporary-folder';

function newClient(options: ClientOptions) {
  const client = new Client({ logger: recordingLogger(), retryBackoffMs: 10, reconnectBackoffMs: 10, ...options });
  onTestFinished(() => client.close({ timeoutMs: 500 }));
  return client;
}

async function serve(onSocket: Parameters<typeof createServer>[1]) {
  const server = createServer({}, onSocket).listen(0, '127.0.0.1');
  await once(server, 'listening');
  onTestFinished(() => void server.close());
  return { server, port: (server.address() as AddressInfo).port };
}

/** A producer and a group's consumer that live through whatever the test does. */
function livePair(client: Client) {
  const values: (string | null)[] = [];
  const producer = client.producer();
  const consumer = client.consumer({
    groupId: 'g',
    topics: ['a'],
    autoOffsetReset: 'earliest',
    value: serdes.string,
    heartbeatIntervalMs: 100,
  });
  void consumer.run(({ value }) => values.push(value));
  return async (value: string) => {
    await producer.send({ topic: 'a', value });
    await expect.poll(() => values).toContain(value);
  };
}

test('a producer and a consumer go on after their broker restarts', async () => {
  const broker = await startTestBroker();
  const pass = livePair(newClient({ bootstrapServers: broker.bootstrapServers }));
  await pass('before');

  await broker.restart();

  await pass('after');
});

test('they find a broker at its new address through the bootstrap list', async () => {
  const broker = await startTestBroker();
  const spare = await serve((socket) => socket.destroy());
  const pass = livePair(newClient({ bootstrapServers: [...broker.bootstrapServers, `localhost:${spare.port}`] }));
  await pass('before');

  await new Promise((resolve) => spare.server.close(resolve));
  await broker.restart({ listeners: `PLAINTEXT://127.0.0.1:${spare.port}` });

  await pass('after');
});

test('they go on with an empty cluster that has taken the place of the old one', async () => {
  const broker = await startTestBroker();
  const pass = livePair(newClient({ bootstrapServers: broker.bootstrapServers }));
  for (const value of ['one', 'two', 'three']) await pass(value);

  await broker.stop();
  const settings = { listeners: `PLAINTEXT://${broker.bootstrapServers[0]}`, 'log.dir': temporaryFolder() };
  const successor = await startBroker({ settings, logger: recordingLogger() });
  onTestFinished(() => successor.close());

  await pass('after');
});

test("a producer gives up its id in a new cluster, where that id is another's", async () => {
  const broker = await startTestBroker();
  const client = newClient({ bootstrapServers: broker.bootstrapServers });
  const veteran = client.producer();
  await veteran.send({ topic: 'a', value: 'gone' });

  await broker.stop();
  const settings = { listeners: `PLAINTEXT://${broker.bootstrapServers[0]}`, 'log.dir': temporaryFolder() };
  const successor = await startBroker({ settings, logger: recordingLogger() });
  onTestFinished(() => successor.close());
  const newcomer = client.producer();
  for (const value of ['one', 'two']) await newcomer.send({ topic: 'a', value });

  // Under the old id this has the sequence of 'two', and would be acknowledged as its repeat.
  expect(await veteran.send({ topic: 'a', value: 'three' })).toMatchObject({ offset: 2 });
});

test.each([
  ['a web server', 'HTTP/1.1 400 Bad Request\r\n\r\n', 'a reply claims 1213486160 bytes'],
  ['a server that hangs up', '', 'the server closed the connection'],
])('%s at the bootstrap address is named in the error', async (_what, reply, problem) => {
  const { port } = await serve((socket) => socket.on('error', () => undefined).once('data', () => socket.end(reply)));
  const producer = newClient({ bootstrapServers: `127.0.0.1:${port}` }).producer({ maxBlockMs: 1000 });

  await expect(producer.send({ topic: 'a', value: '' })).rejects.toThrow(`127.0.0.1:${port} failed: ${problem}`);
});

describe('metadata from a broker that is behind', () => {
  const told = (topicId: string, ...epochs: number[]) =>
    ({
      topicId,
      errorCode: 0,
      partitions: epochs.map((leaderEpoch, partitionIndex) => ({ partitionIndex, leaderEpoch, leaderId: leaderEpoch })),
    }) as never;
  const known = topicViewOf('a', told('first', 5, 5), undefined);

  test('takes no leader and no partition back', () => {
    expect(topicViewOf('a', told('first', 4), known).partitions).toEqual(known.partitions);
  });

  test('is believed about a topic that has been made again', () => {
    expect(topicViewOf('a', told('second', 0), known).partitions).toEqual([{ leaderId: 0, leaderEpoch: 0 }]);
  });
});

describe('send.buffer.bytes and receive.buffer.bytes', () => {
  async function connectTwice(network: OutgoingNetwork, sendBufferBytes: number, receiveBufferBytes: number) {
    const { port } = await serve((socket) => socket.end());
    for (let count = 0; count < 2; count++) {
      await new Promise((closed) => {
        const events = { nextReadTarget: () => undefined, received() {}, drained() {}, closed };
        network.connect({ host: '127.0.0.1', port }, events, { sendBufferBytes, receiveBufferBytes });
      });
    }
  }

  test.runIf(process.platform === 'linux')('are set on each socket', async () => {
    const systemCalls = loadSystemCalls()!;
    const set = vi.spyOn(systemCalls, 'setSocketBuffer');
    await connectTwice(new OutgoingNetwork(recordingLogger(), () => systemCalls), 8192, 16_384);
    const both = [
      [expect.any(Number), 'send', 8192],
      [expect.any(Number), 'receive', 16_384],
    ];
    expect(set.mock.calls).toEqual([...both, ...both]);
  });

  test('get one warning where the platform cannot set them, and none at -1', async () => {
    const logger = recordingLogger();
    const network = new OutgoingNetwork(logger, () => undefined);
    await connectTwice(network, -1, -1);
    expect(logger.entries).toEqual([]);
    await connectTwice(network, 8192, -1);
    expect(logger.entries).toMatchObject([{ level: 'warn', message: expect.stringContaining('send.buffer.bytes') }]);
  });

  test("go from a client's options to its sockets", async () => {
    const connect = vi.spyOn(OutgoingNetwork.prototype, 'connect');
    onTestFinished(() => connect.mockRestore());
    const { bootstrapServers } = await startTestBroker();
    await newClient({ bootstrapServers, sendBufferBytes: 8192 })
      .producer({ receiveBufferBytes: 4096 })
      .send({ topic: 'a', value: '' });
    expect(connect.mock.calls[0][2]).toMatchObject({ sendBufferBytes: 8192, receiveBufferBytes: 4096 });
  });
});
