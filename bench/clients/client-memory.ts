import { execFile } from 'node:child_process';
import { fileURLToPath } from 'node:url';
import { promisify } from 'node:util';
import type { MemoryReading } from './client-figures';
import type { Flood } from './client-memory-flood';

/** What docs/producer.md promises beyond the two settings: connections, request buffers and compiled code. */
const FIXED_OVERHEAD_BYTES = 8 * 2 ** 20;

/** Floods producers whose broker has stopped. Gives the most that one grew, and the latest that a send failed. */
export async function measureClientMemory(): Promise<MemoryReading> {
  const program = fileURLToPath(new URL('./client-memory-flood.ts', import.meta.url));
  const { stdout } = await promisify(execFile)(process.execPath, ['--expose-gc', '--import', 'tsx', program], {
    timeout: 300_000,
  });
  const floods = stdout
    .trim()
    .split('\n')
    .map((line) => JSON.parse(line) as Flood);
  return {
    grownMb: Math.max(...floods.map(({ grownBytes }) => grownBytes)) / 1e6,
    allowedMb: (floods[0].budgetBytes + FIXED_OVERHEAD_BYTES) / 1e6,
    lateMs: Math.max(...floods.map(({ lateMs }) => lateMs)),
  };
}
