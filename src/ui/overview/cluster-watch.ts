import type { Cluster } from '../server/handler';

export class ClusterWatch {
  constructor(readonly cluster: Cluster) {}

  close(): Promise<void> {
    return Promise.resolve();
  }
}
