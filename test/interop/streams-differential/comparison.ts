import { expect } from 'vitest';
import type { JavaResults } from './drivers';
import type { Input, Output, Plan, Results } from './plan';

type Step = Plan[number];

export interface Run {
  plan: Plan;
  inputs: Input[];
  java: JavaResults;
  ours: Results & { lateCounts: number[] };
}

/** Java's stores count retention from their latest window's start, and ours from the latest record. */
function withinRetention(rows: string[], { windows, retentionMs }: Step, inputs: Input[]): string[] {
  if (windows === undefined || windows.type === 'session') return rows;
  const isSliding = windows.type === 'sliding';
  const times = inputs.map((input) =>
    'key' in input && input.key !== null && !(isSliding && input.value === null) ? input.timestamp : 0,
  );
  const expiredAt = Math.max(...times) - (retentionMs ?? (isSliding ? 2 : 1) * windows.sizeMs + windows.graceMs);
  return rows.filter((row) => Number(/@(\d+)/.exec(row)?.[1]) > expiredAt);
}

function expectSameStores({ plan, inputs, java, ours }: Run, label: string) {
  for (const step of plan) {
    if (step.name === undefined) continue;
    let [expected = [], actual = []] = [java.stores[step.name], ours.stores[step.name]];
    expected = withinRetention(expected, step, inputs);
    // Ours keeps sliding windows for longer than it must.
    if (step.windows?.type === 'sliding') actual = withinRetention(actual, step, inputs);
    // In Java, the order of all keys' windows depends on the store.
    if (step.windows !== undefined || step.store === 'window')
      [expected, actual] = [expected.toSorted(), actual.toSorted()];
    expect(actual, `${label}: the store ${step.name}`).toEqual(expected);
  }
}

function startOf(windowedKey: string | null): number {
  return Number(Buffer.from(windowedKey?.slice(-8) ?? '', 'latin1').readBigInt64BE());
}

/** Java has no side output, but counts a drop for each window that a record is too late for, and for a missing key. */
function expectSameLateRecords({ plan, inputs, java, ours }: Run, label: string) {
  const [, step] = plan;
  if (plan.length !== 2 || step?.windows === undefined || step.isRegrouped) return;
  const isSliding = step.windows.type === 'sliding';
  inputs.forEach((input, index) => {
    const isValid = 'key' in input && input.key !== null && !(isSliding && input.value === null);
    const isDropped = isValid && java.dropCounts[index] !== 0;
    const count = ours.lateCounts[index];
    const message = `${label}: whether input ${index} is late`;
    // A late record can still open the sliding window that starts after it.
    const holdsIt = ([from, key]: Output) => from === 1 && !(isSliding && isValid && startOf(key) > input.timestamp);
    if (step.isFinal) expect(count, message).toBeLessThanOrEqual(Number(isDropped));
    else expect(count, message).toBe(Number(isDropped && !java.outputs[index]?.some(holdsIt)));
  });
}

export function expectSameResults(run: Run, label: string) {
  const { plan, inputs, java } = run;
  // Java's repartition() loses records without a key.
  const isInJava = ([step, key]: Output) => key !== null || plan[step]?.op !== 'repartition';
  const ours = { ...run.ours, outputs: run.ours.outputs.map((outputs) => outputs.filter(isInJava)) };
  if (plan.some(({ isAsync }) => isAsync)) {
    const byStep = ({ outputs }: Results) => outputs.flat().sort(([one], [another]) => one - another);
    expect(byStep(ours), label).toEqual(byStep(java));
  } else {
    const index = inputs.findIndex((_, at) => JSON.stringify(ours.outputs[at]) !== JSON.stringify(java.outputs[at]));
    const recent = inputs
      .slice(Math.max(0, index - 12), index + 1)
      .map((input) => Object.values(input).map(String).join(' '));
    const message = `${label}: input ${index} of ${JSON.stringify(plan)}, the last of ${recent.join(', ')}`;
    expect(ours.outputs[index], message).toEqual(java.outputs[index]);
  }
  expectSameStores(run, label);
  expectSameLateRecords(run, label);
}

/** What must happen with some seed, lest a case pass by doing nothing, and whether it happened in this run. */
export function* eventsOf({ plan, java, ours }: Run): Generator<[event: string, hasHappened: boolean]> {
  const outputs = java.outputs.flat();
  for (const [index, { op, windows, everyMs }] of plan.entries()) {
    const own = outputs.filter(([step]) => step === index);
    const hasValue = (pattern: RegExp) => own.some(([, , value]) => value !== null && pattern.test(value));
    if (op !== 'globalTable') yield [`a result of step ${index}`, hasValue(/./s)];
    if (windows !== undefined) yield ['a late record', ours.lateCounts.some(Boolean)];
    if (/join/i.test(op)) yield [`a pair in step ${index}`, hasValue(/(?<!null)\|(?!null)/)];
    if (op.endsWith('Join')) yield [`a left side alone in step ${index}`, hasValue(/\|null]$/)];
    if (everyMs === undefined) continue;
    for (const type of ['stream-time', 'wall-clock-time']) yield [type, own.some(([, key]) => key === type)];
  }
}
