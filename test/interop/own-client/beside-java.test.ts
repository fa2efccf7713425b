import { createHash } from 'node:crypto';
import { fileURLToPath } from 'node:url';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { Client, partitionForKey, serdes } from '../../../src/entry/client';
import { collect } from '../../client/suite/stage';
import { readBatches } from '../../support/batches';
import { upTo } from '../../support/up-to';
import { CLIENT_KINDS, openClient, type Client as Peer } from '../clients/client';
import { CODECS } from '../clients/commands';
import { awkwardMessages } from '../clients/producing';
import { contentOf, eventually, numberedMessages, Stage } from '../clients/stage';
import { BrokerCluster } from '../peers/broker-cluster';
import { startBrokerUnderTest } from '../peers/broker-under-test';
import { kafkaClassPath, quickKafkaFlags } from '../peers/kafka';
import { run } from '../peers/program';

const text = { key: serdes.string, value: serdes.string };
let stage: Stage;
let client: Client;

beforeAll(async () => {
  stage = new Stage(new BrokerCluster([await startBrokerUnderTest()]));
  client = new Client({ bootstrapServers: stage.cluster.bootstrapServers });
});
afterAll(async () => {
  await client?.close();
  await stage?.cluster.close();
});

describe.each(CLIENT_KINDS.filter(({ name }) => ['kafka-clients', 'confluent-kafka'].includes(name)))(
  'with $name',
  (kind) => {
    let peer: Peer;
    beforeAll(async () => {
      peer = await openClient(kind, stage.cluster.bootstrapServers);
      return () => peer.close();
    });

    test.concurrent.for(CODECS)('batches in codec %s cross both ways', async (codec, { expect }) => {
      const topic = `${kind.name}-${codec}`;
      await stage.createTopic(topic);
      // Ours go in one batch of many blocks.
      const messages = [...awkwardMessages(kind, codec), ...numberedMessages(codec, 600, 1000)];
      const producer = client.producer({ ...text, compressionType: codec, batchSize: 1_000_000 });

      await peer.call('produce', { topic, partition: 0, messages, codec });
      await producer.sendBatch(
        messages.map((each) => ({ ...each, topic, headers: each.headers.map(([key, value]) => ({ key, value })) })),
      );

      const batches = readBatches(await stage.storedLog(topic));
      const large = batches.filter(({ records }) => records.length > 5);
      expect(new Set(large.map((batch) => batch.codec))).toEqual(new Set([codec === 'none' ? 'uncompressed' : codec]));
      const ours = (await collect(client.read({ topic, ...text }))).map((record) => ({
        ...record,
        headers: record.headers.map(({ key, value }) => [key, value?.toString() ?? null]),
      }));
      expect(contentOf(ours)).toEqual([...messages, ...messages]);
      const theirs = await peer.subscribe({ group: topic, topic });
      await eventually(() => expect(theirs.records).toHaveLength(2 * messages.length));
      expect(contentOf(theirs.records)).toEqual([...messages, ...messages]);
      await theirs.close();
    });
  },
);

test('10,000 keys land where Java puts them, and numbers are written as Java writes them', async () => {
  const noise = (index: number) =>
    createHash('shake256', { outputLength: 3 + (index % 90) })
      .update(String(index))
      .digest();
  const forms = [(index: number) => `order-${index}`, (index: number) => `größe 水${index}`, noise];
  const keys = ['', ...upTo(9999).map((index) => forms[index % forms.length](index))];
  const inHex = keys.map((key) => Buffer.from(key).toString('hex'));
  const counts = [3, 7, 100];
  const topics = counts.map((count) => `keys-${count}`);
  for (const [index, topic] of topics.entries()) await stage.createTopic(topic, counts[index]);

  const source = fileURLToPath(new URL('JavaKeys.java', import.meta.url));
  const args = [
    ...(await quickKafkaFlags()),
    '-cp',
    await kafkaClassPath(),
    source,
    stage.cluster.bootstrapServers,
    ...topics,
  ];
  const { stdout } = await run('java', args, { input: inHex.join('\n') });

  for (const [index, topic] of topics.entries()) {
    const byJava = new Map(
      (await collect(client.read({ topic }))).map(({ key, partition }) => [key!.toString('hex'), partition]),
    );
    const expected = inHex.map((key) => byJava.get(key));
    const sent = await client.producer().sendBatch(keys.map((key) => ({ topic, key, value: '' })));
    expect(byJava.size).toBe(10_000);
    expect(sent.map(({ partition }) => partition)).toEqual(expected);
    expect(keys.map((key) => partitionForKey(key, counts[index]))).toEqual(expected);
  }
  const numbers = [
    serdes.int16.serialize(-12_345, ''),
    serdes.int32.serialize(-1_234_567_890, ''),
    serdes.int64.serialize(-1_234_567_890_123_456_789n, ''),
    serdes.float32.serialize(-1.1, ''),
    serdes.float64.serialize(-1.1, ''),
  ];
  expect(numbers.map((bytes) => (bytes as Buffer).toString('hex'))).toEqual(stdout.trim().split('\n').slice(-5));
});
