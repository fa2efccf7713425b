import { mkdtempSync, rmSync } from 'node:fs';
import { createRequire } from 'node:module';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import type * as Kit from '../src/testing/start-cluster';
import { collectGarbage, watchHandles } from '../test/testing/open-handles';

// One measurement in a new process. The arguments are the built kit's path and a job, and it prints the result as JSON.

export interface KitJob {
  readonly measure: 'starts' | 'leaks';
  readonly options: Kit.ClusterOptions;
  readonly inFolder?: boolean;
}

export interface Starts {
  readonly importMs: number;
  readonly firstMs: number;
  readonly laterMs: number[];
}

export interface Leaks {
  readonly handles: number;
  readonly grownKb: number;
}

const LATER_STARTS = 10;
const ROUNDS = 200;

const { measure, options, inFolder } = JSON.parse(process.argv[3]!) as KitJob;
const importStartMs = performance.now();
const { startCluster } = createRequire(import.meta.url)(process.argv[2]!) as typeof Kit;
const importMs = performance.now() - importStartMs;

/** The milliseconds that each start took. */
async function rounds(count: number): Promise<number[]> {
  const durations: number[] = [];
  while (durations.length < count) {
    const folder = inFolder ? mkdtempSync(join(tmpdir(), 'millrace-bench-')) : undefined;
    const startMs = performance.now();
    const cluster = await startCluster({ ...options, folder });
    durations.push(performance.now() - startMs);
    await cluster.close();
    if (folder) rmSync(folder, { recursive: true });
  }
  return durations;
}

async function usedBytes(): Promise<number> {
  await collectGarbage();
  const { heapUsed, external } = process.memoryUsage();
  return heapUsed + external;
}

async function starts(): Promise<Starts> {
  const [firstMs, ...laterMs] = await rounds(1 + LATER_STARTS);
  return { importMs, firstMs: firstMs!, laterMs };
}

async function leaks(): Promise<Leaks> {
  // Compiled code fills the heap at first.
  await rounds(ROUNDS);
  const openHandles = watchHandles();
  const bytesBefore = await usedBytes();
  await rounds(ROUNDS);
  return { handles: (await openHandles()).length, grownKb: ((await usedBytes()) - bytesBefore) / 1000 };
}

console.log(JSON.stringify(await (measure === 'starts' ? starts() : leaks())));
