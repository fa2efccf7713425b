import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { DEPLOYMENTS } from '../peers/broker-under-test';
import { type Client, CLIENT_KINDS, type ClientKind, openClient } from './client';
import { type Codec, CODECS, type Message } from './commands';
import { awkwardMessages } from './producing';
import { contentOf, eventually, Stage } from './stage';

describe.each(DEPLOYMENTS)('on $name,', (deployment) => {
  let stage: Stage;
  const clients = new Map<ClientKind, Client>();

  beforeAll(async () => {
    stage = new Stage(await deployment.start());
    for (const kind of CLIENT_KINDS) clients.set(kind, await openClient(kind, stage.cluster.bootstrapServers));
  });

  afterAll(async () => {
    await Promise.all([...clients.values()].map((client) => client.close()));
    await stage?.cluster.close();
  });

  const clientsWith = (codec: Codec) => [...clients].filter(([kind]) => kind.codecs.includes(codec));

  async function writeFromAll(topic: string, codec: Codec): Promise<Message[]> {
    const written: Message[] = [];
    for (const [kind, client] of clientsWith(codec)) {
      const messages = awkwardMessages(kind, `${kind.name} ${codec}`);
      await client.call('produce', { topic, partition: 0, messages, codec });
      written.push(...messages);
    }
    return written;
  }

  async function expectAllToRead(topic: string, codec: Codec, written: Message[]): Promise<void> {
    const readings = clientsWith(codec).map(async ([{ name }, client]) => {
      const consumer = await client.subscribe({ group: `${topic}-${name}`, topic });
      await eventually(() => expect(contentOf(consumer.records), name).toEqual(written));
      await consumer.close();
    });
    await Promise.all(readings);
  }

  test.concurrent.each(CODECS)('each client reads what the others wrote with codec %s', async (codec) => {
    const topic = `written-${codec}`;
    await stage.createTopic(topic);

    await expectAllToRead(topic, codec, await writeFromAll(topic, codec));
  });

  test.concurrent.each(CODECS)('each client reads what the broker recompressed to codec %s', async (codec) => {
    const topic = `recompressed-${codec}`;
    await stage.createTopic(topic, 1, { 'compression.type': codec === 'none' ? 'uncompressed' : codec });
    const written = await writeFromAll(topic, codec === 'gzip' ? 'zstd' : 'gzip');

    await expectAllToRead(topic, codec, written);
  });

  test('members from all the clients share one group', async () => {
    const [topic, group] = ['shared', 'mixed'];
    // kafkajs offers only an assignor of its own name, so no broker can put it in a group with the others.
    const peers = [...clients].filter(([kind]) => kind.name !== 'kafkajs').map(([, client]) => client);
    await stage.createTopic(topic, peers.length);

    const members = await Promise.all(peers.map((client) => client.subscribe({ group, topic, rebalancing: 'eager' })));

    await eventually(() => expect(members.map((member) => member.partitions).sort()).toEqual([[0], [1], [2], [3]]));
  });
});
