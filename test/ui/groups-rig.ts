import { subscribe, unsubscribe } from 'node:diagnostics_channel';
import { onTestFinished } from 'vitest';
import type { Admin } from '../../src/client/api/admin';
import type { Client } from '../../src/client/api/client';
import type { ClientEvents } from '../../src/client/api/events';
import { silentLogger } from '../../src/ports/logger';
import type { ClusterOptions } from '../../src/testing/start-cluster';
import type { GroupCalls } from '../../src/ui/api/groups';
import { groupHandlers } from '../../src/ui/groups/group-handlers';
import { LagWatch } from '../../src/ui/groups/lag-watch';
import { Attention } from '../../src/ui/overview/attention';
import { clientOf, clusterForTest } from '../testing/kit-rig';
import { patient } from './patient';

const WATCHER = 'lag-watcher';

/** Ten records in each of two partitions, a second apart from this time on. */
export const FIRST_TIMESTAMP = Date.now() - 60_000;
export const ORDERS = {
  topics: [{ topic: 'orders', partitionCount: 2 }],
  records: Array.from({ length: 20 }, (_, index) => ({
    topic: 'orders',
    partition: index % 2,
    value: `order ${index}`,
    timestamp: FIRST_TIMESTAMP + Math.floor(index / 2) * 1000,
  })),
};

/** One offset for each partition, from 0 on. */
export function commit(admin: Admin, groupId: string, offsets: number[], topic = 'orders') {
  return admin.alterGroupOffsets(
    groupId,
    offsets.map((offset, partition) => ({ topic, partition, offset })),
  );
}

/** A member that owns its partitions and never commits. */
export async function idleMember(
  client: Client,
  groupId: string,
  groupProtocol: 'classic' | 'consumer' = 'classic',
  topic = 'orders',
) {
  const consumer = client.consumer({
    groupId,
    groupProtocol,
    clientId: 'worker',
    topics: [topic],
    enableAutoCommit: false,
  });
  await consumer.ready();
  return consumer;
}

/** The groups' calls, on a watch whose rounds and clock the test moves. */
export async function steppedGroups(
  options: ClusterOptions = ORDERS,
  { wrap = (admin: Admin) => admin, pageWaitMs = 30_000 } = {},
) {
  const cluster = await clusterForTest(options);
  const client = clientOf(cluster, cluster.clientOptions());
  const watcher = clientOf(cluster, { ...cluster.clientOptions(), clientId: WATCHER });
  const watched = { client: patient(watcher), admin: wrap(patient(watcher.admin())), logger: silentLogger };
  const attention = new Attention({ watchedMs: Infinity, idleMs: Infinity });
  let nowMs = Date.now();
  const lag = new LagWatch(watched, { attention, latest: undefined }, { now: () => nowMs, pageWaitMs });
  onTestFinished(() => lag.close());
  await lag.refresh();

  const handlers = groupHandlers(watched, lag);
  const call = async <Name extends keyof GroupCalls>(name: Name, ask: GroupCalls[Name]['ask']) =>
    (await handlers[name].answer(ask, new AbortController().signal)) as GroupCalls[Name]['answer'];
  const paging = { search: '', isDescending: false, page: 1 };
  return {
    cluster,
    client,
    admin: client.admin(),
    lag,
    call,
    list: (ask: Partial<GroupCalls['listGroups']['ask']> = {}) =>
      call('listGroups', { ...paging, sortBy: 'name', filter: 'all', ...ask }),
    /** A second later, so that the group is sampled again. */
    details(groupId: string, ask: Partial<GroupCalls['describeGroup']['ask']> = {}) {
      nowMs += 1000;
      return call('describeGroup', { ...paging, sortBy: 'status', memberPage: 1, groupId, ...ask });
    },
    roundAfter(ms: number) {
      nowMs += ms;
      return lag.refresh();
    },
  };
}

/** How many of each request the watch sends meanwhile. */
export async function requestsDuring(work: () => Promise<unknown>) {
  const counts: Record<string, number> = {};
  const note = (message: unknown) => {
    const { clientId, api } = message as ClientEvents['millrace:request'];
    if (clientId === WATCHER) counts[api] = (counts[api] ?? 0) + 1;
  };
  subscribe('millrace:request', note);
  await work().finally(() => unsubscribe('millrace:request', note));
  return counts;
}
