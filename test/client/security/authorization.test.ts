import { afterAll, beforeAll, expect, onTestFinished, test } from 'vitest';
import { serdes } from '../../../src/entry/client';
import { Streams, StreamsBuilder, type StreamsOptions } from '../../../src/entry/streams';
import { startCluster, type TestAcl, type TestCluster } from '../../../src/testing/start-cluster';
import { recordingLogger } from '../../support/recording-logger';
import { temporaryFolder } from '../../support/temporary-folder';
import { clientOf, failure } from '../../testing/kit-rig';

const user = 'alice';
const RECORD = { topic: 'orders', key: 'k', value: 'a' };
const READ: TestAcl = { user, topic: 'orders', allow: 'read' };
const WRITE: TestAcl = { user, topic: 'orders', allow: 'write' };
const JOIN: TestAcl = { user, group: 'group-*', allow: 'read' };
const TRANSACT: TestAcl = { user, transactionalId: 'tx', allow: 'write' };
/** Longer than a test has, so whatever fails has failed without waiting for it. */
const SENDING = { maxBlockMs: Infinity, deliveryTimeoutMs: Infinity };

let cluster: TestCluster;
beforeAll(async () => {
  const settings = { 'offsets.topic.num.partitions': 1, 'transaction.state.log.num.partitions': 1 };
  cluster = await startCluster({
    users: [user],
    acls: [],
    topics: ['counts'],
    records: [RECORD],
    settings,
    waitTimeoutMs: 30_000,
  });
});
afterAll(() => cluster?.close());

async function clientAllowed(...acls: TestAcl[]) {
  await cluster.setAcls(acls);
  return clientOf(cluster, { ...cluster.clientOptions(), defaultApiTimeoutMs: Infinity });
}

test('a send fails for each right that is missing, and passes once it is given', async () => {
  const producer = (await clientAllowed()).producer(SENDING);
  await expect(producer.send(RECORD)).rejects.toMatchObject({
    ...failure('TOPIC_AUTHORIZATION_FAILED', 'Write to send'),
    topic: 'orders',
  });

  await cluster.setAcls([READ]);
  await expect(producer.send(RECORD)).rejects.toMatchObject({ code: 'CLUSTER_AUTHORIZATION_FAILED' });

  await cluster.setAcls([WRITE]);
  await producer.send(RECORD);

  await cluster.setAcls([READ]);
  await expect(producer.send(RECORD)).rejects.toMatchObject({ code: 'TOPIC_AUTHORIZATION_FAILED', partition: 0 });

  await cluster.setAcls([WRITE]);
  await expect(producer.send(RECORD)).resolves.toMatchObject({ topic: 'orders' });
});

test('a transaction fails for each right that is missing, and the next one passes once they are given', async () => {
  const producer = (await clientAllowed()).producer({ ...SENDING, transactionalId: 'tx' });
  const transact = () =>
    producer.transaction(async (tx) => {
      await tx.send({ ...RECORD, value: 'in a transaction' });
      await tx.sendOffsets('group-tx', [{ topic: 'orders', partition: 0, offset: 1 }]);
    });

  for (const [code, acls] of [
    ['TRANSACTIONAL_ID_AUTHORIZATION_FAILED', [READ, WRITE, JOIN]],
    ['TOPIC_AUTHORIZATION_FAILED', [READ, JOIN, TRANSACT]],
    ['GROUP_AUTHORIZATION_FAILED', [READ, WRITE, TRANSACT]],
    ['TOPIC_AUTHORIZATION_FAILED', [WRITE, JOIN, TRANSACT]],
    ['TRANSACTIONAL_ID_AUTHORIZATION_FAILED', [READ, WRITE, JOIN]],
  ] as const) {
    await cluster.setAcls(acls);
    await expect(transact()).rejects.toMatchObject({ code });
  }
  await cluster.setAcls([READ, WRITE, JOIN, TRANSACT]);
  await transact();

  const condition = ({ value }: { value: string | null }) => value === 'in a transaction';
  await expect.poll(async () => (await cluster.read('orders')).filter(condition)).toHaveLength(1);
});

test.each(['classic', 'consumer'] as const)(
  'a %s member stops for each right that it lacks or loses',
  async (groupProtocol) => {
    const memberAllowed = async (...acls: TestAcl[]) =>
      (await clientAllowed(...acls)).consumer({
        groupId: `group-${crypto.randomUUID()}`,
        groupProtocol,
        topics: ['orders'],
        autoOffsetReset: 'earliest',
        fetchMaxWaitMs: 20,
      });
    for (const [code, acls] of [
      ['TOPIC_AUTHORIZATION_FAILED', [JOIN]],
      ['TOPIC_AUTHORIZATION_FAILED', [JOIN, WRITE]],
      ['GROUP_AUTHORIZATION_FAILED', [READ]],
    ] as const) {
      await expect((await memberAllowed(...acls)).run(() => undefined)).rejects.toMatchObject({ code });
    }

    const running = (await memberAllowed(READ, JOIN)).run(() => cluster.setAcls([JOIN]));

    await expect(running).rejects.toMatchObject({ code: 'TOPIC_AUTHORIZATION_FAILED' });
  },
);

test('a handler that is refused its transactional id stops the consumer, whose policy would skip every record', async () => {
  const client = await clientAllowed(READ);
  const producer = client.producer({ transactionalId: 'tx' });
  const consumer = client.consumer({ topics: ['orders'], autoOffsetReset: 'earliest', onFailure: { action: 'skip' } });

  await expect(consumer.run(() => producer.transaction((tx) => tx.send(RECORD)))).rejects.toMatchObject({
    cause: { code: 'TRANSACTIONAL_ID_AUTHORIZATION_FAILED' },
  });
});

test('a dead letter is sent under the same login', async () => {
  const client = await clientAllowed(READ, { user, topic: 'dead', allow: ['create', 'write'] });
  const onFailure = { action: 'dead-letter', deadLetterTopic: 'dead', retries: 0 } as const;
  const consumer = client.consumer({ topics: ['orders'], autoOffsetReset: 'earliest', onFailure });

  const running = consumer.run(() => Promise.reject(new Error('no')));

  expect(await cluster.waitForRecords('dead')).toMatchObject([{ value: 'a' }]);
  await Promise.all([consumer.close(), running]);
});

const STREAMS_RIGHTS = {
  input: READ,
  output: { user, topic: 'counts', allow: 'write' },
  group: { user, group: 'app*', allow: 'read' },
  topics: { user, topic: 'app*', allow: 'all' },
  transactions: { user, transactionalId: 'app*', allow: 'all' },
} satisfies Record<string, TestAcl>;

async function streamsWithout(lacking: string, processingGuarantee: StreamsOptions['processingGuarantee']) {
  await cluster.setAcls(Object.entries(STREAMS_RIGHTS).flatMap(([name, acl]) => (name === lacking ? [] : acl)));
  const builder = new StreamsBuilder();
  const input = builder.stream('orders', { key: serdes.string, value: serdes.string });
  input.groupByKey().count({ storage: 'memory' }).toStream().to('counts', { value: serdes.json() });
  const streams = new Streams(builder.build(), {
    ...cluster.clientOptions(),
    applicationId: `app-${crypto.randomUUID()}`,
    stateDir: temporaryFolder(),
    commitIntervalMs: 20,
    processingGuarantee,
    logger: recordingLogger(),
  });
  onTestFinished(() => streams.close());
  return streams;
}

test.each([
  ['input', 'at_least_once', 'TOPIC_AUTHORIZATION_FAILED'],
  ['topics', 'at_least_once', 'TOPIC_AUTHORIZATION_FAILED'],
  ['group', 'at_least_once', 'GROUP_AUTHORIZATION_FAILED'],
  ['output', 'at_least_once', 'TOPIC_AUTHORIZATION_FAILED'],
  ['output', 'exactly_once_v2', 'TOPIC_AUTHORIZATION_FAILED'],
  ['transactions', 'exactly_once_v2', 'TRANSACTIONAL_ID_AUTHORIZATION_FAILED'],
] as const)('a streams application without the right to its %s fails, %s', async (lacking, guarantee, code) => {
  const streams = await streamsWithout(lacking, guarantee);
  await expect(streams.start().then(() => streams.stopped)).rejects.toMatchObject({ code });
});

test('a streams application runs with the rights that the manual lists', async () => {
  await (await streamsWithout('nothing', 'exactly_once_v2')).start();
  expect(await cluster.waitForRecords('counts')).toMatchObject([{ key: 'k' }]);
});
