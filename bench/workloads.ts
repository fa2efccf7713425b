import { readdir } from 'node:fs/promises';
import { setTimeout as delay } from 'node:timers/promises';
import { type BrokerCluster, isInSync, viewFrom } from '../test/interop/peers/broker-cluster';
import type { BrokerProcess } from '../test/interop/peers/broker-process';
import { processIdsOf } from './contenders';
import type { Sample } from './figures';
import { type Job, runLoad } from './load-client';
import type { Options } from './options';
import { cpuSecondsOf } from './process-usage';

/** The most that is ever on disk, in all replicas. It also keeps a run within the page cache. */
const MAX_STORED_BYTES = 3e9;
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

/** Consumers read from leaders alone, so a cluster repeats only one of their rows. */
const REPLICATED_WORKLOADS: readonly Workload[] = WORKLOADS.map((workload) => ({
  ...workload,
  steps: workload.steps
    .filter(({ action, row }) => action !== 'consume' || row === 'consume 1 KiB plain')
    .map((step) => ({ ...step, row: `3 brokers, ${step.row}` })),
}));

/** Each up to its last chosen step: there is nothing to consume without producing. */
export function chosenWorkloads(brokerCount: 1 | 3, isChosen: (row: string) => boolean): Workload[] {
  return (brokerCount === 1 ? WORKLOADS : REPLICATED_WORKLOADS).flatMap((workload) => {
    const last = workload.steps.findLastIndex(({ row }) => isChosen(row));
    return last < 0 ? [] : { ...workload, steps: workload.steps.slice(0, last + 1) };
  });
}

/** Gives a sample for each step's row, and leaves nothing of the topic behind. */
export async function runWorkload(
  cluster: BrokerCluster,
  topic: string,
  { recordBytes, codec, steps }: Workload,
  { partitions, batchBytes, seconds, rate }: Options,
): Promise<Map<string, Sample>> {
  const replicas = cluster.brokers.length;
  const cpuSecondsSoFar = () => processIdsOf(cluster).reduce((sum, pid) => sum + cpuSecondsOf(pid), 0);
  const job = {
    ...{ broker: cluster.anyServing().bootstrapServer, topic, partitions, replicas },
    ...{ recordBytes, codec, batchBytes, seconds, recordsPerSecond: rate, maxBytes: MAX_STORED_BYTES / replicas },
  };
  const samples = new Map<string, Sample>();
  await runLoad({ ...job, action: 'create' });
  let expectedRecords: number | undefined;
  for (const { row, action } of steps) {
    const cpuSecondsBefore = cpuSecondsSoFar();
    const load = await runLoad({ ...job, action, expectedRecords });
    const cpuSeconds = cpuSecondsSoFar() - cpuSecondsBefore;
    // A cluster that had dropped a follower would have done less work.
    if (!(await viewFrom(cluster.anyServing())).partitions.every(isInSync)) throw new Error(`An ISR shrank in ${row}.`);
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
  for (const broker of cluster.brokers) await awaitDeletion(broker, topic);
  return samples;
}

/** Or the next run would pay for this one's clearing up. */
export async function awaitDeletion(broker: BrokerProcess, topic: string): Promise<void> {
  const deadlineMs = performance.now() + DELETION_TIMEOUT_MS;
  while ((await readdir(broker.dataFolder)).some((name) => name.startsWith(`${topic}-`))) {
    if (performance.now() > deadlineMs) throw new Error(`The files of ${topic} are still in ${broker.dataFolder}.`);
    await delay(50);
  }
}
