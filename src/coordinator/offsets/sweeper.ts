import { ClassicGroup } from '../classic-group/classic-group';
import { type GroupRecord, type GroupWrite, NO_TIMESTAMP, offsetTombstone } from '../group-record';
import { allGroups, type AnyGroup, readTopicsOf, tombstonesOf } from './any-group';
import type { OffsetContext } from './offset-context';
import { isOfLiveTopic, type OffsetEntry } from './offset-table';

/** Groups and offsets looked at before other work gets a turn. A group is never split. */
const ITEMS_PER_SLICE = 2000;

type Scope = 'deleted-topics' | 'everything';

/**
 * A group that is in use loses only the offsets of topics that it has stopped reading. An empty group's offsets age
 * from when it became empty, however long before that they were committed.
 */
function expiryRule(group: AnyGroup, nowMs: number, retentionMs: number): (entry: OffsetEntry) => boolean {
  const isClassic = group instanceof ClassicGroup;
  if (isClassic && group.state !== 'Empty' && group.state !== 'Stable') return () => false;
  const isSubscribed = readTopicsOf(group);
  const changedAtMs = isClassic ? group.storedAtMs : group.changedAtMs;
  const emptySinceMs = group.state === 'Empty' ? changedAtMs : NO_TIMESTAMP;
  return ({ topic, committed: { commitTimestamp, expireTimestamp } }) => {
    if (isSubscribed(topic)) return false;
    if (expireTimestamp !== NO_TIMESTAMP) return nowMs >= expireTimestamp;
    return nowMs >= Math.max(commitTimestamp, emptySinceMs) + retentionMs;
  };
}

/** Writes the tombstones of expired offsets, of deleted topics' offsets, and of groups with nothing left. */
export class Sweeper {
  private isSweeping = false;
  private requested: Scope | undefined;

  constructor(private readonly context: OffsetContext) {}

  /** Topics may have been deleted while nobody coordinated these groups. */
  start(): void {
    this.sweepDeletedTopics();
    this.scheduleRetentionCheck();
  }

  sweepDeletedTopics(): void {
    this.request('deleted-topics');
  }

  /** It also makes up for any tombstones that the log refused. */
  private scheduleRetentionCheck(): void {
    this.context.schedule(this.context.settings.offsetsRetentionCheckIntervalMs, () => {
      this.request('everything');
      this.scheduleRetentionCheck();
      return undefined;
    });
  }

  private request(scope: Scope): void {
    if (this.requested !== 'everything') this.requested = scope;
    if (!this.isSweeping) this.beginRequested();
  }

  private beginRequested(): void {
    const { groups, consumerGroups, schedule } = this.context;
    const scope = this.requested;
    this.requested = undefined;
    this.isSweeping = scope !== undefined && groups.size + consumerGroups.size > 0;
    if (scope !== undefined && this.isSweeping) schedule(0, () => this.sweepSlice(allGroups(this.context), scope));
  }

  private sweepSlice(groups: Iterator<AnyGroup>, scope: Scope): GroupWrite {
    const records: GroupRecord[] = [];
    for (let items = 0; items < ITEMS_PER_SLICE;) {
      const next = groups.next();
      if (next.done === true) {
        this.beginRequested();
        return { records, isDivisible: true };
      }
      items += 1 + next.value.members.size + this.sweepGroup(next.value, scope, records);
    }
    this.context.schedule(0, () => this.sweepSlice(groups, scope));
    return { records, isDivisible: true };
  }

  /** Returns how many offsets it looked at. */
  private sweepGroup(group: AnyGroup, scope: Scope, tombstones: GroupRecord[]): number {
    const { offsets, imageSource, clock, settings } = this.context;
    const entries = offsets.entriesOf(group.id);
    const isExpired =
      scope === 'everything' ? expiryRule(group, clock.nowMs(), settings.offsetsRetentionMinutes * 60_000) : undefined;
    const doomed = entries.filter(
      (entry) =>
        // A tombstone would take an open transaction's offset with it.
        !offsets.hasPending(group.id, entry) &&
        (!isOfLiveTopic(imageSource.image, entry.topic, entry.committed) || isExpired?.(entry)),
    );
    for (const { topic, partition } of doomed) tombstones.push(offsetTombstone(group.id, topic, partition));
    const isAwaited = group instanceof ClassicGroup && group.pendingMembers.size > 0;
    const isAbandoned = group.state === 'Empty' && !isAwaited && doomed.length === entries.length;
    if (scope === 'everything' && !offsets.hasPending(group.id) && isAbandoned) tombstones.push(...tombstonesOf(group));
    return entries.length;
  }
}
