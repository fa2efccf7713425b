import type { Contender } from '../figures';
import type { Schedule } from '../schedule';
import type { Arena, Settings } from './arena';
import { linesOfWords, orders } from './inputs';
import { startWorker, type Worker } from './workers';

/** For each of `--seconds`. */
const RECORDS_PER_SECOND = 250_000;
/** There are many rows, and each run starts an application, so they get a third of `--runs`. */
const RUNS_DIVISOR = 3;

const LOADS = { 'word count': linesOfWords, 'windowed sum': orders };
const TUNINGS = { defaults: {}, '10 MiB and 1 s': { cacheBytes: 10 * 2 ** 20, commitIntervalMs: 1000 } };

const ROWS = (Object.keys(LOADS) as (keyof typeof LOADS)[]).flatMap((load) =>
  (['at_least_once', 'exactly_once_v2'] as const).flatMap((guarantee) =>
    Object.entries(TUNINGS).map(([name, tuning]) => ({
      row: `streams, ${load}, ${guarantee}, ${name}`,
      load,
      settings: { guarantee, ...tuning } satisfies Settings,
    })),
  ),
);

export const SPEED_ROWS = ROWS.map(({ row }) => row);

/** Each library has one process for all its runs, which first runs each topology with each guarantee unmeasured. */
export async function measureSpeed(schedule: Schedule, arena: Arena): Promise<void> {
  const { options } = schedule;
  const rows = ROWS.filter(({ row }) => schedule.isChosen(row));
  if (rows.length === 0) return;
  const count = options.seconds * RECORDS_PER_SECOND;
  const inputs = new Map(rows.map(({ load }) => [load, LOADS[load](count)]));
  const warmUpRows = [
    ...new Map(rows.toReversed().map((each) => [each.load + each.settings.guarantee, each])).values(),
  ];
  const workers = new Map<Contender, Worker>();
  try {
    for (const contender of schedule.contenders) workers.set(contender, await startWorker(contender, options.cpuProf));
    for (const { run, order } of schedule.turns(Math.min(options.warmUps, 1))) {
      if (run > Math.ceil(options.runs / RUNS_DIVISOR)) break;
      for (const { row, load, settings } of run < 1 ? warmUpRows : rows) {
        const input = inputs.get(load)!;
        for (const contender of order) {
          const job = await arena.newJob(input, settings);
          const { seconds, cpuSeconds } = await workers.get(contender)!.run(job);
          await arena.check(job, input);
          await arena.discard(job);
          schedule.note(run, row, contender, {
            streamsThousandsPerSecond: input.count / seconds / 1000,
            streamsCpuMicros: (1e6 * cpuSeconds) / input.count,
          });
        }
      }
    }
  } finally {
    await Promise.all([...workers.values()].map((worker) => worker.close()));
  }
}
