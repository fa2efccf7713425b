import type { ClusterWatch } from '../overview/cluster-watch';
import type { Cluster } from '../server/handler';

export class LagWatch {
  constructor(
    readonly cluster: Cluster,
    readonly clusterWatch: ClusterWatch,
  ) {}

  close(): Promise<void> {
    return Promise.resolve();
  }
}
