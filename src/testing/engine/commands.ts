import type { FaultPlan } from '../faults/request-faults';
import { setAcls } from './access';
import { crashBroker, isolateBroker, reconnectBroker, restartBroker, stopBroker } from './broker-faults';
import { NotYet, type Errand } from './errand';
import { waitForStableGroup, waitForZeroLag } from './group-waits';
import { coordinatorOf, leaderOf, moveCoordinator, moveLeader } from './leadership';
import { follow, read } from './reading';
import type { Stage } from './stage';
import { advanceClock, compact } from './upkeep';
import { send } from './writing';

async function waitForHits(stage: Stage, { id, count }: { id: number; count: number }, errand: Errand): Promise<void> {
  const fault = stage.faults.get(id);
  await errand.until(`the fault to hit ${count} ${fault.api} ${count === 1 ? 'request' : 'requests'}`, () => {
    return fault.hitCount >= count || new NotYet(`It has hit ${fault.hitCount}.`);
  });
}

/** Lets the time pass, for a test whose own timers may be fake. */
async function pause(_stage: Stage, _input: undefined, errand: Errand): Promise<void> {
  await errand.until('the time to pass', () => errand.leftMs === 0 || new NotYet(''));
}

/** They change which brokers run or what they hold, so they take turns, in the order of the calls. */
export const EXCLUSIVE_COMMANDS = {
  stopBroker,
  crashBroker,
  restartBroker,
  isolateBroker,
  reconnectBroker,
  moveLeader,
  moveCoordinator,
  advanceClock,
  compact,
  setAcls,
};

/** What a test can ask of the engine. Inputs and outputs are plain data, which can pass between threads. */
export const COMMANDS = {
  ...EXCLUSIVE_COMMANDS,
  send,
  read,
  follow,
  waitForStableGroup,
  waitForZeroLag,
  leaderOf,
  coordinatorOf,
  plantFault: (stage: Stage, plan: FaultPlan) => stage.faults.plant(plan),
  removeFault: (stage: Stage, id: number) => stage.faults.remove(id),
  waitForHits,
  pause,
} satisfies Record<string, (stage: Stage, input: never, errand: Errand) => unknown>;

export type Command = keyof typeof COMMANDS;
export type InputOf<Name extends Command> = Parameters<(typeof COMMANDS)[Name]>[1];
export type OutputOf<Name extends Command> = Awaited<ReturnType<(typeof COMMANDS)[Name]>>;
