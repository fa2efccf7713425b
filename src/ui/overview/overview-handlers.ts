import * as v from 'valibot';
import type { OverviewCalls } from '../api/overview';
import type { LagWatch } from '../groups/lag-watch';
import { query, type Cluster, type Handlers } from '../server/handler';
import type { ClusterWatch } from './cluster-watch';

export function overviewHandlers({ admin }: Cluster, _watch: ClusterWatch, _lag: LagWatch): Handlers<OverviewCalls> {
  return {
    overview: query(v.object({}), async (_, signal) => {
      const { clusterId, brokers } = await admin.describeCluster({ signal });
      return { clusterId, brokerIds: brokers.map(({ id }) => id) };
    }),
  };
}
