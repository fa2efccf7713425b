import { NO_LEADER, type ClusterImage } from '../../metadata/cluster-image';
import { isUnderMinimum } from '../../replication/isr-rules';
import type { Leaders } from '../../replication/local-replicas';
import type { LogStore } from '../../storage/log-store';
import type { Scrape } from './scrape';

/** Counts from the images, so that a replica which the controller drops counts as one that the leader drops does. */
export class IsrChanges {
  private shrinks = 0;
  private expands = 0;

  constructor(private readonly brokerId: number) {}

  follow(image: ClusterImage, previous: ClusterImage): void {
    if (image.topicsById === previous.topicsById) return;
    for (const topic of image.topicsById.values()) {
      const before = previous.topicsById.get(topic.id);
      if (before === undefined || before === topic) continue;
      topic.partitions.forEach(({ leader, isr }, index) => {
        const isrBefore = before.partitions[index]?.isr ?? isr;
        if (leader !== this.brokerId || isrBefore === isr) return;
        if (isrBefore.some((id) => !isr.includes(id))) this.shrinks++;
        if (isr.some((id) => !isrBefore.includes(id))) this.expands++;
      });
    }
  }

  report(scrape: Scrape): void {
    scrape.add('isr_shrinks_total', this.shrinks);
    scrape.add('isr_expands_total', this.expands);
  }
}

export async function reportPartitions(
  scrape: Scrape,
  image: ClusterImage,
  brokerId: number,
  { leaders: hosted, logs }: { readonly leaders: Leaders; readonly logs: Pick<LogStore, 'get'> },
): Promise<void> {
  let [partitions, leaderless, replicas, leaders, underReplicated, underMinimum] = [0, 0, 0, 0, 0, 0];
  for (const topic of image.topicsById.values()) {
    const minInsyncReplicas = hosted.byId(topic.id)?.policy.minInsyncReplicas ?? 1;
    for (const [index, state] of topic.partitions.entries()) {
      if (scrape.isTired()) await scrape.rest();
      partitions++;
      // A sole replica stays the leader when its log fails, but clients are told that there is none.
      const hasFailed = state.leader === brokerId ? logs.get(topic.id, index)?.isOffline : false;
      if (state.leader === NO_LEADER || hasFailed || state.offline.includes(state.leader)) leaderless++;
      if (state.replicas.includes(brokerId)) replicas++;
      if (state.leader !== brokerId) continue;
      leaders++;
      // A replica that a reassignment is still filling is no loss.
      if (state.isr.length < state.replicas.length - state.adding.length) underReplicated++;
      if (isUnderMinimum(state, minInsyncReplicas)) underMinimum++;
    }
  }
  scrape.add('replicas', replicas);
  scrape.add('leaders', leaders);
  scrape.add('under_replicated_partitions', underReplicated);
  scrape.add('under_min_isr_partitions', underMinimum);
  scrape.add('controller_epoch', image.controllerEpoch);
  scrape.add('cluster_brokers', image.brokers.size);
  scrape.add('cluster_topics', image.topics.size);
  scrape.add('cluster_partitions', partitions);
  scrape.add('cluster_offline_partitions', leaderless);
}
