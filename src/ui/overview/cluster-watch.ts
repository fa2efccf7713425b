import { ClientError } from '../../client/client-error';
import type { Timeline } from '../api/call';
import type { Problem } from '../api/overview';
import type { Cluster } from '../server/handler';
import { Attention, DEFAULT_PACE, type Pace } from './attention';
import { ClusterReader } from './cluster-reader';
import type { ClusterSnapshot, WatchedTopic } from './cluster-snapshot';
import { findingsIn } from './findings';
import { ProblemList } from './problem-list';
import { Sampler } from './sampler';
import { ThroughputHistory } from './throughput-history';

const NOTHING_SEEN: ClusterSnapshot = {
  takenAtMs: 0,
  outage: null,
  clusterId: null,
  controllerId: null,
  brokers: [],
  topics: new Map(),
  reassignments: [],
  gaps: [],
};

/** Samples the cluster in the background, so that pages are answered from memory, in an outage too. */
export class ClusterWatch {
  readonly attention: Attention;
  private snapshot = NOTHING_SEEN;
  private failure: Error = new Error('No sample of the cluster could be taken. The log says why.');
  private readonly history = new ThroughputHistory();
  private readonly problems = new ProblemList();
  private readonly reader: ClusterReader;
  private readonly sampler: Sampler;
  private readonly shortestSpanMs: number;
  private chartedAtMs = -Infinity;

  constructor(
    readonly cluster: Cluster,
    pace: Pace = DEFAULT_PACE,
    leastWaitMs?: number,
  ) {
    this.attention = new Attention(pace);
    // A watch without a pace of its own takes each sample that it is asked for as a full one.
    this.shortestSpanMs = pace.watchedMs === Infinity ? Number.MIN_VALUE : pace.watchedMs / 2;
    this.reader = new ClusterReader(cluster, this.shortestSpanMs, leastWaitMs);
    this.sampler = new Sampler(this.attention, cluster.logger, (signal) => this.takeSample(signal));
  }

  /** For another sampler, whose reading must not count as someone looking. Undefined until a broker has answered. */
  get latest(): ClusterSnapshot | undefined {
    return this.snapshot.takenAtMs === 0 ? undefined : this.snapshot;
  }

  /** For a page's call: the latest sample, as a rule without a round trip. It rejects if no broker has ever answered. */
  async current(): Promise<ClusterSnapshot> {
    await this.sampler.current();
    if (this.latest === undefined) throw this.failure;
    return this.latest;
  }

  /** As `current`, but a cluster that has never answered is an empty one with a problem. */
  async survey(): Promise<{ readonly snapshot: ClusterSnapshot; readonly problems: readonly Problem[] }> {
    await this.sampler.current();
    if (this.snapshot === NOTHING_SEEN) throw this.failure;
    return { snapshot: this.snapshot, problems: this.problems.at(performance.now()) };
  }

  /** After a change: resolves once `current` shows it, with new sizes and this topic's minimum ISR. It never rejects. */
  refresh(topic?: string): Promise<void> {
    this.reader.slowFacts.expire(topic);
    return this.sampler.refresh();
  }

  /** Offsets a second, of one topic or of all that aren't internal. */
  throughputOf(topic?: string): Timeline {
    return this.history.timelineOf(topic);
  }

  /** By topic, in offsets a second over the last minute. */
  recentRates(): ReadonlyMap<string, number> {
    return this.history.recentMeans();
  }

  forgetBroker(id: number): Promise<void> {
    this.reader.roster.forget(id);
    return this.sampler.refresh();
  }

  async close(): Promise<void> {
    await Promise.all([this.sampler.close(), this.reader.close()]);
  }

  private async takeSample(signal: AbortSignal): Promise<boolean> {
    try {
      const { snapshot, wasPrompt } = await this.reader.read();
      this.publish(snapshot, snapshot.takenAtMs);
      return wasPrompt;
    } catch (error) {
      if (!(error instanceof ClientError) || signal.aborted) throw error;
      this.failure = error;
      this.reader.roster.trustAll();
      this.publish(outOfReach(this.snapshot, error.message), Date.now());
      return false;
    }
  }

  private publish(snapshot: ClusterSnapshot, atMs: number): void {
    const nowMs = performance.now();
    this.snapshot = snapshot;
    this.problems.update(findingsIn(snapshot), nowMs);
    if (nowMs - this.chartedAtMs < this.shortestSpanMs || atMs === this.history.lastMs) return;
    this.chartedAtMs = nowMs;
    this.history.add(atMs, snapshot.topics);
  }
}

function outOfReach(last: ClusterSnapshot, reason: string): ClusterSnapshot {
  if (last.outage !== null) return { ...last, outage: { ...last.outage, reason } };
  const unrated = (topic: WatchedTopic): WatchedTopic => ({
    ...topic,
    offsetsPerSecond: null,
    partitions: topic.partitions.map((partition) => ({ ...partition, offsetsPerSecond: null })),
  });
  return {
    ...last,
    outage: { sinceMs: Date.now(), reason },
    brokers: last.brokers.map((broker) => (broker.state === 'up' ? { ...broker, state: 'silent' } : broker)),
    topics: new Map(Array.from(last.topics, ([name, topic]) => [name, unrated(topic)])),
  };
}
