import { setTimeout as delay } from 'node:timers/promises';
import { crc32c } from '../src/platform/checksum';
import { fetchApi } from '../src/protocol/apis/fetch';
import { ErrorCode } from '../src/protocol/error-codes';
import { buildBatch } from '../src/protocol/records/batch-builder';
import { BATCH_HEADER_BYTES, batchSizeOf, lastOffsetOf, payloadOf } from '../src/protocol/records/batch-header';
import { decodeRecords, type StoredRecord } from '../src/protocol/records/record-reader';
import { BrokerCluster } from '../test/interop/peers/broker-cluster';
import { topicResource } from '../test/support/config-requests';
import { WireClient } from '../test/support/wire-client';
import { startLoneBroker } from './contenders';
import type { Sample } from './figures';
import { forgetPeakMemoryOf, residentMbOf } from './process-usage';
import { produce, produceLatencyDuring } from './produce-probe';
import type { Schedule } from './schedule';

const ROW = 'compacting 10 million keys';
const TOPIC = 'table';
const KEYS = 10_000_000;
const RECORDS_PER_BATCH = 500;
const PROGRESS_INTERVAL_MS = 250;
const LONGEST_COMPACTION_MS = 10 * 60_000;
const HOUR_MS = 3_600_000;

const keyOf = (index: number): string => `key-${String(index).padStart(8, '0')}`;

/** A record for each key. They are two hours old, so that the first record of the present rolls the segment. */
function batchesOfAllKeys(): Buffer[] {
  const timestamp = Date.now() - 2 * HOUR_MS;
  const value = Buffer.from('a short value');
  return Array.from({ length: KEYS / RECORDS_PER_BATCH }, (_, batch) => {
    const keys = Array.from({ length: RECORDS_PER_BATCH }, (_, index) => keyOf(batch * RECORDS_PER_BATCH + index));
    return buildBatch(
      keys.map((key) => ({ timestamp, key: Buffer.from(key), value })),
      crc32c,
    );
  });
}

async function* recordsIn(client: WireClient, partitionMaxBytes: number): AsyncGenerator<StoredRecord[]> {
  for (let fetchOffset = 0; ;) {
    const topics = [{ topic: TOPIC, partitions: [{ partition: 0, fetchOffset, partitionMaxBytes }] }];
    const [{ errorCode, records }] = (await client.send(fetchApi, 12, { topics })).responses[0].partitions;
    if (errorCode !== ErrorCode.NONE) throw new Error(`A fetch failed with error code ${errorCode}.`);
    if (!records?.length) return;
    const isWhole = (at: number) =>
      at + BATCH_HEADER_BYTES <= records.length && at + batchSizeOf(records, at) <= records.length;
    for (let at = 0; isWhole(at); at += batchSizeOf(records, at)) {
      const batch = decodeRecords(records, at, payloadOf(records, at));
      if (typeof batch === 'string') throw new Error(`A batch after offset ${fetchOffset} is ${batch}.`);
      fetchOffset = lastOffsetOf(records, at) + 1;
      if (batch.length > 0) yield batch;
    }
  }
}

async function untilFirstCopiesAreGone(client: WireClient): Promise<void> {
  for (let waitedMs = 0; waitedMs < LONGEST_COMPACTION_MS; waitedMs += PROGRESS_INTERVAL_MS) {
    await delay(PROGRESS_INTERVAL_MS);
    const first = await recordsIn(client, 1).next();
    if (!first.done && first.value[0].offset >= KEYS) return;
  }
  throw new Error('The log was not compacted.');
}

async function checkThatSecondCopiesRemain(client: WireClient): Promise<void> {
  let count = 0;
  for await (const batch of recordsIn(client, 2 ** 20)) {
    for (const { offset, key } of batch.filter((record) => record.offset < 2 * KEYS)) {
      if (offset !== KEYS + count || key?.toString() !== keyOf(count++)) throw new Error(`Offset ${offset} is wrong.`);
    }
  }
  if (count !== KEYS) throw new Error(`${count} keys remain.`);
}

async function compactOnce(schedule: Schedule, batches: readonly Buffer[]): Promise<Sample> {
  const broker = await startLoneBroker('Millrace', schedule.options, { 'log.cleaner.backoff.ms': 100 });
  const cluster = new BrokerCluster([broker]);
  const [writer, reader] = await Promise.all([WireClient.connect(broker.port), WireClient.connect(broker.port)]);
  try {
    await cluster.createTopic(TOPIC, { configs: { 'segment.ms': HOUR_MS, 'min.cleanable.dirty.ratio': 0 } });
    for (const batch of [...batches, ...batches]) await produce(writer, TOPIC, batch);
    forgetPeakMemoryOf(broker.pid);
    const beforeMb = residentMbOf(broker.pid, 'now');
    await cluster.setConfigs(topicResource(TOPIC), { 'cleanup.policy': 'compact' });
    const startMs = performance.now();
    const { p99Ms: compactionP99Ms } = await produceLatencyDuring(untilFirstCopiesAreGone(reader), writer, TOPIC);
    const compactionSeconds = (performance.now() - startMs) / 1000;
    const compactionMb = residentMbOf(broker.pid, 'peak') - beforeMb;
    await checkThatSecondCopiesRemain(reader);
    await broker.stop();
    return { compactionP99Ms, compactionSeconds, compactionMb };
  } finally {
    await Promise.all([writer.close(), reader.close(), broker.close()]);
  }
}

/** One partition holds every key twice when its topic becomes a compacted one, and is written to meanwhile. */
export async function measureManyKeys(schedule: Schedule): Promise<void> {
  if (schedule.chosenForMillrace([ROW]).length === 0) return;
  const batches = batchesOfAllKeys();
  for (const { run } of schedule.turns(0)) schedule.note(run, ROW, 'Millrace', await compactOnce(schedule, batches));
}
