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

  leave(): Promise<void> {
    return Promise.resolve();
  }

  private async follow(): Promise<void> {
    const { cluster, subscription, ownership, settled } = this.parts;
    this.isSettled = false;
    for (let seen; seen !== cluster.topics;) {
      seen = cluster.topics;
      // A deleted topic's partitions stay, and are read again if it comes back.
      await ownership.assign(missingFrom(ownership.partitions, subscription.partitions(cluster)));
    }
    this.isSettled = true;
    settled();
  }
}
