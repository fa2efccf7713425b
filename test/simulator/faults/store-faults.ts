import { CONTROLLER } from '../../../src/metadata/store-layout';
import type { Machine } from '../world/machine';
import { STORE_HOST } from '../world/store-server';
import { bothWays, cutForAWhile } from './network-faults';
import type { Fault, Stage } from './stage';

const WRITE_WAIT_MS = 2000;

/** How operators force an election. The old controller keeps its session, so only its epoch can stop its writes. */
function depose(stage: Stage, controller: Machine) {
  stage.note(`deletes ${CONTROLLER}, which ${controller.name} holds`);
  stage.world.store.deleteNode(CONTROLLER);
}

export const STORE_FAULTS: readonly Fault[] = [
  {
    name: 'session expiry',
    weight: 4,
    async strike(stage, { name }) {
      stage.note(`expires the session of ${name}`);
      stage.world.store.expireSessionsOf(name);
      return stage.chance.oneIn(2) || cutForAWhile(stage, [[STORE_HOST, name]]);
    },
  },
  {
    name: 'store outage',
    weight: 2,
    async strike(stage) {
      const thaw = stage.world.store.freeze();
      await cutForAWhile(
        stage,
        stage.world.machines.flatMap(({ name }) => bothWays(name, STORE_HOST)),
      );
      thaw();
      return true;
    },
  },
  {
    name: 'store write of unknown outcome',
    weight: 4,
    async strike(stage) {
      const struck = await stage.ambush(stage.moments.of('sends a write to the store'), WRITE_WAIT_MS, (writer) => {
        const delayMs = stage.chance.oneIn(2) ? 0 : stage.chance.spread(1, 1000);
        stage.note(`drops the store connection of ${writer.name}, whose write is held up for ${delayMs} ms`);
        writer.run?.store.dropConnections(delayMs);
        return true;
      });
      return struck === true;
    },
  },
  {
    name: 'deposed controller',
    weight: 4,
    async strike(stage) {
      const { controller, chance, world } = stage;
      if (controller === undefined) return false;
      controller.run?.store.delayWatches(chance.spread(10, 2 * world.plan.sessionTimeoutMs));
      depose(stage, controller);
      return true;
    },
  },
  {
    name: 'late write of a deposed controller',
    weight: 3,
    async strike(stage) {
      const holdUp = async (controller: Machine) => {
        const mend = stage.cut(bothWays(controller.name, STORE_HOST));
        depose(stage, controller);
        await stage.world.timeline.sleep(stage.chance.below(stage.world.plan.sessionTimeoutMs));
        mend();
        return true;
      };
      const struck = await stage.ambush(stage.moments.of('sends a write to the store'), WRITE_WAIT_MS, (writer) =>
        writer === stage.controller ? holdUp(writer) : undefined,
      );
      return struck === true;
    },
  },
];
