import { expect, test, vi } from 'vitest';
import type { Cluster } from '../../../src/client/cluster/cluster';
import type { Cursors } from '../../../src/client/consumer/cursors';
import { Fetcher } from '../../../src/client/consumer/fetching/fetcher';
import type { Positions } from '../../../src/client/consumer/fetching/positions';
import type { FetchSettings } from '../../../src/client/settings/consumer-settings';
import { upTo } from '../suite/consumer/scenery';

test.each([
  { partitionCount: 3, planCount: 3 },
  { partitionCount: 500, planCount: 1 },
])('as $partitionCount partitions run dry in one turn, fetches are planned $planCount times', async (row) => {
  const cluster = { waits: { isClosed: false }, host: { clock: { nextTurn: setImmediate } } } as unknown as Cluster;
  const cursors = { all: new Map(upTo(row.partitionCount).map((index) => [index, {}])) } as unknown as Cursors;
  const resolve = vi.fn();
  const fetcher = new Fetcher({} as FetchSettings, cluster, cursors, { resolve } as unknown as Positions, vi.fn());
  for (let count = 0; count < row.partitionCount; count++) {
    fetcher.wake();
    await Promise.resolve();
  }
  await new Promise((done) => setImmediate(done));
  expect(resolve).toHaveBeenCalledTimes(row.planCount);
});
