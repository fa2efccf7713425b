import { expect } from 'vitest';
import { GROUP, TOPIC } from '../chaos/workload';
import type { LoadedCluster } from './loaded-cluster';

export const FAILOVER = 'writes and commits resume while a killed leader, then a killed coordinator, stays dead';

export async function failOver({ cluster, traffic, violations }: LoadedCluster): Promise<void> {
  for (const findVictim of [() => cluster.leaderOf(TOPIC), () => cluster.coordinatorOf(GROUP)]) {
    const victim = await findVictim();
    await victim.kill();

    await cluster.untilSeen('the victim has left', ({ brokerIds }) => !brokerIds.includes(victim.id));
    await Promise.all([traffic.untilAllWrite(), traffic.commits.untilAdvanced()]);
    await cluster.startAll();
  }

  expect(await violations()).toEqual([]);
}
