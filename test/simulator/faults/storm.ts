import type { Machine } from '../world/machine';
import { MACHINE_FAULTS } from './machine-faults';
import { momentsOf } from './moments';
import { NETWORK_FAULTS } from './network-faults';
import { PROPOSAL_FAULTS } from './proposal-faults';
import type { Fault, Stage } from './stage';
import { STORE_FAULTS } from './store-faults';

export const FAULTS = [...MACHINE_FAULTS, ...NETWORK_FAULTS, ...STORE_FAULTS, ...PROPOSAL_FAULTS];

const MOMENT_WAIT_MS = 1500;

function pickVictim({ chance, world, history, controller }: Stage) {
  const leader: Machine | undefined = world.machine(chance.pickIfAny(history.partitions)?.state.leader ?? -1);
  return chance.pick([leader, controller, undefined]) ?? chance.pick(world.machines);
}

/** Half of all faults wait for a change to be in flight, and hit the broker that is making it. */
async function strike(stage: Stage, fault: Fault) {
  const { chance, moments, world } = stage;
  const moment = chance.pick(momentsOf(world.plan.work));
  const atMoment = (victim: Machine) => {
    stage.note(`${victim.name} ${moment}`);
    world.trace.count(`fault as a broker ${moment}`);
    return fault.strike(stage, victim);
  };
  const hasStruck =
    (chance.oneIn(2) ? await stage.ambush(moments.of(moment), MOMENT_WAIT_MS, atMoment) : undefined) ??
    (await fault.strike(stage, pickVictim(stage)));
  if (hasStruck) world.trace.count(fault.name);
}

/** Injects faults that overlap freely, and resolves once all are undone. */
export async function runStorm(stage: Stage) {
  const { chance, world } = stage;
  const { timeline, plan } = world;
  // With every kind in every run, the harsh ones would drown the subtle ones. So each seed has a mix of its own.
  const mix = chance.shuffled(FAULTS).slice(0, chance.between(3, FAULTS.length));
  const longestCalmMs = chance.pick([800, 1600, 3000]);
  const endMs = timeline.nowMs + plan.stormMs;
  const strikes: Promise<void>[] = [];
  while (timeline.nowMs < endMs) {
    strikes.push(strike(stage, chance.pickWeighted(mix)));
    await timeline.sleep(chance.oneIn(4) ? chance.spread(1, 100) : chance.below(longestCalmMs));
  }
  await Promise.all(strikes);
}
