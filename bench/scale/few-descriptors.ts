import { readdirSync } from 'node:fs';
import { fetchApi } from '../../src/protocol/apis/fetch';
import { produceApi } from '../../src/protocol/apis/produce';
import { ErrorCode } from '../../src/protocol/error-codes';
import { BrokerCluster } from '../../test/interop/peers/broker-cluster';
import type { BrokerProcess } from '../../test/interop/peers/broker-process';
import { startMillraceThrough } from '../../test/interop/peers/millrace';
import { askOnce } from '../../test/interop/peers/one-request';
import { makeBatch, valuesIn } from '../../test/support/batches';
import { residentMbOf } from '../process-usage';
import type { Schedule } from '../schedule';

const ROW = '10,000 partitions with ulimit -n 1024';
const TOPICS = Array.from({ length: 10 }, (_, index) => `wide-${index}`);
const PARTITIONS = Array.from({ length: 1000 }, (_, index) => index);
const TIMEOUT_MS = 120_000;
const SAMPLE_INTERVAL_MS = 50;

const valueOf = (topic: string, partition: number, round: number): string => `${topic} ${partition} ${round}`;

async function writeToAll(broker: BrokerProcess, round: number): Promise<void> {
  for (const name of TOPICS) {
    const partitionData = PARTITIONS.map((index) => ({ index, records: makeBatch([valueOf(name, index, round)]) }));
    const request = { acks: -1, timeoutMs: TIMEOUT_MS, topicData: [{ name, partitionData }] };
    const { responses } = await askOnce(broker, produceApi, 12, request, TIMEOUT_MS);
    const failed = responses[0].partitionResponses.find(({ errorCode }) => errorCode !== ErrorCode.NONE);
    if (failed) throw new Error(`A write to ${name}-${failed.index} failed with error code ${failed.errorCode}.`);
  }
}

async function checkAll(broker: BrokerProcess, rounds: readonly number[]): Promise<void> {
  for (const topic of TOPICS) {
    const partitions = PARTITIONS.map((partition) => ({ partition, fetchOffset: 0, partitionMaxBytes: 65_536 }));
    const { responses } = await askOnce(broker, fetchApi, 12, { topics: [{ topic, partitions }] }, TIMEOUT_MS);
    for (const partition of PARTITIONS) {
      const { errorCode, records } = responses[0].partitions[partition];
      if (valuesIn(records).join() === rounds.map((round) => valueOf(topic, partition, round)).join()) continue;
      throw new Error(`${topic}-${partition} lacks records, with error code ${errorCode}.`);
    }
  }
}

/** Every partition is written and read, before and after a clean stop and a kill. */
export async function measureFewDescriptors(schedule: Schedule): Promise<void> {
  if (schedule.chosenForMillrace([ROW]).length === 0) return;
  const broker = await startMillraceThrough(['sh', '-c', 'ulimit -n 1024 && exec "$@"', 'sh']);
  const peaks = { openDescriptors: 0, wideAnonymousMb: 0 };
  const sampling = setInterval(() => {
    if (!broker.isServing) return;
    peaks.openDescriptors = Math.max(peaks.openDescriptors, readdirSync(`/proc/${broker.pid}/fd`).length);
    peaks.wideAnonymousMb = Math.max(peaks.wideAnonymousMb, residentMbOf(broker.pid, 'anonymous'));
  }, SAMPLE_INTERVAL_MS);
  try {
    const cluster = new BrokerCluster([broker]);
    for (const topic of TOPICS) await cluster.createTopic(topic, { partitions: PARTITIONS.length });
    await writeToAll(broker, 0);
    await checkAll(broker, [0]);
    await broker.stop();
    await broker.start();
    const cleanStartMs = broker.startTimeMs;
    await writeToAll(broker, 1);
    await broker.kill();
    await broker.start();
    await checkAll(broker, [0, 1]);
    schedule.note(1, ROW, 'Millrace', { ...peaks, cleanStartMs });
  } finally {
    clearInterval(sampling);
    await broker.close();
  }
}
