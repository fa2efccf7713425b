import { failuresOf, outcomesOf } from '../../client/admin/outcomes';
import type { Client } from '../../client/api/client';
import type { RecordToSend, SentRecord, TopicToCreate } from '../api/records';
import type { Errand } from './errand';
import type { Stage } from './stage';

/** With a slice at a time, any amount fits the producer's buffer. */
const SLICE_RECORDS = 10_000;
const SLICE_BYTES = 8 * 1024 * 1024;
const MAX_RECORD_BYTES = 16 * 1024 * 1024;

export interface Seed {
  readonly topics: readonly TopicToCreate[];
  readonly records: readonly RecordToSend[];
}

/** Topics that exist are left as they are, so that a folder's second start doesn't write the records again. */
export async function seed(stage: Stage, { topics, records }: Seed, errand: Errand): Promise<void> {
  const missing = missingTopics(stage, topics, records);
  if (missing.length === 0) return;
  const names = new Set(missing.map(({ topic }) => topic));
  await stage.observer.withClient(async (client) => {
    try {
      await client.admin().createTopics(missing, errand.wait);
      await write(
        stage,
        client,
        records.filter(({ topic }) => names.has(topic)),
        errand,
      );
    } catch (error) {
      // The next start on this folder would take them for seeded.
      const made = [...names].filter((name) => stage.image.topics.has(name));
      if (made.length > 0) await outcomesOf(client.admin().deleteTopics(made));
      throw error;
    }
  });
}

export function send(stage: Stage, records: readonly RecordToSend[], errand: Errand): Promise<SentRecord[]> {
  const missing = missingTopics(stage, [], records);
  return stage.observer.withClient(async (client) => {
    const outcomes = missing.length === 0 ? [] : await outcomesOf(client.admin().createTopics(missing, errand.wait));
    const failure = failuresOf(outcomes).find(({ error }) => error.code !== 'TOPIC_ALREADY_EXISTS');
    if (failure !== undefined) throw failure.error;
    return write(stage, client, records, errand);
  });
}

function missingTopics(stage: Stage, topics: Seed['topics'], records: Seed['records']): TopicToCreate[] {
  const implied = new Set(records.map(({ topic }) => topic));
  for (const { topic } of topics) implied.delete(topic);
  const { image } = stage;
  return [...topics, ...Array.from(implied, (topic) => ({ topic }))].filter(({ topic }) => !image.topics.has(topic));
}

async function write(stage: Stage, client: Client, records: Seed['records'], errand: Errand): Promise<SentRecord[]> {
  if (records.length === 0) return [];
  // A producer would wait for such a partition to appear.
  for (const { topic, partition } of records) if (partition !== undefined) stage.partition({ topic, partition });
  const { timeoutMs, signal } = errand;
  const producer = client.producer({
    maxRequestSize: MAX_RECORD_BYTES,
    maxBlockMs: timeoutMs,
    requestTimeoutMs: timeoutMs,
    deliveryTimeoutMs: timeoutMs,
  });
  const giveUp = (): void => void producer.close({ timeoutMs: 0 });
  signal.throwIfAborted();
  signal.addEventListener('abort', giveUp);
  const sent: SentRecord[][] = [];
  try {
    for (const slice of slicesOf(records)) sent.push(await producer.sendBatch(slice));
  } finally {
    signal.removeEventListener('abort', giveUp);
  }
  return sent.flat();
}

function* slicesOf(records: Seed['records']): Generator<RecordToSend[]> {
  let slice: RecordToSend[] = [];
  let bytes = 0;
  for (const record of records) {
    slice.push(record);
    for (const field of [record.key, record.value, ...Object.values(record.headers ?? {})]) {
      bytes += Buffer.byteLength(field ?? '');
    }
    if (slice.length < SLICE_RECORDS && bytes < SLICE_BYTES) continue;
    yield slice;
    slice = [];
    bytes = 0;
  }
  if (slice.length > 0) yield slice;
}
