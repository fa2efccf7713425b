import { open } from 'node:fs/promises';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { type Job, runLoad } from '../../bench/loads/load-client';
import { PRODUCING, WORKLOADS } from '../../bench/loads/workloads';
import { BrokerCluster } from './peers/broker-cluster';
import { filesIn } from './peers/files-in';
import { startMillrace } from './peers/millrace';
import { partitionFolder } from './peers/stored-log';

let cluster: BrokerCluster;

beforeAll(async () => void (cluster = new BrokerCluster([await startMillrace()])));
afterAll(() => cluster.close());

/** Its bytes end it, long before its time would. */
async function jobOnNewTopic(topic: string, partitions = 3): Promise<Job> {
  await cluster.createTopic(topic, { partitions });
  const { bootstrapServer: broker, pid } = cluster.anyServing();
  return { ...PRODUCING, broker, brokerPids: [pid], topic, batchBytes: 16_384, seconds: 60, maxBytes: 2e6 };
}

test.for(['produce 100 B lz4', 'produce 1 KiB zstd', 'transactions', 'fan-out to 5 groups'])(
  "the benchmark's load generator passes its own checks in %s",
  async (name) => {
    const { traffic } = WORKLOADS.find((workload) => workload.name === name)!;

    const result = await runLoad({ ...(await jobOnNewTopic(name.replaceAll(' ', '-'))), ...traffic });

    expect(result.records).toBeGreaterThan(0);
    expect(result.acknowledgedRecords).toBeGreaterThan(result.records);
    expect(result.brokerCpuSeconds).toBeGreaterThan(0);
  },
);

test('it fails when a topic lacks a record, or a batch is damaged', async () => {
  const job = await jobOnNewTopic('damaged', 1);
  const { acknowledgedRecords } = await runLoad(job);
  const read = (storedRecords: number) =>
    runLoad({ ...job, action: 'consume', consumers: 1, seconds: 0.05, storedRecords });
  await read(acknowledgedRecords);

  await expect(read(acknowledgedRecords + 1)).rejects.toThrow(`but the topic holds ${acknowledgedRecords}`);

  const [segment] = await filesIn(partitionFolder(cluster.anyServing(), 'damaged'), '.log');
  const file = await open(segment, 'r+');
  await file.write('damage', 500);
  await file.close();
  await expect(read(acknowledgedRecords)).rejects.toThrow('the batch at 0 fails its checksum');
});
