// Run with --expose-gc. Prints a line of JSON for each shape of record.
import { setImmediate as nextTurn } from 'node:timers/promises';
import { PRODUCER_SETTINGS } from '../../src/client/settings/producer-settings';
import { Client, type ClientError, type ProducerOptions, type ProducerRecord } from '../../src/entry/client';
import { startCluster } from '../../src/testing/start-cluster';

export interface Flood {
  readonly shape: string;
  readonly acceptedCount: number;
  readonly grownBytes: number;
  readonly budgetBytes: number;
  /** How long after its deadline the last send failed. */
  readonly lateMs: number;
}

interface Shape {
  readonly fields: (index: number) => Omit<ProducerRecord, 'topic'>;
  readonly options?: ProducerOptions;
}

const TOPIC = 'flooded';
/** Long enough to fill the producer and measure it. */
const DEADLINE_MS = 4000;
const SENDS_PER_TURN = 500;
const BUDGET_BYTES =
  Number(PRODUCER_SETTINGS['buffer.memory'].default) + Number(PRODUCER_SETTINGS['max.waiting.bytes'].default);

const text = (index: number, length: number) => String(index).padEnd(length, 'x');
const bytes = (index: number, length: number) => Buffer.from(text(index, length));

const SHAPES: Record<string, Shape> = {
  '10 B of text': { fields: (index) => ({ value: text(index, 10) }) },
  '100 B with a key and a header': {
    fields: (index) => ({ key: bytes(index, 8), value: bytes(index, 100), headers: { trace: text(index, 55) } }),
  },
  '1 kB of text beyond Latin-1': { fields: (index) => ({ value: `€${text(index, 1000)}` }) },
  '100 kB': { fields: (index) => ({ value: bytes(index, 100_000) }) },
  'a batch for each record': { fields: (index) => ({ value: bytes(index, 100) }), options: { batchNumMessages: 1 } },
};

async function usedBytes(): Promise<number> {
  // Buffers are freed a little after the collection that finds them dead.
  for (let round = 0; round < 2; round++) {
    gc!();
    await nextTurn();
  }
  const { heapUsed, external } = process.memoryUsage();
  return heapUsed + external;
}

async function flood(shape: string, { fields, options }: Shape): Promise<Flood> {
  const cluster = await startCluster({ settings: { 'num.partitions': 12 } });
  const client = new Client({ bootstrapServers: cluster.bootstrapServers });
  try {
    const producer = client.producer({ ...options, deliveryTimeoutMs: DEADLINE_MS });
    await producer.send({ topic: TOPIC, value: 'first' }).finally(() => cluster.close());
    const bytesBefore = await usedBytes();

    const counts = { sent: 0, failed: 0, refused: 0 };
    let lateMs = 0;
    while (counts.refused === 0) {
      if (counts.failed > 0) throw new Error(`Sends of ${shape} timed out before the producer was full.`);
      let deadlineMs = Infinity;
      const noteFailure = ({ code }: ClientError) => {
        counts.failed++;
        if (code === 'BUFFER_FULL') counts.refused++;
        lateMs = Math.max(lateMs, performance.now() - deadlineMs);
      };
      for (let left = SENDS_PER_TURN; left > 0; left--) {
        producer.send({ topic: TOPIC, ...fields(counts.sent++) }).catch(noteFailure);
      }
      deadlineMs = performance.now() + DEADLINE_MS;
      await nextTurn();
    }
    const acceptedCount = counts.sent - counts.failed;
    const grownBytes = (await usedBytes()) - bytesBefore;
    if (counts.sent - counts.failed < acceptedCount)
      throw new Error(`Sends of ${shape} timed out as they were measured.`);
    await producer.flush();
    return { shape, acceptedCount, grownBytes, budgetBytes: BUDGET_BYTES, lateMs };
  } finally {
    await client.close({ timeoutMs: 0 });
  }
}

for (const [name, shape] of Object.entries(SHAPES)) console.log(JSON.stringify(await flood(name, shape)));
