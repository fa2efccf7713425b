import { execFile } from 'node:child_process';
import { fileURLToPath } from 'node:url';
import { promisify } from 'node:util';
import { describe, expect, it } from 'vitest';

const sourceOf = (path: string) => JSON.stringify(fileURLToPath(new URL(`../../src/${path}`, import.meta.url)));

/** In a process of its own, since what is tested changes the whole of it. */
async function printedBy<T>(program: string): Promise<T> {
  const flags = ['--expose-gc', '--import=tsx', '--input-type=module', '-e', program];
  const { stdout, stderr } = await promisify(execFile)(process.execPath, flags, { timeout: 50_000 });
  expect(stderr).toBe('');
  return JSON.parse(stdout) as T;
}

/** Twice fills pages with objects and lets most die. Gives the MB of pages that the next collection frees. */
const strewing = (maxBytes: number) => `
  import { setTimeout as delay } from 'node:timers/promises';
  import { getHeapSpaceStatistics } from 'node:v8';
  import { compactHeapRegularly } from ${sourceOf('cli/broker/heap-compaction.ts')};
  const pagesMb = () => getHeapSpaceStatistics().find((space) => space.space_name === 'old_space').space_size / 1e6;
  let isFinalized;
  globalThis.collections = new FinalizationRegistry(() => (isFinalized = true));
  // In a function, whose frame lets go of the object.
  const watch = () => collections.register({}, undefined);
  compactHeapRegularly(1, ${maxBytes});
  const freedMb = [];
  for (let round = 0; round < 2; round++) {
    const objects = Array.from({ length: 100_000 }, () => Array(24).fill(round));
    isFinalized = false;
    watch();
    gc();
    gc();
    while (!isFinalized) await delay(1);
    // Timers fire in the order in which they are due, so these outlast the interval.
    for (let turn = 0; turn < 5; turn++) await delay(2);
    const beforeMb = pagesMb();
    for (let index = 0; index < objects.length; index++) if (index % 10 !== 0) objects[index] = undefined;
    gc();
    freedMb.push(beforeMb - pagesMb());
    (globalThis.kept ??= []).push(objects);
  }
  console.log(JSON.stringify(freedMb));`;

describe.concurrent("a broker's process", () => {
  it('moves the survivors of its heap together, again and again', async () => {
    const freedMb = await printedBy<number[]>(strewing(2 ** 30));
    expect(Math.min(...freedMb)).toBeGreaterThan(10);
  });

  it('spares a large heap the pause', async () => {
    const [freedMb] = await printedBy<number[]>(strewing(1));
    expect(freedMb).toBeLessThan(10);
  });

  it.runIf(process.platform === 'linux')('hands back the free pages between blocks that are in use', async () => {
    const freedMb = await printedBy<number>(`
      import { setTimeout as delay } from 'node:timers/promises';
      import koffi from 'koffi';
      import { handBackLargeBlocks } from ${sourceOf('platform/malloc-tuning.ts')};
      const libc = koffi.load(null);
      const [malloc, free] = [libc.func('void *malloc(size_t)'), libc.func('void free(void *)')];
      const memset = libc.func('void *memset(void *, int, size_t)');
      handBackLargeBlocks(1);
      const blocks = Array.from({ length: 1000 }, () => memset(malloc(64_000), 1, 64_000));
      const before = process.memoryUsage.rss();
      blocks.forEach((block, index) => index % 10 === 0 || free(block));
      await delay(2);
      console.log((before - process.memoryUsage.rss()) / 1e6);`);
    expect(freedMb).toBeGreaterThan(30);
  });
});
