import { crc32c } from '../src/platform/checksum';
import { produceApi } from '../src/protocol/apis/produce';
import { ErrorCode } from '../src/protocol/error-codes';
import { buildBatch } from '../src/protocol/records/batch-builder';
import type { WireClient } from '../test/support/wire-client';

const PROBE_INTERVAL_MS = 2;
const PROBE_KEY = Buffer.from('probe');

/** To partition 0, with `acks=all`. */
export async function produce(client: WireClient, topic: string, records: Buffer): Promise<void> {
  const topicData = [{ name: topic, partitionData: [{ index: 0, records }] }];
  const { responses } = await client.send(produceApi, 12, { acks: -1, timeoutMs: 30_000, topicData });
  const { errorCode } = responses[0].partitionResponses[0];
  if (errorCode !== ErrorCode.NONE) throw new Error(`A write failed with error code ${errorCode}.`);
}

/** Writes on a fixed schedule, and times each write from when it was due. */
export async function produceLatencyDuring(
  work: Promise<unknown>,
  client: WireClient,
  topic: string,
): Promise<{ p99Ms: number; maxMs: number }> {
  const latencies: Promise<number>[] = [];
  const startMs = performance.now();
  const nextDueMs = () => startMs + latencies.length * PROBE_INTERVAL_MS;
  const timer = setInterval(() => {
    while (nextDueMs() <= performance.now()) {
      const dueMs = nextDueMs();
      const batch = buildBatch([{ timestamp: Date.now(), key: PROBE_KEY, value: PROBE_KEY }], crc32c);
      latencies.push(produce(client, topic, batch).then(() => performance.now() - dueMs));
    }
  }, 1);
  await work.finally(() => clearInterval(timer));
  const sorted = (await Promise.all(latencies)).sort((left, right) => left - right);
  return { p99Ms: sorted[Math.floor(sorted.length * 0.99)], maxMs: sorted[sorted.length - 1] };
}
