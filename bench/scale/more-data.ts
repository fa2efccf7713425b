import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { fetchApi } from '../../src/protocol/apis/fetch';
import { produceApi } from '../../src/protocol/apis/produce';
import { ErrorCode } from '../../src/protocol/error-codes';
import { lastOffsetOf } from '../../src/protocol/records/batch-header';
import { BrokerCluster } from '../../test/interop/peers/broker-cluster';
import type { BrokerProcess } from '../../test/interop/peers/broker-process';
import { run } from '../../test/interop/peers/program';
import { partitionFolder } from '../../test/interop/peers/stored-log';
import { makeBatch } from '../../test/support/batches';
import { WireClient } from '../../test/support/wire-client';
import { startLoneBroker } from '../contenders';
import { residentMbOf } from '../process-usage';
import type { Schedule } from '../schedule';

const SMALL_ROW = 'more data, 1 GB';
const LARGE_ROW = 'more data, 10 GB';
const TOPIC = 'long';
/** Just over `index.interval.bytes`, so that the indexes are as large as they get. */
const BATCH = makeBatch(['v'.repeat(4100)]);
const WRITES_IN_FLIGHT = 200;
const FETCHES = 2000;
const FETCH_BYTES = 64 * 1024;
const COMPARED = [
  ['cleanStartMs', 'a clean start'],
  ['coldFetchMs', 'a fetch from the disk'],
  ['cachedFetchMs', 'a fetch from the page cache'],
  ['readerMb', 'memory'],
] as const;

interface Filled {
  readonly row: string;
  readonly broker: BrokerProcess;
  readonly endOffset: number;
}

async function fill(broker: BrokerProcess, bytes: number): Promise<number> {
  await new BrokerCluster([broker]).createTopic(TOPIC);
  const client = await WireClient.connect(broker.port);
  const request = { acks: -1, timeoutMs: 60_000, topicData: [{ name: TOPIC, partitionData: [{ records: BATCH }] }] };
  let count = 0;
  for (; count * BATCH.length < bytes; count += WRITES_IN_FLIGHT) {
    const replies = Array.from({ length: WRITES_IN_FLIGHT }, () => client.send(produceApi, 12, request));
    for (const { responses } of await Promise.all(replies)) {
      const { errorCode } = responses[0].partitionResponses[0];
      if (errorCode !== ErrorCode.NONE) throw new Error(`A write failed with error code ${errorCode}.`);
    }
  }
  await client.close();
  await broker.stop();
  return count;
}

/** Or the small log would be read from memory, and only the large one from the disk. */
async function dropFromPageCache(folder: string): Promise<void> {
  for (const name of readdirSync(folder)) await run('dd', [`if=${join(folder, name)}`, 'iflag=nocache', 'count=0']);
}

/** The mean, since a median would hide the fetches that load an index. */
async function meanFetchMs(client: WireClient, offsets: readonly number[]): Promise<number> {
  const startMs = performance.now();
  for (const fetchOffset of offsets) {
    const topics = [{ topic: TOPIC, partitions: [{ partition: 0, fetchOffset, partitionMaxBytes: FETCH_BYTES }] }];
    const [{ errorCode, records }] = (await client.send(fetchApi, 12, { topics })).responses[0].partitions;
    if (!records?.length || lastOffsetOf(records, 0) !== fetchOffset) {
      throw new Error(`A fetch missed offset ${fetchOffset}, with error code ${errorCode}.`);
    }
  }
  return (performance.now() - startMs) / offsets.length;
}

async function restartAndRead(schedule: Schedule, run: number, { row, broker, endOffset }: Filled): Promise<void> {
  await dropFromPageCache(partitionFolder(broker, TOPIC));
  await broker.start();
  const client = await WireClient.connect(broker.port);
  const offsets = Array.from({ length: FETCHES }, () => Math.floor(Math.random() * endOffset));
  const coldFetchMs = await meanFetchMs(client, offsets);
  const cachedFetchMs = await meanFetchMs(client, offsets);
  const readerMb = residentMbOf(broker.pid, 'peak');
  schedule.note(run, row, 'Millrace', { cleanStartMs: broker.startTimeMs, coldFetchMs, cachedFetchMs, readerMb });
  await client.close();
  await broker.stop();
}

/** Two brokers with one partition each, on default settings, take turns. */
export async function measureMoreData(schedule: Schedule): Promise<void> {
  if (schedule.chosenForMillrace([SMALL_ROW, LARGE_ROW]).length < 2) return;
  const brokers: BrokerProcess[] = [];
  try {
    const filled: Filled[] = [];
    for (const [row, bytes] of [[SMALL_ROW, 1e9] as const, [LARGE_ROW, 10e9] as const]) {
      const broker = await startLoneBroker('Millrace', schedule.options);
      brokers.push(broker);
      filled.push({ row, broker, endOffset: await fill(broker, bytes) });
    }
    for (const { run } of schedule.turns(1)) {
      for (const each of run % 2 === 0 ? filled : filled.toReversed()) await restartAndRead(schedule, run, each);
    }
  } finally {
    await Promise.all(brokers.map((broker) => broker.close()));
  }
  for (const [metric, name] of COMPARED) {
    const medianOf = (row: string) =>
      schedule.figures.compare(metric).find((each) => each.row === row)!.millrace!.median;
    const dataGrowthFactor = medianOf(LARGE_ROW) / medianOf(SMALL_ROW);
    schedule.figures.add(`more data, ${name}`, 'Millrace', { dataGrowthFactor });
  }
}
