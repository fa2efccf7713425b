import { fork, type ChildProcess } from 'node:child_process';
import { availableParallelism, constants, getPriority, setPriority } from 'node:os';
import type { Outcome } from '../simulation';
import { bundleWorker, type Patch } from './bundle';

/** In real time. Only a loop that never yields takes this long. */
const SEED_LIMIT_MS = 300_000;

/** Virtual time can wait, so tests that run on real time beside it go first. */
const NICENESS = 5;

export interface Order {
  readonly seed: number;
  readonly keepsWholeTrace: boolean;
}

interface RunOptions {
  readonly patches?: readonly Patch[];
  readonly processCount?: number;
  readonly keepsWholeTrace?: boolean;
  /** Returning true skips the seeds that haven't begun. */
  onOutcome?(outcome: Outcome): boolean | void;
}

export const seedRange = (first: number, count: number) => Array.from({ length: count }, (_, index) => first + index);

function startWorker(path: string) {
  const execArgv = ['--enable-source-maps', '--max-semi-space-size=64'];
  const worker = fork(path, { execArgv, serialization: 'advanced' });
  if (worker.pid) setPriority(worker.pid, Math.min(getPriority() + NICENESS, constants.priority.PRIORITY_LOW));
  return worker;
}

function runOn(worker: ChildProcess, order: Order) {
  return new Promise<Outcome>((resolve, reject) => {
    const watchdog = setTimeout(() => worker.kill('SIGKILL'), SEED_LIMIT_MS);
    const onExit = (code: number | null, signal: string | null) => {
      clearTimeout(watchdog);
      reject(new Error(`Seed ${order.seed} hung, or ended its process (${signal ?? code})`));
    };
    worker.once('exit', onExit).once('message', (outcome: Outcome) => {
      clearTimeout(watchdog);
      worker.off('exit', onExit);
      resolve(outcome);
    });
    worker.send(order);
  });
}

/** Spreads the seeds over child processes. The outcomes are in the order of the seeds. */
export async function runSeeds(seeds: readonly number[], options: RunOptions = {}) {
  const { patches = [], processCount = availableParallelism(), keepsWholeTrace = false } = options;
  const bundle = await bundleWorker(patches);
  const workers = seeds.slice(0, processCount).map(() => startWorker(bundle.path));
  const outcomes: Outcome[] = [];
  let nextIndex = 0;
  const work = async (worker: ChildProcess) => {
    while (nextIndex < seeds.length) {
      const index = nextIndex++;
      const outcome = (outcomes[index] = await runOn(worker, { seed: seeds[index]!, keepsWholeTrace }));
      if (options.onOutcome?.(outcome) === true) nextIndex = seeds.length;
    }
  };
  try {
    await Promise.all(workers.map(work));
  } finally {
    for (const worker of workers) worker.kill('SIGKILL');
    bundle.remove();
  }
  return outcomes;
}
