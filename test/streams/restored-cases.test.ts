import { expect, test } from 'vitest';
import { toByteString } from '../../src/streams/state/byte-strings';
import type { Output } from '../../src/streams/task/sink';
import { topicName } from '../../src/streams/topology/graph';
import { BuiltTopology } from '../../src/streams/topology/topology';
import { CASES } from '../interop/streams-differential/cases';
import { randomInputs } from '../interop/streams-differential/inputs';
import { ourTopology } from '../interop/streams-differential/our-topology';
import { pick, planOf, type Plan, type RecordInput } from '../interop/streams-differential/plan';
import { seededRandom } from '../support/seeded-random';
import { restoredTask, prepareCommit } from './cached-task';

const SEED_COUNT = 3;
const INPUTS_PER_COMMIT = 7;

/** What each step writes. With `restarts`, the tasks start over from their changelogs after each commit. */
async function run(plan: Plan, inputs: RecordInput[], { mayCache = false, restarts = false }) {
  const { subTopologies } = BuiltTopology.from('test', ourTopology(plan));
  const readers = new Map(
    subTopologies.flatMap(({ id, sourceTopics }) => sourceTopics.map((topic) => [topicName(topic, 'app'), id])),
  );
  const sent: Output[] = [];
  const start = (streamTimes: number[]) =>
    subTopologies.map((each) => restoredTask(each, sent, { mayCache, streamTimeMs: streamTimes[each.id] ?? -1 }));
  let [tasks, readCount] = [start([]), 0];
  const drain = () => {
    while (readCount < sent.length) {
      const { topic, key, value, timestamp } = sent[readCount++]!;
      const reader = tasks[readers.get(topic) ?? -1];
      reader?.finishBacklog();
      reader?.feed(key, value, timestamp, topic, readCount);
    }
  };
  for (let first = 0; first < inputs.length; first += INPUTS_PER_COMMIT) {
    sent.push(...inputs.slice(first, first + INPUTS_PER_COMMIT));
    while (readCount < sent.length) {
      drain();
      for (const { task } of tasks) await prepareCommit(task);
    }
    if (restarts) tasks = start(tasks.map(({ task }) => task.streamTimeMs));
  }
  const text = (field: Output['key']) => (field === null ? null : toByteString(field));
  return plan.map((_, step) =>
    sent
      .filter(({ topic }) => topic === `out-${step}`)
      .map(({ key, value, timestamp }) => `${text(key)}=${text(value)} at ${timestamp}`),
  );
}

/** A global table has no changelog, and a punctuation starts anew with its task. */
const isRestorable = ({ op, everyMs }: Plan[number]) => op !== 'globalTable' && everyMs === undefined;

const cases = CASES.filter(([, build]) => planOf(build(seededRandom(1))).every(isRestorable));

test.for(cases)('restarts from the changelogs change no result: %s', async ([name, build]) => {
  for (let seed = 1; seed <= SEED_COUNT; seed++) {
    const random = seededRandom(seed * 1_000_000 + pick(name, 1_000_000));
    const plan = planOf(build(random));
    const inputs = randomInputs(plan, random).filter((input) => 'key' in input);
    const mayCache = seed % 2 === 1;
    const expected = await run(plan, inputs, { mayCache });
    expect(expected.flat().length).toBeGreaterThan(0);
    expect(await run(plan, inputs, { mayCache, restarts: true }), `seed ${seed}`).toEqual(expected);
  }
});
