import type { Machine } from '../world/machine';
import { kill, wipe } from './machine-faults';
import type { Fault, Stage } from './stage';

const WAIT_MS = 3000;

interface HeldProposal {
  readonly joiner: Machine;
  /** Lets the proposal through, and later the joiner's fetches. */
  release(): Promise<void>;
}

/** Makes a follower drop out, and holds up the leader's request to take it back. The follower gets no more records. */
async function holdExpansion(stage: Stage, joiner: Machine): Promise<HeldProposal | undefined> {
  const { world, history, chance } = stage;
  const isOutOf = (leader: Machine) =>
    history.partitions.some(
      ({ state }) => state.leader === leader.id && state.replicas.includes(joiner.id) && !state.isr.includes(joiner.id),
    );
  if (!world.machines.some(isOutOf)) {
    stage.note(`expires the session of ${joiner.name}`);
    world.store.expireSessionsOf(joiner.name);
  }
  return stage.ambush(stage.moments.proposedIsr, WAIT_MS, (leader, controller) => {
    if (controller === joiner || !isOutOf(leader)) return undefined;
    const mendProposals = stage.cut([[leader.name, controller.name]]);
    const mendFetches = stage.cut([[leader.name, joiner.name]]);
    const release = async () => {
      mendProposals();
      await world.timeline.sleep(chance.between(100, 600));
      mendFetches();
    };
    return { joiner, release };
  });
}

function followerOf({ chance, world, controller }: Stage) {
  return chance.pick(world.machines.filter((machine) => machine !== controller));
}

/** Chance alone seldom lines up this many events. */
export const PROPOSAL_FAULTS: readonly Fault[] = [
  {
    name: 'late ISR expansion',
    weight: 2,
    async strike(stage) {
      const held = await holdExpansion(stage, followerOf(stage));
      if (held === undefined) return false;
      await stage.linger();
      await held.release();
      return true;
    },
  },
  {
    name: 'late ISR expansion for a restarted broker',
    weight: 4,
    async strike(stage) {
      const held = await holdExpansion(stage, followerOf(stage));
      if (held === undefined) return false;
      const { joiner } = held;
      const hasStruck = wipe(stage, joiner) || kill(stage, [joiner]);
      if (hasStruck) {
        stage.world.store.expireSessionsOf(joiner.name);
        joiner.start();
        await stage.world.timeline.until(() => joiner.isServing, WAIT_MS);
      }
      await held.release();
      return hasStruck;
    },
  },
];
