import type { Admin, Outcome } from '../../client/api/admin';
import type { GroupListing } from '../../client/api/admin-groups';
import type { WaitOptions } from '../../client/api/common';
import { failuresOf, outcomesOf, successesOf } from '../../client/admin/outcomes';
import { ClientError } from '../../client/client-error';
import { KnownGroup } from './known-group';

const UNLISTED_KEPT_MS = 10 * 60_000;

/** The groups that there are. One that drops out of the listings stays until its coordinator says that it is gone. */
export class GroupRoll {
  readonly groups = new Map<string, KnownGroup>();
  /** Why the last listing was incomplete. */
  failure: ClientError | undefined;
  hasBeenTaken = false;
  private begunCount = 0;
  private newestTaken = 0;

  constructor(
    private readonly admin: Admin,
    private readonly now: () => number,
  ) {}

  /** One request to each broker. */
  async take(wait: WaitOptions): Promise<void> {
    const number = ++this.begunCount;
    const outcomes = await outcomesOf(this.admin.listGroups(wait)).catch((error: unknown): Outcome<GroupListing>[] => {
      if (error instanceof ClientError) return [{ ok: false, item: '', error }];
      throw error;
    });
    if (number < this.newestTaken) return;
    this.newestTaken = number;
    this.hasBeenTaken = true;
    this.failure = failuresOf(outcomes)[0]?.error;
    const nowMs = this.now();
    const listed = new Map(successesOf(outcomes).map((listing) => [listing.groupId, listing]));
    for (const [groupId, listing] of listed) {
      if (!this.groups.has(groupId)) this.groups.set(groupId, new KnownGroup(listing, nowMs));
    }
    for (const group of this.groups.values()) {
      const listing = listed.get(group.id);
      group.listing = listing ?? group.listing;
      group.unlistedSinceMs = listing === undefined ? (group.unlistedSinceMs ?? nowMs) : undefined;
      if (group.unlistedSinceMs === undefined || this.failure !== undefined) continue;
      if (!group.canBeDescribed || nowMs - group.unlistedSinceMs > UNLISTED_KEPT_MS) this.groups.delete(group.id);
    }
  }

  strike(group: KnownGroup): void {
    if (this.groups.get(group.id) === group) this.groups.delete(group.id);
  }
}
