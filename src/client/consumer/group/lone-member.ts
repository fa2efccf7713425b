import { missingFrom } from '../../partitions';
import type { Member, MemberParts } from './member';

/** Without a group, every subscribed partition is ours. */
export class LoneMember implements Member {
  readonly committer = undefined;
  readonly mayCatchUp = false;
  readonly trouble = undefined;
  isSettled = true;

  constructor(private readonly parts: MemberParts) {
    this.metadataChanged();
  }

  metadataChanged(): void {
    if (this.isSettled) void this.follow();
  }

  refused(): void {
    // It has no coordinator.
  }

  leave(): Promise<void> {
    return Promise.resolve();
  }

  private async follow(): Promise<void> {
    const { cluster, subscription, ownership, settled } = this.parts;
    this.isSettled = false;
    for (let seen; seen !== cluster.topics;) {
      seen = cluster.topics;
      // A named topic's partitions outlast its deletion, and are read again if it comes back. A pattern's go.
      const topics = new Set(subscription.topics);
      await ownership.revoke(ownership.partitions.filter(({ topic }) => !topics.has(topic)));
      await ownership.assign(missingFrom(ownership.partitions, subscription.partitions(cluster)));
    }
    this.isSettled = true;
    settled();
  }
}
