import { Command, Option } from 'commander';
import { wholeNumber } from '../../src/cli/shell/options';
import { fuzz, plan, replayOf, type Tally } from './runner/fuzz';
import type { Finding } from './runner/job';
import { TARGET_NAMES, type TargetName } from './shares';
import { CASES_PER_ROUND } from './target';

const MAX_SEED = 2 ** 30;

const command = new Command('npm run fuzz --')
  .option('--cases <count>', 'how many, over all targets', wholeNumber(1, MAX_SEED), 50_000)
  .option('--first-seed <seed>', `rounded down to a multiple of ${CASES_PER_ROUND}`, wholeNumber(0, MAX_SEED), 0)
  .addOption(new Option('--target <names...>', 'only these').choices(TARGET_NAMES))
  .option('--replay <seed>', 'run one case of one target again', wholeNumber(0, 2 * MAX_SEED))
  .parse();
const flags = command.opts<{ cases: number; firstSeed: number; target?: TargetName[]; replay?: number }>();
if (flags.replay !== undefined && flags.target?.length !== 1) command.error('--replay needs one --target.');

function onFinding({ target, seed, kind, detail }: Finding) {
  console.log(`${kind}: npm run fuzz -- --target ${target} --replay ${seed}\n${detail}\n`);
}

function rowOf({ cases, cpuMs, outcomes }: Tally) {
  const byFirstWord = new Map<string, number>();
  for (const [outcome, count] of Object.entries(outcomes).sort()) {
    const word = outcome.split(' ')[0]!;
    byFirstWord.set(word, (byFirstWord.get(word) ?? 0) + count);
  }
  const counts = Array.from(byFirstWord, ([word, count]) => `${count} ${word}`).join(', ');
  return `${String(cases).padStart(8)} cases ${(cpuMs / 1000).toFixed(1).padStart(6)} s of CPU   ${counts}`;
}

const jobs =
  flags.replay === undefined
    ? plan(flags.cases, flags.firstSeed - (flags.firstSeed % CASES_PER_ROUND), flags.target)
    : [replayOf(flags.target![0]!, flags.replay)];
const { tallies, findings } = await fuzz(jobs, { onFinding });
for (const [target, tally] of tallies) console.log(`${target.padEnd(12)}${rowOf(tally)}`);
console.log(`${findings.length} findings`);
process.exitCode = findings.length > 0 ? 1 : 0;
