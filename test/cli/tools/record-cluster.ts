import { afterAll, beforeAll } from 'vitest';
import { Client } from '../../../src/entry/client';
import type { ProducerRecord } from '../../../src/client/api/producer';
import { startCluster, type TestCluster } from '../../../src/testing/start-cluster';
import { runTool, startTool, type ToolOptions } from '../run-tool';

/** One broker for a test file of the tools that read and write records. */
export function recordCluster() {
  let cluster: TestCluster;
  let client: Client;
  let topicCount = 0;
  beforeAll(async () => {
    const settings = {
      'auto.create.topics.enable': false,
      'offsets.topic.num.partitions': 1,
      'transaction.state.log.num.partitions': 1,
    };
    cluster = await startCluster({ settings });
    client = new Client({ bootstrapServers: cluster.bootstrapServers });
  });
  afterAll(async () => {
    await client.close();
    await cluster.close();
  });
  const address = () => cluster.bootstrapServers.join(',');
  const addressed = (args: readonly string[]) => [...args, '--bootstrap-server', address()];
  const send = async (topic: string, records: readonly Omit<ProducerRecord, 'topic'>[]) => {
    await using producer = client.producer({ maxRequestSize: 8_000_000 });
    await producer.sendBatch(records.map((record) => ({ ...record, topic })));
  };
  const read = async (topic: string) => {
    const records = [];
    for await (const record of client.read({ topic })) records.push(record);
    return records.sort((a, b) => a.partition - b.partition);
  };
  return {
    address,
    addressed,
    client: () => client,
    run: (args: readonly string[], options?: ToolOptions) => runTool(addressed(args), options),
    start: (args: readonly string[], options?: ToolOptions) => startTool(addressed(args), options),
    send,
    read,
    values: async (topic: string) => (await read(topic)).map(({ value }) => value?.toString() ?? null),
    async newTopic(records: Parameters<typeof send>[1] = [], partitionCount = 1, configs: Record<string, string> = {}) {
      const topic = `topic-${++topicCount}`;
      await using admin = client.admin();
      await admin.createTopics([{ topic, partitionCount, configs }]);
      await send(topic, records);
      return topic;
    },
    /** The sum of the group's offsets. */
    async committedCount(groupId: string) {
      await using admin = client.admin();
      return (await admin.listGroupOffsets(groupId)).reduce((sum, { offset }) => sum + offset, 0);
    },
  };
}

export const numbered = (count: number, partitionCount = 1) =>
  Array.from({ length: count }, (_, index) => ({ partition: index % partitionCount, value: `record ${index}` }));

export const linesOf = (text: string) => text.split('\n').slice(0, -1);

export const repeated = (flag: string, ...values: string[]) => values.flatMap((value) => [flag, value]);
