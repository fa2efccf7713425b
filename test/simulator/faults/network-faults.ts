import type { Machine } from '../world/machine';
import { STORE_HOST } from '../world/store-server';
import type { Fault, Stage } from './stage';

type Way = readonly [from: string, to: string];

function othersThan({ world }: Stage, victim: Machine) {
  const brokers = world.machines.filter((machine) => machine !== victim).map(({ name }) => name);
  return { brokers, clients: world.clientHosts.map(({ hostName }) => hostName) };
}

function someSocketsOf({ world, chance }: Stage, { run }: Machine) {
  return run ? world.network.socketsOf(run.process).filter(() => chance.oneIn(2)) : [];
}

export async function cutForAWhile(stage: Stage, ways: readonly Way[]) {
  const mend = stage.cut(ways);
  await stage.linger();
  mend();
  return true;
}

export const bothWays = (one: string, other: string): Way[] => [
  [one, other],
  [other, one],
];

export const NETWORK_FAULTS: readonly Fault[] = [
  {
    name: 'one-way partition',
    weight: 8,
    strike(stage, victim) {
      const { chance } = stage;
      const { brokers, clients } = othersThan(stage, victim);
      const everyone = [...brokers, ...clients, STORE_HOST];
      const peers = chance.pick([[chance.pick(brokers)], [chance.pick(everyone)], brokers, [STORE_HOST], everyone]);
      const isOutbound = chance.oneIn(2);
      return cutForAWhile(
        stage,
        peers.map((peer) => (isOutbound ? [victim.name, peer] : [peer, victim.name])),
      );
    },
  },
  {
    // Its clients still reach it, so a leader goes on taking writes after it has been replaced.
    name: 'isolated broker',
    weight: 3,
    strike(stage, victim) {
      const peers = [...othersThan(stage, victim).brokers, STORE_HOST];
      return cutForAWhile(
        stage,
        peers.flatMap((peer) => bothWays(victim.name, peer)),
      );
    },
  },
  {
    name: 'stalled connection',
    weight: 3,
    async strike(stage, victim) {
      const sockets = someSocketsOf(stage, victim);
      const durationMs = stage.chance.spread(100, 3000);
      stage.note(`stalls ${sockets.length} connections of ${victim.name} for ${durationMs} ms`);
      for (const socket of sockets) socket.stall(durationMs);
      await stage.world.timeline.sleep(durationMs);
      return sockets.length > 0;
    },
  },
  {
    name: 'connection reset',
    weight: 2,
    async strike(stage, victim) {
      const sockets = someSocketsOf(stage, victim);
      stage.note(`resets ${sockets.length} connections of ${victim.name}`);
      for (const socket of sockets) socket.reset();
      return sockets.length > 0;
    },
  },
];
