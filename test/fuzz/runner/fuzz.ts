import { fork, type ChildProcess } from 'node:child_process';
import { readFileSync, writeFileSync } from 'node:fs';
import { PROJECT_ROOT } from '../../../scripts/bundle';
import { bundleWorker, type Patch } from '../../simulator/runner/bundle';
import { SHARES, TARGET_NAMES, type TargetName } from '../shares';
import { CASES_PER_ROUND, type FindingKind } from '../target';
import type { Finding, Job, JobResult } from './job';

const HEAP_LIMIT_MIB = 384;
/** A round's setup loads code, and may wait for a busy machine. */
const SETUP_LIMIT_MS = 50_000;
const HANG_MS = 20_000;
const WATCH_INTERVAL_MS = 100;

interface FuzzOptions {
  /** Planted in the bundle, not in the sources. */
  readonly patches?: readonly Patch[];
  readonly onFinding?: (finding: Finding) => void;
}

export interface Tally {
  readonly outcomes: Record<string, number>;
  cases: number;
  cpuMs: number;
}

/** The cases, divided among the targets by their shares. The first seed begins a round. */
export function plan(cases: number, firstSeed = 0, targets: readonly TargetName[] = TARGET_NAMES): Job[] {
  const allShares = targets.reduce((sum, target) => sum + SHARES[target], 0);
  return targets.flatMap((target) => {
    const own = Math.ceil((cases * SHARES[target]) / allShares);
    return Array.from({ length: Math.ceil(own / CASES_PER_ROUND) }, (_, round) => ({
      target,
      firstSeed: firstSeed + round * CASES_PER_ROUND,
      count: Math.min(CASES_PER_ROUND, own - round * CASES_PER_ROUND),
    }));
  });
}

/** The case, after those of its round that came before it. */
export function replayOf(target: TargetName, seed: number): Job {
  const earlier = seed % CASES_PER_ROUND;
  return { target, firstSeed: seed - earlier, count: earlier + 1 };
}

/** Runs the jobs in a child process, and in a new one after each finding, which also ends its job. */
export async function fuzz(jobs: readonly Job[], { patches = [], onFinding }: FuzzOptions = {}) {
  const bundle = await bundleWorker(patches, 'test/fuzz/runner/worker.ts');
  const tallies = new Map<TargetName, Tally>();
  const findings: Finding[] = [];
  let worker: Worker | undefined;
  try {
    for (const job of jobs) {
      worker ??= new Worker(bundle.path);
      const { outcomes, cpuMs, finding } = await worker.run(job);
      const tally = tallies.get(job.target) ?? { outcomes: {}, cases: 0, cpuMs: 0 };
      tallies.set(job.target, tally);
      tally.cpuMs += cpuMs;
      for (const [outcome, count] of Object.entries(outcomes)) {
        tally.outcomes[outcome] = (tally.outcomes[outcome] ?? 0) + count;
        tally.cases += count;
      }
      if (finding === undefined) continue;
      findings.push(finding);
      onFinding?.(finding);
      await worker.end();
      worker = undefined;
    }
  } finally {
    await worker?.end();
    bundle.remove();
  }
  return { tallies, findings };
}

class Worker {
  private readonly child: ChildProcess;
  private readonly progressPath: string;
  private readonly ended: Promise<unknown>;
  private errorText = '';

  constructor(path: string) {
    this.progressPath = `${path}.progress`;
    writeFileSync(this.progressPath, '');
    this.child = fork(path, [this.progressPath], {
      cwd: PROJECT_ROOT,
      execArgv: [`--max-old-space-size=${HEAP_LIMIT_MIB}`, '--enable-source-maps'],
      stdio: ['ignore', 'inherit', 'pipe', 'ipc'],
    });
    this.child.stderr!.on('data', (chunk) => (this.errorText = (this.errorText + chunk).slice(0, 4000)));
    this.ended = new Promise((resolve) => this.child.on('close', resolve));
  }

  run(job: Job): Promise<JobResult> {
    const { child, progressPath } = this;
    writeFileSync(progressPath, '');
    const progress = () => readFileSync(progressPath, 'latin1');
    let watch: NodeJS.Timeout;
    return new Promise<JobResult>((resolve) => {
      const fail = (kind: FindingKind, detail: string) =>
        resolve({
          outcomes: {},
          cpuMs: 0,
          finding: { target: job.target, seed: Number(progress() || job.firstSeed), kind, detail },
        });
      let [last, stillMs] = ['', 0];
      watch = setInterval(() => {
        const now = progress();
        [last, stillMs] = [now, now === last ? stillMs + WATCH_INTERVAL_MS : 0];
        if (stillMs >= (now === '' ? SETUP_LIMIT_MS : (job.hangMs ?? HANG_MS)))
          fail('hang', `The case didn't end within ${stillMs} ms`);
      }, WATCH_INTERVAL_MS);
      const onClose = (code: number | null, signal: string | null) =>
        fail(
          /out of memory/.test(this.errorText) ? 'allocation' : 'crash',
          `The process ended with ${signal ?? code}\n${this.errorText}`,
        );
      child.once('close', onClose).once('message', (result: JobResult) => {
        child.off('close', onClose);
        resolve(result);
      });
      child.send(job);
    }).finally(() => clearInterval(watch));
  }

  async end() {
    this.child.kill('SIGKILL');
    await this.ended;
  }
}
