import { Command, InvalidArgumentError, Option } from 'commander';
import { hasWork, isPossibleMix, WORKS, type Work } from './plan';
import { REMOVED_RULES } from './removed-rules';
import { describeFailure, totalTally } from './runner/report';
import { runSeeds } from './runner/run-seeds';

const SEEDS_PER_REPORT = 250;

interface Flags {
  readonly seeds: number;
  readonly from: number;
  readonly seed?: number;
  readonly work?: Work[];
  readonly processes?: number;
  readonly trace?: true;
  readonly tally?: true;
  readonly without?: string;
}

function positiveNumber(text: string) {
  if (!/^[1-9]\d{0,8}$/.test(text)) throw new InvalidArgumentError('It must be a whole number from 1 to 999999999.');
  return Number(text);
}

function chosenSeeds({ seed, seeds: count, from, work = [] }: Flags) {
  if (seed) return [seed];
  if (!isPossibleMix(work)) command.error(`error: no seed has all of this work: ${work.join(', ')}`);
  const seeds: number[] = [];
  for (let next = from; seeds.length < count; next++) if (hasWork(next, work)) seeds.push(next);
  return seeds;
}

const command: Command = new Command('npm run simulate --')
  .description('Runs clusters of real brokers through simulated faults. See docs/simulator.md.')
  .option('--seeds <count>', 'how many seeds to run', positiveNumber, 200)
  .option('--from <seed>', 'the first of them', positiveNumber, 1)
  .addOption(new Option('--seed <seed>', 'run this one alone').argParser(positiveNumber).conflicts(['seeds', 'from']))
  .addOption(new Option('--work <kinds...>', 'skip the seeds that lack any of these').choices(WORKS).conflicts('seed'))
  .option('--processes <count>', 'how many to run at once (default: one for each core)', positiveNumber)
  .option('--trace', 'print the whole trace of each seed')
  .option('--tally', 'print how often each kind of fault and work occurred')
  .addOption(
    new Option('--without <rule>', 'take a safety rule out of the brokers').choices(Object.keys(REMOVED_RULES)),
  )
  .parse();
const flags = command.opts<Flags>();

const startMs = performance.now();
const elapsedSeconds = () => Math.round((performance.now() - startMs) / 1000);
let doneCount = 0;
const outcomes = await runSeeds(chosenSeeds(flags), {
  patches: flags.without ? REMOVED_RULES[flags.without]!.patches : [],
  processCount: flags.processes,
  keepsWholeTrace: flags.trace,
  onOutcome(outcome) {
    if (outcome.failure) console.log(`${describeFailure(outcome, flags.without)}\n`);
    else if (flags.trace) console.log(`${outcome.trace.join('\n')}\nSeed ${outcome.seed} passed: ${outcome.digest}\n`);
    if (++doneCount % SEEDS_PER_REPORT === 0) console.log(`${doneCount} seeds run in ${elapsedSeconds()} s`);
  },
});

if (flags.tally) {
  for (const [kind, count] of [...totalTally(outcomes)].sort()) console.log(`${String(count).padStart(9)} ${kind}`);
}
const failedSeeds = outcomes.filter(({ failure }) => failure).map(({ seed }) => seed);
console.log(`${outcomes.length - failedSeeds.length} of ${outcomes.length} seeds passed in ${elapsedSeconds()} s.`);
if (failedSeeds.length > 0) {
  console.log(`Failed: ${failedSeeds.join(' ')}`);
  process.exitCode = 1;
}
