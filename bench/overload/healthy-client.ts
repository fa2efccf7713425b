import { setTimeout as delay } from 'node:timers/promises';
import { fetchApi } from '../../src/protocol/apis/fetch';
import { produceApi } from '../../src/protocol/apis/produce';
import { ErrorCode } from '../../src/protocol/error-codes';
import { makeBatch } from '../../test/support/batches';
import { WireClient } from '../../test/support/wire-client';
import { TOPICS } from './overload-plan';

const INTERVAL_MS = 10;
/** So often a batch is large enough to need the memory budget. That is more than the 1% that p99 overlooks. */
const LARGE_EVERY = 20;

/**
 * Writes a batch at a fixed rate, and reads each one back. Returns the time from when each was due to be sent until
 * it had been read, so a hold-up counts against all that it delays. Rejects on any error or closed connection.
 */
export async function writeAndReadBack(port: number, durationMs: number): Promise<number[]> {
  const [producer, consumer] = await Promise.all([WireClient.connect(port), WireClient.connect(port)]);
  const timestamp = Date.now();
  const small = makeBatch([Buffer.alloc(1000)], { timestamp });
  const large = makeBatch([Buffer.alloc(500_000)], { timestamp });
  const roundTrip = async (records: Buffer, dueMs: number): Promise<number> => {
    const topicData = [{ name: TOPICS.healthy, partitionData: [{ index: 0, records }] }];
    const { responses } = await producer.send(produceApi, 12, { acks: -1, timeoutMs: 30_000, topicData });
    const { errorCode, baseOffset } = responses[0].partitionResponses[0];
    if (errorCode !== ErrorCode.NONE) throw new Error(`The healthy client's write got error code ${errorCode}.`);
    const partitions = [{ partition: 0, fetchOffset: baseOffset, partitionMaxBytes: records.length }];
    const fetched = await consumer.send(fetchApi, 12, { topics: [{ topic: TOPICS.healthy, partitions }] });
    if (fetched.responses[0].partitions[0].records?.length !== records.length) {
      throw new Error(`The healthy client could not read offset ${baseOffset} back.`);
    }
    return performance.now() - dueMs;
  };
  const trips: Promise<number | Error>[] = [];
  const startMs = performance.now();
  for (let index = 0; index < durationMs / INTERVAL_MS; index++) {
    const dueMs = startMs + index * INTERVAL_MS;
    if (dueMs > performance.now()) await delay(dueMs - performance.now());
    trips.push(roundTrip(index % LARGE_EVERY === 0 ? large : small, dueMs).catch((error: Error) => error));
  }
  const outcomes = await Promise.all(trips);
  await Promise.all([producer.close(), consumer.close()]);
  const failure = outcomes.find((outcome) => outcome instanceof Error);
  if (failure !== undefined) throw failure;
  return outcomes as number[];
}
