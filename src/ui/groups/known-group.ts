import type { GroupListing } from '../../client/api/admin-groups';
import type { GroupProgress } from './group-progress';

/** A group that a broker has listed. Only these are asked about, since asking about another may create a topic. */
export class KnownGroup {
  /** While its coordinator is down or loading, nobody lists it. */
  unlistedSinceMs: number | undefined;
  /** Undefined before the first sample, and while there is no room for it. */
  progress: GroupProgress | undefined;
  /** As of its last sample. Undefined before the first. */
  partitionCount: number | undefined;
  /** Why the last sample failed. */
  problem: string | undefined;
  sampling: Promise<void> | undefined;
  /** Its last sample outlasted a page's wait, or timed out. */
  isLate = false;
  triedAtMs = -Infinity;
  lookedAtMs = -Infinity;

  constructor(
    public listing: GroupListing,
    readonly firstListedAtMs: number,
  ) {}

  get id(): string {
    return this.listing.groupId;
  }

  /** Why its figures are old or missing. */
  get trouble(): string | undefined {
    return this.problem ?? (this.isLate ? 'The brokers are slow to answer for this group.' : undefined);
  }

  /** A share group has no commits. Kafka's oldest clients could use an empty id, which ours refuses. */
  get canBeSampled(): boolean {
    return this.listing.type !== 'share' && this.id !== '';
  }

  get canBeDescribed(): boolean {
    return this.canBeSampled && this.listing.type !== 'streams';
  }
}
