import { expect, test } from 'vitest';
import type { ClusterHistory } from './checks/cluster-history';
import { FaultBudget, type Harm } from './faults/budget';
import type { World } from './world/world';

/** Three brokers that are all down, and so stay harmed, with one partition. */
function budgetWith(minIsr: number) {
  const machines = [1, 2, 3].map((id) => ({ id, isServing: false, hasFailingDisk: false }));
  const state = { replicas: [1, 2, 3], isr: [1, 2, 3], eligible: [] as number[], lastEligible: [] };
  const world = { machines, plan: { minIsr } } as unknown as World;
  const budget = new FaultBudget(world, { partitions: [{ state }] } as unknown as ClusterHistory);
  return { machines, state, spend: (harm: Harm, id: number) => budget.spend([world.machines[id - 1]!], harm) };
}

test.for<[number, Harm[], boolean[]]>([
  [1, ['crash', 'wipe', 'tail'], [true, false, false]],
  [2, ['crash', 'crash', 'crash'], [true, true, true]],
  [2, ['wipe', 'crash', 'wipe'], [true, true, false]],
  [2, ['tail', 'crash', 'wipe'], [true, false, false]],
  [2, ['crash', 'tail', 'wipe'], [true, false, true]],
  [3, ['tail', 'wipe', 'crash'], [true, true, false]],
])('with a minimum ISR of %i, of the harms %j to three brokers the budget allows %j', ([minIsr, harms, allowed]) => {
  const { spend } = budgetWith(minIsr);
  expect(harms.map((harm, index) => spend(harm, index + 1))).toEqual(allowed);
});

test('a broker that lost data uses up the budget until it is running and in sync again', () => {
  const { machines, state, spend } = budgetWith(2);
  expect(spend('wipe', 1)).toBe(true);
  machines[0]!.isServing = true;
  state.isr = [2, 3];
  expect(spend('wipe', 2)).toBe(false);
  state.isr = [1, 2, 3];
  expect(spend('wipe', 2)).toBe(true);
});
