import { join } from 'node:path';
import { build } from 'esbuild';
import { bundle, PROJECT_ROOT } from '../scripts/bundle';
import { run } from '../test/interop/peers/program';
import { summarize, type Metric } from './figures';
import type { Schedule } from './schedule';
import type { KitJob, Leaks, Starts } from './test-kit-program';

const BUILD = join(PROJECT_ROOT, '.cache', 'bench-kit');
const PROGRAM = join(BUILD, 'program.mjs');
const SEEDED = { topics: [{ topic: 'orders', partitionCount: 3 }], records: [{ topic: 'orders', value: 'first' }] };

const STARTS: Readonly<Record<string, { metric: Metric } & Omit<KitJob, 'measure'>>> = {
  '1 broker': { metric: 'kitOneMs', options: {} },
  '3 brokers': { metric: 'kitThreeMs', options: { brokers: 3 } },
  '1 broker, seeded': { metric: 'kitOtherMs', options: SEEDED },
  '1 broker in a folder': { metric: 'kitOtherMs', options: {}, inFolder: true },
  '1 broker in a worker': { metric: 'kitOtherMs', options: { worker: true } },
};
const IMPORT_ROW = 'test kit, import';
const LEAK_ROWS = { 'test kit, 200 rounds of 1 broker': 1, 'test kit, 200 rounds of 3 brokers': 3 };

const rowsOf = (name: string) => [`test kit, ${name}, first start`, `test kit, ${name}, later starts`] as const;

async function measure<Result>(job: KitJob): Promise<Result> {
  // Code that V8 compiles or discards meanwhile would pass for a leak, or hide one.
  const flags = job.measure === 'leaks' ? ['--expose-gc', '--no-opt', '--no-sparkplug', '--no-flush-bytecode'] : [];
  const args = [...flags, PROGRAM, join(BUILD, 'testing.js'), JSON.stringify(job)];
  return JSON.parse((await run(process.execPath, args)).stdout) as Result;
}

/** Each run is a new process on the built package, so its first start pays for loading and compiling all that it uses. */
export async function measureTestKit(schedule: Schedule): Promise<void> {
  const chosen = schedule.chosenForMillrace([
    IMPORT_ROW,
    ...Object.keys(STARTS).flatMap(rowsOf),
    ...Object.keys(LEAK_ROWS),
  ]);
  if (chosen.length === 0) return;
  await bundle(BUILD);
  const entryPoints = [join(PROJECT_ROOT, 'bench/test-kit-program.ts')];
  await build({ entryPoints, outfile: PROGRAM, bundle: true, platform: 'node', format: 'esm' });

  for (const { run: runNumber } of schedule.turns(Math.min(schedule.options.warmUps, 1))) {
    for (const [index, [name, { metric, ...job }]] of Object.entries(STARTS).entries()) {
      const [firstRow, laterRow] = rowsOf(name);
      const timesImport = index === 0 && chosen.includes(IMPORT_ROW);
      if (!timesImport && !chosen.includes(firstRow) && !chosen.includes(laterRow)) continue;
      const { importMs, firstMs, laterMs } = await measure<Starts>({ measure: 'starts', ...job });
      if (timesImport) schedule.note(runNumber, IMPORT_ROW, 'Millrace', { kitOtherMs: importMs });
      schedule.note(runNumber, firstRow, 'Millrace', { [metric]: firstMs });
      schedule.note(runNumber, laterRow, 'Millrace', { [metric]: summarize(laterMs)!.median });
    }
  }
  for (const [row, brokers] of Object.entries(LEAK_ROWS)) {
    if (!chosen.includes(row)) continue;
    const { handles, grownKb } = await measure<Leaks>({ measure: 'leaks', options: { brokers } });
    schedule.note(1, row, 'Millrace', { kitLeakedHandles: handles, kitGrownKb: grownKb });
  }
}
