import { beforeAll, expect, test } from 'vitest';
import { WINDOWS_PER_STEP } from '../../../src/streams/state/timed-store';
import { seededRandom } from '../../support/seeded-random';
import { wholeNumberIn } from '../../support/whole-number-in';
import { CASES, stream, tumble } from './cases';
import { eventsOf, expectSameResults, type Run } from './comparison';
import { runOurs, startJava } from './drivers';
import { DIFFERENCES } from './differences';
import { randomInputs } from './inputs';
import { chain, pick, planOf, type Input, type Plan, type Results, type Tree } from './plan';

const SEED_COUNT = wholeNumberIn('STREAMS_SEEDS', 10, 3);
const IS_ON_DISK = wholeNumberIn('STREAMS_ROCKSDB', 0, 0) > 0;

let java: Awaited<ReturnType<typeof startJava>>;
beforeAll(async () => {
  java = await startJava();
  return () => java.stop();
});

async function compare(plan: Plan, inputs: Input[], label: string, isOnDisk = false): Promise<Run> {
  const [theirs, ours] = await Promise.all([
    java.run(plan, inputs, { isOnDisk, isMended: true }),
    runOurs(plan, inputs),
  ]);
  const run = { plan, inputs, java: theirs, ours };
  expectSameResults(run, label);
  return run;
}

const timeout = 60_000 + SEED_COUNT * 10_000;

test.for(CASES)('as in Kafka Streams: %s', { timeout }, async ([name, build]) => {
  const [wanted, seen] = [new Set<string>(), new Set<string>()];
  for (let seed = 1; seed <= SEED_COUNT; seed++) {
    const random = seededRandom(seed * 1_000_000 + pick(name, 1_000_000));
    const plan = planOf(build(random));
    const run = await compare(plan, randomInputs(plan, random), `seed ${seed}`, IS_ON_DISK);
    for (const [event, hasHappened] of eventsOf(run)) {
      wanted.add(event);
      if (hasHappened) seen.add(event);
    }
  }
  expect(seen).toEqual(wanted);
});

test.for<[string, Tree]>([
  ['windows', { op: 'reduce', windows: tumble(5, 0), isFinal: true, javaRetentionMs: 1000 }],
  ['unmatched records', { op: 'leftJoin', other: stream('b'), reach: { beforeMs: 5, afterMs: 5, graceMs: 0 } }],
])('as in Kafka Streams: more %s close at once than go in one step', async ([name, step]) => {
  const count = 2 * WINDOWS_PER_STEP + 1;
  const inputs = Array.from({ length: count + 1 }, (_, index) => ({
    topic: 'a',
    key: `k${10_000 + index}`,
    value: 'v',
    timestamp: index === count ? 50 : Math.floor(index / (1.5 * WINDOWS_PER_STEP)),
  }));
  const { ours } = await compare(planOf(chain(stream(), step)), inputs, name);
  expect(ours.outputs.at(-1)).toHaveLength(count + 1);
});

const differences = DIFFERENCES.map((each) => [each.title, each] as const);

test.for(differences)('unlike Kafka Streams: %s', async ([, { last, inputs, java: theirs, ours }]) => {
  const plan = planOf(last);
  const ofLastStep = ({ outputs }: Results) =>
    outputs.flatMap((made, index) =>
      made.filter(([step]) => step === plan.length - 1).map(([, , value]) => `${index}: ${value}`),
    );
  expect({
    java: ofLastStep(await java.run(plan, inputs, { isOnDisk: true, isMended: false })),
    ours: ofLastStep(await runOurs(plan, inputs)),
  }).toEqual({ java: theirs, ours });
});
