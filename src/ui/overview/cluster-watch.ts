import type { Timeline } from '../api/call';
import type { Cluster } from '../server/handler';
import { Attention, type Pace } from './attention';
import type { ClusterSnapshot } from './cluster-snapshot';

export class ClusterWatch {
  readonly attention: Attention;
  /** For another sampler, whose reading must not count as someone looking. Undefined until a broker has answered. */
  latest: ClusterSnapshot | undefined;

  constructor(
    readonly cluster: Cluster,
    pace?: Pace,
  ) {
    this.attention = new Attention(pace);
  }

  /** For a page's call: the latest sample, as a rule without a round trip. It rejects if no broker has ever answered. */
  current(): Promise<ClusterSnapshot> {
    return Promise.reject(new Error('No sample has been taken.'));
  }

  /** After a change: resolves once `current` shows it. It never rejects. */
  refresh(): Promise<void> {
    return Promise.resolve();
  }

  /** Offsets a second, of one topic or of all that aren't internal. */
  throughputOf(_topic?: string): Timeline {
    return { timesMs: [], lines: [] };
  }

  close(): Promise<void> {
    return Promise.resolve();
  }
}
