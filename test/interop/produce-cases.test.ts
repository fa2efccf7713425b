import { afterAll, beforeAll, expect, test, vi } from 'vitest';
import { createTopicsApi } from '../../src/protocol/apis/create-topics';
import { produceApi } from '../../src/protocol/apis/produce';
import { ErrorCode } from '../../src/protocol/error-codes';
import { makeBatch } from '../support/batches';
import { produceCases, type ProduceCase } from '../support/produce-cases';
import { WireClient } from '../support/wire-client';
import type { BrokerProcess } from './peers/broker-process';
import { startKafka } from './peers/kafka';

// The unit tests hold the validator to these answers. This shows that they are Kafka's.

const cases = produceCases(Date.now());
const topicSettings = [...new Set(cases.map(({ topic = {} }) => JSON.stringify(topic)))];
const topicOf = ({ topic = {} }: Pick<ProduceCase, 'topic'>) => `t${topicSettings.indexOf(JSON.stringify(topic))}`;

let kafka: BrokerProcess;
let client: WireClient;

async function produce(name: string, records: Buffer, version = 12) {
  const topicData = [{ name, partitionData: [{ index: 0, records }] }];
  const reply = await client.send(produceApi, version, {
    transactionalId: null,
    acks: 1,
    timeoutMs: 30_000,
    topicData,
  });
  return reply.responses[0].partitionResponses[0];
}

beforeAll(async () => {
  kafka = await startKafka();
  client = await WireClient.connect(kafka.port);
  const topics = topicSettings.map((settings, index) => ({
    name: `t${index}`,
    numPartitions: 1,
    replicationFactor: 1,
    configs: Object.entries<string>(JSON.parse(settings)).map(([name, value]) => ({ name, value })),
  }));
  await client.send(createTopicsApi, 7, { topics, timeoutMs: 60_000 });
  const probe = makeBatch([{ key: 'k' }], { timestamp: Date.now() });
  for (const { name } of topics) {
    await vi.waitUntil(async () => (await produce(name, probe)).errorCode === ErrorCode.NONE, { timeout: 60_000 });
  }
});

afterAll(async () => {
  await client?.close();
  await kafka?.close();
});

test.each(cases.map((each) => [each.name, each] as const))("Kafka's answer to %s", async (_name, each) => {
  const { errorCode, recordErrors } = await produce(topicOf(each), each.records, each.version);

  expect(errorCode).toBe(ErrorCode[each.kafkaError ?? each.error]);
  if (!each.kafkaError) expect(recordErrors.map((error) => error.batchIndex)).toEqual(each.badRecords ?? []);
});
