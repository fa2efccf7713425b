import { readFileSync } from 'node:fs';
import { expect, onTestFinished, test } from 'vitest';
import { Client, serdes } from '../../../src/entry/client';
import { Streams, StreamsBuilder } from '../../../src/entry/streams';
import { silentLogger } from '../../../src/ports/logger';
import { createTopicsApi } from '../../../src/protocol/apis/create-topics';
import { fetchApi } from '../../../src/protocol/apis/fetch';
import { produceApi } from '../../../src/protocol/apis/produce';
import { runTool } from '../../cli/run-tool';
import { allow, createAcls, logIn, plainLogins, STANDARD_AUTHORIZER } from '../../support/acls';
import { makeBatch } from '../../support/batches';
import { produceRequest, wantedPartitions } from '../../support/record-client';
import { temporaryFolder } from '../../support/temporary-folder';
import { startTestBroker } from '../../support/test-broker';

const page = readFileSync(new URL('../../../docs/acls.md', import.meta.url), 'utf8');

/** A client with only the rights of one recipe in the docs. Each input has a record. */
async function following(user: string, inputs: string[], outputs: string[]) {
  const broker = await startTestBroker({
    ...plainLogins(['admin']),
    listeners: 'PLAINTEXT://127.0.0.1:0,SASL_PLAINTEXT://127.0.0.1:0',
    'authorizer.class.name': STANDARD_AUTHORIZER,
    'super.users': 'User:admin',
    'offsets.topic.num.partitions': 1,
    'transaction.state.log.num.partitions': 1,
  });
  const admin = await logIn(broker.listeners[1]!.port, 'admin');
  onTestFinished(() => admin.close());
  const topics = [...inputs, ...outputs].map((name) => ({ name, numPartitions: 1, replicationFactor: 1 }));
  await admin.send(createTopicsApi, 7, { topics });
  for (const name of inputs) await admin.send(produceApi, 12, produceRequest([makeBatch(['a'])], -1, name));

  await createAcls(admin, [allow('ANONYMOUS', 'ALTER CLUSTER')]);
  const bootstrapServers = [`127.0.0.1:${broker.port}`];
  const lines = page.replaceAll('\\\n', '').split('\n');
  for (const line of lines.filter((each) => each.startsWith(`allow User:${user} `))) {
    const flags = ['--add', '--allow-principal', 'User:ANONYMOUS', ...line.split(/ +/).slice(2)];
    expect(await runTool(['acls', '--bootstrap-server', ...bootstrapServers, ...flags])).toMatchObject({ exitCode: 0 });
  }
  const client = new Client({ bootstrapServers, logger: silentLogger });
  onTestFinished(() => client.close());
  return {
    client,
    bootstrapServers,
    denials: () => broker.logger.entries.filter(({ message }) => message === 'Denied an operation'),
    async hasCommitted(topic: string) {
      const { responses } = await admin.send(fetchApi, 12, { topics: wantedPartitions([{ partition: 0 }], topic) });
      return responses[0]!.partitions[0]!.lastStableOffset > 0;
    },
  };
}

test('the recipe for a producer is enough', async () => {
  const { client, denials } = await following('shop', [], ['orders']);
  expect(await client.producer().send({ topic: 'orders', value: 'a' })).toMatchObject({ offset: 0 });
  expect(denials()).toEqual([]);
});

test.each(['classic', 'consumer'] as const)(
  'the recipe for a consumer is enough with the %s protocol',
  async (groupProtocol) => {
    const { client, denials } = await following('billing', ['orders'], []);
    const consumer = client.consumer({
      groupId: 'billing',
      topics: ['orders'],
      autoOffsetReset: 'earliest',
      groupProtocol,
    });
    const offsets: number[] = [];
    const running = consumer.run(({ offset }) => void offsets.push(offset));
    await expect.poll(() => offsets).toEqual([0]);
    await consumer.close();
    await running;
    expect(denials()).toEqual([]);
  },
);

test('the recipe for transactions is enough', async () => {
  const { client, denials, hasCommitted } = await following('ledger', ['orders'], ['invoices']);
  const producer = client.producer({ transactionalId: 'ledger-1' });
  const consumer = client.consumer({
    groupId: 'ledger',
    topics: ['orders'],
    autoOffsetReset: 'earliest',
    enableAutoCommit: false,
  });
  for await (const batch of consumer.batches()) {
    await producer.transaction(async (tx) => {
      await tx.send({ topic: 'invoices', value: 'a' });
      await tx.sendOffsets(consumer, batch);
    });
    break;
  }
  await expect.poll(() => hasCommitted('invoices')).toBe(true);
  expect(denials()).toEqual([]);
});

test('the recipe for a streams application is enough', async () => {
  const { bootstrapServers, denials, hasCommitted } = await following('words', ['lines'], ['counts']);
  const text = { key: serdes.string, value: serdes.string };
  const builder = new StreamsBuilder();
  builder
    .stream('lines', text)
    .groupBy((_key, word) => word, text)
    .count()
    .toStream()
    .to('counts', { key: serdes.string, value: serdes.json<number>() });
  const app = new Streams(builder.build(), {
    applicationId: 'words',
    bootstrapServers,
    stateDir: temporaryFolder(),
    processingGuarantee: 'exactly_once_v2',
    logger: silentLogger,
  });
  onTestFinished(() => app.close());
  await app.start();
  await expect.poll(() => hasCommitted('counts')).toBe(true);
  await app.close();
  expect(denials()).toEqual([]);
});
