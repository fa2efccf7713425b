import type { Hono } from 'hono';
import type { Calls } from './api/calls';
import { groupHandlers } from './groups/group-handlers';
import { LagWatch } from './groups/lag-watch';
import type { Pace } from './overview/attention';
import { ClusterWatch } from './overview/cluster-watch';
import { overviewHandlers } from './overview/overview-handlers';
import { openRecords } from './records/record-handlers';
import type { RecordTimes } from './records/record-times';
import type { Cluster, Handlers } from './server/handler';
import { topicHandlers } from './topics/topic-handlers';

interface Areas {
  readonly handlers: Handlers<Calls>;
  /** GET routes that only read. */
  readonly downloads: Hono;
  /** Samples the cluster and its groups now. It never rejects. */
  sample(): Promise<unknown>;
  close(): Promise<void>;
}

/** Starts the sampling, and gathers each area's calls. */
export function openAreas(cluster: Cluster, pace?: Pace, recordTimes?: RecordTimes): Areas {
  const clusterWatch = new ClusterWatch(cluster, pace);
  const lagWatch = new LagWatch(cluster, clusterWatch);
  const records = openRecords(cluster, recordTimes);
  return {
    handlers: {
      ...overviewHandlers(cluster, clusterWatch, lagWatch),
      ...topicHandlers(cluster, clusterWatch, lagWatch),
      ...groupHandlers(cluster, lagWatch),
      ...records.handlers,
    },
    downloads: records.downloads,
    sample: () => Promise.all([clusterWatch.refresh(), lagWatch.refresh()]),
    async close() {
      await Promise.all([lagWatch.close(), clusterWatch.close(), records.close()]);
    },
  };
}
