import { afterAll, beforeAll } from 'vitest';
import { produceApi } from '../../../src/protocol/apis/produce';
import { startCluster, type TestCluster } from '../../../src/testing/start-cluster';
import { upTo } from '../suite/consumer/scenery';
import { outcomeOf } from '../suite/producer/watching';
import { stagedTest } from '../suite/stage';

let cluster: TestCluster;
beforeAll(async () => void (cluster = await startCluster({ brokers: 2, settings: { 'message.max.bytes': 5000 } })));
afterAll(() => cluster?.close());

const test = stagedTest(() => cluster);

test('each broker gets one request, with the batches of all the partitions that it leads', async ({
  stage,
  expect,
}) => {
  const topic = await stage.topic(4);
  const { proxy, client } = await stage.proxied();
  const producer = client.producer({ lingerMs: 100_000 });
  const records = upTo(8).map((index) => ({ topic, partition: index % 4, value: 'a' }));
  const sendAll = () => Promise.all([producer.sendBatch(records), producer.flush()]);
  await sendAll();
  proxy.seen(produceApi).length = 0;

  await sendAll();

  const leaders = await Promise.all(upTo(4).map((partition) => cluster.leaderOf({ topic, partition })));
  const led = [1, 2].map((id) => [cluster.bootstrapServers[id - 1], upTo(4).filter((index) => leaders[index] === id)]);
  const sent = proxy
    .seen(produceApi)
    .map(({ brokerPort, request }) => [
      `127.0.0.1:${brokerPort}`,
      request.topicData.flatMap(({ partitionData }) => partitionData.map(({ index }) => index)).sort(),
    ]);
  expect(sent.sort()).toEqual(led.sort());
});

test('the partitioner gets what the serializer made of what the interceptor gave', async ({ stage, expect }) => {
  const seen: string[] = [];
  const producer = stage.client.producer({
    interceptors: [{ onSend: (record) => ({ ...record, key: `${record.key}!` }) }],
    key: { serialize: (key: string) => `<${key}>` },
    partitioner: ({ key }) => void seen.push(String(key)),
  });
  await producer.send({ topic: await stage.topic(), key: 'a', value: '' });
  expect(seen).toEqual(['<a!>']);
});

test("a record over the broker's message.max.bytes is too large", async ({ stage, expect }) => {
  const topic = await stage.topic();
  const send = (bytes: number) => outcomeOf(stage.client.producer().send({ topic, value: Buffer.alloc(bytes) }));
  expect([await send(5000), await send(4000)]).toEqual(['RECORD_TOO_LARGE', 'ok']);
});
