import type { ClusterImage, PartitionImage } from '../../metadata/cluster-image';
import type { TopicPolicy } from '../../metadata/topic-policy';
import type { Log } from '../../storage/log';
import { Fetcher, type FetcherParts } from './fetcher';
import { Follower, type FollowerParts } from './follower';

/** A fetcher for each broker that we follow. It holds a connection and timers only while it has a follower. */
export class Fetchers {
  private readonly byLeaderId = new Map<number, Fetcher>();
  private readonly followerParts: FollowerParts;
  private brokers: ClusterImage['brokers'] = new Map();

  constructor(
    private readonly parts: FetcherParts,
    throttle: FollowerParts['throttle'],
  ) {
    this.followerParts = {
      brokerId: parts.brokerId,
      throttle,
      clock: parts.clock,
      backoffMs: parts.settings.replicaFetchBackoffMs,
      truncated({ topic, partition, logStartOffset, logEndOffset }, oldEndOffset) {
        const fields = { topic, partition, oldEndOffset, startOffset: logStartOffset, endOffset: logEndOffset };
        parts.logger.info("Dropped records that the partition's leader doesn't have", fields);
      },
      renewed({ topic, partition }) {
        parts.logger.info('Copying a compacted log afresh, as it may be from before a move', { topic, partition });
      },
    };
  }

  follow({ brokers }: ClusterImage): void {
    this.brokers = brokers;
    for (const [leaderId, fetcher] of this.byLeaderId) {
      const leader = brokers.get(leaderId);
      fetcher.locate(leader);
      if (leader === undefined && fetcher.isUnused) this.byLeaderId.delete(leaderId);
    }
  }

  startFollower(log: Log, state: PartitionImage, policy: TopicPolicy, isOfThisStay: boolean): Follower {
    let fetcher = this.byLeaderId.get(state.leader);
    if (fetcher === undefined) {
      fetcher = new Fetcher(state.leader, this.parts);
      fetcher.locate(this.brokers.get(state.leader));
      this.byLeaderId.set(state.leader, fetcher);
    }
    return new Follower(log, state, policy, isOfThisStay, fetcher, this.followerParts);
  }
}
