import { readdir } from 'node:fs/promises';
import { setTimeout as delay } from 'node:timers/promises';
import type { BrokerProcess } from '../test/interop/peers/broker-process';
import type { Sample } from './figures';
import { type Job, runLoad } from './load-client';
import type { Options } from './options';
import { cpuSecondsOf } from './process-usage';

/** The most that is ever on disk. It also keeps a run within the page cache. */
const MAX_TOPIC_BYTES = 3e9;
const DELETION_TIMEOUT_MS = 90_000;

/** The steps run in order, on one new topic. */
export interface Workload {
  readonly recordBytes: number;
  readonly codec: Job['codec'];
  readonly steps: readonly { readonly row: string; readonly action: Job['action'] }[];
}

function throughputWorkload(size: string, recordBytes: number, codec: Job['codec']): Workload {
  const actions = ['produce', 'consume'] as const;
  return { recordBytes, codec, steps: actions.map((action) => ({ action, row: `${action} ${size} ${codec}` })) };
}

const WORKLOADS: readonly Workload[] = [
  throughputWorkload('100 B', 100, 'plain'),
  throughputWorkload('100 B', 100, 'lz4'),
  throughputWorkload('1 KiB', 1024, 'plain'),
  throughputWorkload('1 KiB', 1024, 'lz4'),
  { recordBytes: 1024, codec: 'plain', steps: [{ action: 'latency', row: 'end-to-end 1 KiB' }] },
];

/** Each up to its last chosen step: there is nothing to consume without producing. */
export function chosenWorkloads({ rows }: Options): Workload[] {
  return WORKLOADS.flatMap((workload) => {
    const last = workload.steps.findLastIndex(({ row }) => rows?.test(row) ?? true);
    return last < 0 ? [] : { ...workload, steps: workload.steps.slice(0, last + 1) };
  });
}

/** Gives a sample for each step's row, and leaves nothing of the topic behind. */
export async function runWorkload(
  broker: BrokerProcess,
  topic: string,
  { recordBytes, codec, steps }: Workload,
  { partitions, batchBytes, seconds, rate }: Options,
): Promise<Map<string, Sample>> {
  const job = {
    ...{ broker: broker.bootstrapServer, topic, partitions },
    ...{ recordBytes, codec, batchBytes, seconds, recordsPerSecond: rate, maxBytes: MAX_TOPIC_BYTES },
  };
  const samples = new Map<string, Sample>();
  await runLoad({ ...job, action: 'create' });
  let expectedRecords: number | undefined;
  for (const { row, action } of steps) {
    const cpuSecondsBefore = cpuSecondsOf(broker.pid);
    const load = await runLoad({ ...job, action, expectedRecords });
    const cpuSeconds = cpuSecondsOf(broker.pid) - cpuSecondsBefore;
    const bytes = load.records * recordBytes;
    expectedRecords = load.records;
    samples.set(row, {
      ...(action !== 'latency' && { megabytesPerSecond: bytes / 1e6 / load.seconds }),
      cpuSecondsPerGb: cpuSeconds / (bytes / 1e9),
      clientCpuPercent: (100 * load.cpuSeconds) / (load.cpuSeconds + cpuSeconds),
      p50Ms: load.p50Ms,
      p99Ms: load.p99Ms,
    });
  }
  await runLoad({ ...job, action: 'delete' });
  await awaitDeletion(broker, topic);
  return samples;
}

/** Or the next run would pay for this one's clearing up. */
async function awaitDeletion(broker: BrokerProcess, topic: string): Promise<void> {
  const deadlineMs = performance.now() + DELETION_TIMEOUT_MS;
  while ((await readdir(broker.dataFolder)).some((name) => name.startsWith(`${topic}-`))) {
    if (performance.now() > deadlineMs) throw new Error(`The files of ${topic} are still in ${broker.dataFolder}.`);
    await delay(50);
  }
}
