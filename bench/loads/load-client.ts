import { once } from 'node:events';
import { fileURLToPath } from 'node:url';
import { goProgram } from '../../test/interop/peers/client-programs';
import { Program, run } from '../../test/interop/peers/program';

/** What the clients of a row do, whatever the broker. */
export interface Traffic {
  /** To deliver is to produce while groups read. A catch-up reads from the disk, beside writes to `liveTopic`. */
  readonly action: 'produce' | 'deliver' | 'consume' | 'catch-up';
  readonly recordBytes: number;
  readonly codec: 'plain' | 'lz4' | 'zstd';
  readonly producers: number;
  /** They split the partitions of a stored topic, and are in no group. */
  readonly consumers?: number;
  /** Each has one member. */
  readonly groups?: number;
  /** By default as many as fit in `batchBytes`. */
  readonly recordsPerBatch?: number;
  /** By default one for each of the producer's partitions on that broker. */
  readonly batchesPerRequest?: number;
  /** Makes the producers transactional. */
  readonly batchesPerTransaction?: number;
  /** Each producer has partitions of its own, on one broker. By default each writes to all. */
  readonly splitsPartitions?: boolean;
}

export interface Job extends Traffic {
  readonly broker: string;
  /** As PEM. Turns on TLS. */
  readonly trustedCertificate?: string;
  /** The processes whose CPU time counts as the brokers'. */
  readonly brokerPids: readonly number[];
  readonly topic: string;
  readonly batchBytes: number;
  readonly seconds: number;
  /** Producing stops at this many bytes of requests, even if there is time left. */
  readonly maxBytes: number;
  /** Paces the run, which then gives latencies. By default it goes at full speed. */
  readonly recordsPerSecond?: number;
  /** A paced run with fewer latencies than this goes on, for up to twice its `seconds`. */
  readonly minLatencyCount?: number;
  /** For reading a stored topic: the `acknowledgedRecords` of the job that filled it. */
  readonly storedRecords?: number;
  readonly liveTopic?: string;
  /** For a catch-up: the folders of the stored topic's replicas. */
  readonly evictedFolders?: readonly string[];
}

export interface LoadResult {
  /** Written or read while the clock ran. One that is delivered to several groups counts once. */
  readonly records: number;
  /** With those that were written before the clock started. */
  readonly acknowledgedRecords: number;
  readonly seconds: number;
  readonly clientCpuSeconds: number;
  readonly brokerCpuSeconds: number;
  readonly latencyCount: number;
  readonly p50Ms: number;
  readonly p99Ms: number;
}

let generator: Promise<string> | undefined;

function generatorPath(): Promise<string> {
  return (generator ??= goProgram('load', fileURLToPath(new URL('generator', import.meta.url))));
}

/** Rejects when a record is refused, lost, repeated or out of order. */
export async function runLoad(job: Job): Promise<LoadResult> {
  return JSON.parse((await run(await generatorPath(), [JSON.stringify(job)])).stdout) as LoadResult;
}

/** Meanwhile, new page cache costs what it would without a hypervisor. `generator/spare.go` says why. */
export async function withSparePages(work: () => Promise<void>): Promise<void> {
  const keeper = new Program(await generatorPath(), ['keep-spare-pages']);
  try {
    await Promise.race([once(keeper.child.stdout, 'data'), keeper.ended]);
    if (!keeper.isRunning) throw await keeper.failure();
    await work();
  } finally {
    await keeper.end('SIGTERM');
  }
}
