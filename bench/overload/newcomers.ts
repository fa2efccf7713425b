import { setTimeout as delay } from 'node:timers/promises';
import { apiVersionsApi } from '../../src/protocol/apis/api-versions';
import { metadataApi } from '../../src/protocol/apis/metadata';
import { produceApi } from '../../src/protocol/apis/produce';
import { ErrorCode } from '../../src/protocol/error-codes';
import { makeBatch } from '../../test/support/batches';
import { ConnectionClosedError, WireClient } from '../../test/support/wire-client';
import { TOPICS } from './overload-plan';

const INTERVAL_MS = 500;
/** As Kafka's producer, by default. */
const RETRY_MS = 100;
const GIVE_UP_MS = 20_000;

export interface Arrival {
  /** From its first attempt to connect until its write was acknowledged. */
  readonly durationMs: number;
  /** How often the broker closed its connection. */
  readonly closings: number;
}

async function connectAndWrite(port: number, records: Buffer): Promise<void> {
  const client = await WireClient.connect(port);
  try {
    await client.send(apiVersionsApi, 0, {});
    await client.send(metadataApi, 12, { topics: [{ name: TOPICS.healthy }] });
    const topicData = [{ name: TOPICS.healthy, partitionData: [{ index: 0, records }] }];
    const { responses } = await client.send(produceApi, 12, { acks: -1, timeoutMs: 30_000, topicData });
    const { errorCode } = responses[0].partitionResponses[0];
    if (errorCode !== ErrorCode.NONE) throw new Error(`A newcomer's write got error code ${errorCode}.`);
  } finally {
    await client.close();
  }
}

async function arrive(port: number, records: Buffer): Promise<Arrival> {
  const startMs = performance.now();
  for (let closings = 0; performance.now() - startMs < GIVE_UP_MS; closings++) {
    try {
      await connectAndWrite(port, records);
      return { durationMs: performance.now() - startMs, closings };
    } catch (error) {
      if (!(error instanceof ConnectionClosedError)) throw error;
      await delay(RETRY_MS);
    }
  }
  throw new Error(`A newcomer could not write for ${GIVE_UP_MS} ms.`);
}

/** Producers that connect one after another, and write 500 kB as their first record. Rejects if any of them fails. */
export function sendNewcomers(port: number, durationMs: number): Promise<Arrival[]> {
  const records = makeBatch([Buffer.alloc(500_000)], { timestamp: Date.now() });
  return Promise.all(
    Array.from({ length: durationMs / INTERVAL_MS }, (_, index) =>
      delay(index * INTERVAL_MS).then(() => arrive(port, records)),
    ),
  );
}
