import type { Machine } from '../world/machine';
import type { SimulatedSocket } from '../world/socket';
import { kill, wipe } from './machine-faults';
import type { Fault, Stage } from './stage';

const WAIT_MS = 3000;

interface Expansion {
  readonly leader: Machine;
  readonly controller: Machine;
  readonly joiner: Machine;
  /** The request is on its way over this. */
  readonly connection: SimulatedSocket;
}

/**
 * Makes a follower drop out, and strikes as a leader asks to take it back. From then until a little after `holdUp` has
 * let the request through, the follower gets no records from that leader.
 */
async function duringExpansion(stage: Stage, holdUp: (expansion: Expansion) => Promise<boolean>) {
  const { world, history, chance } = stage;
  const joiner = chance.pick(world.machines.filter((machine) => machine !== stage.controller));
  const isOutOf = ({ id }: Machine) =>
    history.partitions.some(
      ({ state }) => state.leader === id && state.replicas.includes(joiner.id) && !state.isr.includes(joiner.id),
    );
  if (!world.machines.some(isOutOf)) {
    stage.note(`expires the session of ${joiner.name}`);
    world.store.expireSessionsOf(joiner.name);
  }
  const strike = async (expansion: Expansion) => {
    const mend = stage.cut([[expansion.leader.name, joiner.name]]);
    const hasStruck = await holdUp(expansion);
    await world.timeline.sleep(chance.between(100, 600));
    mend();
    return hasStruck;
  };
  const hasStruck = await stage.ambush(stage.moments.proposedIsr, WAIT_MS, (leader, controller, connection) =>
    controller !== joiner && isOutOf(leader) ? strike({ leader, controller, joiner, connection }) : undefined,
  );
  return hasStruck === true;
}

/** Chance alone seldom lines up this many events. */
export const PROPOSAL_FAULTS: readonly Fault[] = [
  {
    name: 'late ISR expansion',
    weight: 3,
    strike: (stage) =>
      duringExpansion(stage, async ({ leader, connection }) => {
        const delayMs = stage.chance.between(200, 2000);
        stage.note(`holds up the proposal of ${leader.name} for ${delayMs} ms`);
        connection.stall(delayMs);
        await stage.world.timeline.sleep(delayMs);
        return true;
      }),
  },
  {
    name: 'late ISR expansion for a restarted broker',
    weight: 3,
    strike: (stage) =>
      duringExpansion(stage, async ({ leader, controller, joiner }) => {
        if (!wipe(stage, joiner) && !kill(stage, [joiner])) return false;
        const mend = stage.cut([[leader.name, controller.name]]);
        stage.world.store.expireSessionsOf(joiner.name);
        joiner.start();
        await stage.world.timeline.until(() => joiner.isServing, WAIT_MS);
        mend();
        return true;
      }),
  },
];
