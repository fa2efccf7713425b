import type { LagSummary, TopicReaders } from '../api/groups';
import type { ClusterWatch } from '../overview/cluster-watch';
import type { Cluster } from '../server/handler';

const NOT_SAMPLED = { groupCount: 0, sampledCount: 0, problem: 'Lag is not sampled yet.' };

export class LagWatch {
  constructor(
    readonly cluster: Cluster,
    readonly clusterWatch: ClusterWatch,
  ) {}

  /** From memory. */
  summary(): LagSummary {
    const timeline = { timesMs: [], lines: [] };
    return { ...NOT_SAMPLED, totalLag: null, timeline, mostLagging: [], stuck: [], stuckCount: 0 };
  }

  readersOf(_topic: string): Promise<TopicReaders> {
    return Promise.resolve({ ...NOT_SAMPLED, rows: [], readerCount: 0 });
  }

  close(): Promise<void> {
    return Promise.resolve();
  }
}
