import type { ClusterImage } from '../../metadata/cluster-image';
import type { Timer } from '../../ports/clock';
import type { Host } from '../../ports/host';
import type { MetricFamily, MetricsSource } from '../../ports/metrics';
import type { Route } from '../../rpc/route';
import type { RpcObserver } from '../../rpc/rpc-observer';
import type { Peers } from '../cluster/peers';
import type { BrokerSettings } from '../settings/broker-settings';
import { Durations } from './durations';
import { reportGroups } from './group-report';
import { reportGuards } from './guard-report';
import { IsrChanges, reportPartitions } from './partition-report';
import { BROKER_STATES, Readiness, type Stage } from './readiness';
import { RequestCounts } from './request-counts';
import { Scrape } from './scrape';
import { reportDisks, reportTraffic } from './topic-report';
import type { Watched } from './watched';

const PULSE_MS = 100;

/** Keeps the counts that can't be read off the broker's state, and gathers the rest when it is scraped. */
export class Monitor implements MetricsSource {
  private readonly health: Readiness;
  private readonly isrChanges: IsrChanges;
  private readonly loopDelays = new Durations();
  private requests: RequestCounts | undefined;
  private watched: (Watched & { readonly peers: Peers }) | undefined;
  private pulse: Timer;

  constructor(
    private readonly settings: BrokerSettings,
    private readonly host: Pick<Host, 'clock' | 'crypto'>,
  ) {
    this.health = new Readiness(settings.brokerId, settings.zookeeperSessionTimeoutMs, host.clock);
    this.isrChanges = new IsrChanges(settings.brokerId);
    this.pulse = this.nextPulse();
  }

  enter(stage: Stage): void {
    this.health.enter(stage);
  }

  observerOf(routes: readonly Route[]): RpcObserver {
    const listenerNames = this.settings.listeners.map(({ listenerName }) => listenerName);
    const apis = routes.map(({ api }) => api);
    return (this.requests = new RequestCounts(apis, listenerNames));
  }

  follow(image: ClusterImage, previous: ClusterImage): void {
    this.isrChanges.follow(image, previous);
  }

  watch(parts: Watched): void {
    this.watched = { ...parts, peers: parts.lanes.open() };
    this.health.serve(parts.cluster);
  }

  close(): void {
    this.pulse.cancel();
  }

  readiness(): ReturnType<MetricsSource['readiness']> {
    const { state } = this.health;
    return { isReady: state === 'ready', state };
  }

  async collect(): Promise<MetricFamily[]> {
    const scrape = new Scrape(this.host.clock);
    const current = this.health.state;
    for (const state of BROKER_STATES) scrape.add('broker_state', Number(state === current), { state });
    this.loopDelays.report(scrape, 'event_loop_delay_seconds');
    this.requests?.report(scrape);
    // The image of a broker that has left stays as it was, and would count its partitions a second time.
    if (this.watched !== undefined && current !== 'stopping') await this.reportOn(this.watched, scrape);
    return scrape.families;
  }

  private async reportOn(parts: Watched & { readonly peers: Peers }, scrape: Scrape): Promise<void> {
    const { brokerId, millraceMetricsMaxTopics, millraceMetricsMaxGroupTopics } = this.settings;
    const { image, hasSession, hasController } = parts.cluster;
    scrape.add('broker_info', 1, { broker_id: String(brokerId), cluster_id: image.clusterId });
    scrape.add('active_controller', Number(image.controllerId === brokerId && hasSession && hasController));
    this.isrChanges.report(scrape);
    reportGuards(scrape, parts);
    await reportPartitions(scrape, image, brokerId, parts);
    await reportTraffic(scrape, parts.replication.traffic);
    await reportDisks(scrape, { brokerId, image, logs: parts.logs, maxTopics: millraceMetricsMaxTopics });
    await reportGroups(scrape, {
      ...parts,
      brokerId,
      crypto: this.host.crypto,
      maxPairs: millraceMetricsMaxGroupTopics,
    });
  }

  private nextPulse(): Timer {
    const { clock } = this.host;
    const dueMs = clock.monotonicMs() + PULSE_MS;
    return clock.after(PULSE_MS, () => {
      this.loopDelays.add(Math.max(0, clock.monotonicMs() - dueMs));
      this.health.check();
      this.pulse = this.nextPulse();
    });
  }
}
