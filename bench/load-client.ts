import { fileURLToPath } from 'node:url';
import { goProgram } from '../test/interop/peers/client-programs';
import { run } from '../test/interop/peers/program';

export interface Job {
  readonly action: 'create' | 'delete' | 'produce' | 'consume' | 'latency';
  readonly broker: string;
  readonly topic: string;
  readonly partitions: number;
  readonly replicas: number;
  readonly codec: 'plain' | 'lz4';
  readonly recordBytes: number;
  readonly batchBytes: number;
  readonly seconds: number;
  /** Producing stops at this many bytes of values, even if there is time left. */
  readonly maxBytes: number;
  readonly recordsPerSecond: number;
  /** For consuming: the `records` of the producer's result. */
  readonly expectedRecords?: number;
}

export interface LoadResult {
  readonly records: number;
  readonly seconds: number;
  readonly cpuSeconds: number;
  readonly p50Ms: number;
  readonly p99Ms: number;
}

/** Rejects when a record is refused, lost, repeated or out of order. */
export async function runLoad(job: Job): Promise<LoadResult> {
  const program = await goProgram('load', fileURLToPath(new URL('load', import.meta.url)));
  return JSON.parse((await run(program, [JSON.stringify(job)])).stdout) as LoadResult;
}
