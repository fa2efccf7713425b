import { groupBy } from '../../base/group-by';
import { messageOf } from '../../base/millrace-error';
import { ClientError, hasCode } from '../../client/client-error';
import type { ListPage } from '../api/call';
import type { Coverage, GroupRow, LagSummary, TopicReaders } from '../api/groups';
import type { ClusterWatch } from '../overview/cluster-watch';
import { endsWithin } from '../overview/ends-within';
import { Sampler } from '../overview/sampler';
import type { Cluster } from '../server/handler';
import { Refusal } from '../server/refusal';
import { readEnds } from './end-offsets';
import { GroupProgress, type GroupSample } from './group-progress';
import { GroupRoll } from './group-roll';
import { groupRow } from './group-rows';
import { sampleGroups } from './group-samples';
import type { KnownGroup } from './known-group';
import { LagHistory } from './lag-history';
import { coverageOf, lagSummary, reads, topicReaders, totalLagOf } from './lag-reports';
import { lookAhead } from './look-ahead';
import { GROUPS_PER_ROUND, groupsForRound, groupsThatFit, longestWaitingFirst } from './sampling-order';

const TOTAL = 'Total lag';
const LISTING_TIMEOUT_MS = 1500;
const REQUEST_TIMEOUT_MS = 4000;
/** Shares of a page's wait: for a listing when there is an earlier one, and for groups that were late before. */
const WAIT_SHARES = { listing: 0.4, late: 0.1 };
/** How old a sample may be before a list, or the group's own page, has it taken again. */
const FRESH_MS = { row: 3000, page: 500 };
const LOOK_AHEADS_AT_ONCE = 16;

interface LagTiming {
  readonly now: () => number;
  /** After it a page is answered with what is known, and the requests go on without it. */
  readonly pageWaitMs: number;
}

/** Follows the groups' lag, a bounded number of groups at a time. */
export class LagWatch {
  private readonly roll: GroupRoll;
  private readonly totals = new LagHistory();
  private readonly closing = new AbortController();
  private readonly sampler: Sampler;
  private readonly now: () => number;
  private readonly pageWaitMs: number;

  constructor(
    private readonly cluster: Cluster,
    private readonly clusterWatch: Pick<ClusterWatch, 'attention' | 'latest'>,
    { now, pageWaitMs }: LagTiming = { now: Date.now, pageWaitMs: 1800 },
  ) {
    this.now = now;
    this.pageWaitMs = pageWaitMs;
    this.roll = new GroupRoll(cluster.admin, now);
    this.sampler = new Sampler(clusterWatch.attention, cluster.logger, () => this.round());
  }

  /** From memory. */
  summary(): LagSummary {
    this.clusterWatch.attention.notice();
    return lagSummary(this.roll, this.totals.timelineOf([TOTAL]));
  }

  async readersOf(topic: string): Promise<TopicReaders> {
    await this.listAndSample(() => {
      const likely = this.groups.filter((group) => reads(group, topic) || group.partitionCount === undefined);
      // Any other may have begun to read it since its last sample.
      return [...new Set([...longestWaitingFirst(likely), ...longestWaitingFirst(this.groups)])];
    });
    return topicReaders(this.roll, topic);
  }

  /** Lists the groups, and samples only those that `pageOf` picks. */
  async list(pageOf: (rows: GroupRow[]) => ListPage<GroupRow>): Promise<ListPage<GroupRow> & Coverage> {
    const page = (): ListPage<GroupRow> => pageOf(this.groups.map((group) => groupRow(group)));
    await this.listAndSample(() => page().rows.flatMap(({ groupId }) => this.roll.groups.get(groupId) ?? []));
    if (this.roll.groups.size === 0 && this.roll.failure !== undefined) throw this.roll.failure;
    return { ...page(), ...coverageOf(this.roll) };
  }

  async find(groupId: string): Promise<KnownGroup> {
    // Only a listing tells the state of the kinds that can't be described.
    if (this.roll.groups.get(groupId)?.canBeDescribed !== true) await this.takeRoll();
    return this.listed(groupId);
  }

  /** For a group's page. The group then comes first in the rounds for a while. */
  async lookAt(groupId: string): Promise<KnownGroup> {
    this.clusterWatch.attention.notice();
    const deadlineMs = performance.now() + this.pageWaitMs;
    const group = await this.find(groupId);
    group.lookedAtMs = this.now();
    await this.sampleWithin([group], FRESH_MS.page, deadlineMs - performance.now());
    await this.waitFor(this.lookAheadIn([group]), deadlineMs - performance.now());
    return this.listed(groupId);
  }

  /** So that the next page shows the change. */
  async noteChange(group: KnownGroup): Promise<void> {
    const again = async (): Promise<void> => {
      await group.sampling;
      await (group.canBeDescribed ? this.sample([group], -Infinity) : this.takeRoll());
    };
    await this.waitFor(again(), this.pageWaitMs);
  }

  /** Resolves when a round that began after the call has ended. */
  refresh(): Promise<void> {
    return this.sampler.refresh();
  }

  async close(): Promise<void> {
    this.closing.abort();
    await this.sampler.close();
  }

  private get groups(): KnownGroup[] {
    return [...this.roll.groups.values()];
  }

  private listed(groupId: string): KnownGroup {
    const group = this.roll.groups.get(groupId);
    if (group !== undefined) return group;
    throw this.roll.failure ?? new Refusal('NOT_FOUND', 'No broker lists a group with this id.');
  }

  private async round(): Promise<boolean> {
    await this.takeRoll();
    const samplable = this.groups.filter((group) => group.canBeSampled);
    const followed = groupsThatFit(samplable, this.now());
    const kept = new Set(followed);
    for (const group of samplable) if (!kept.has(group)) group.progress = undefined;
    const due = groupsForRound(followed, this.now());
    const isSampled = await this.sampleWithin(due, -Infinity, this.pageWaitMs);
    const hasLooked = await this.waitFor(this.lookAheadIn(followed), this.pageWaitMs);
    const total = totalLagOf(this.roll);
    if (total !== null) this.totals.add(this.now(), new Map([[TOTAL, total]]));
    const isComplete = this.roll.failure === undefined && due.every((group) => groupRow(group).problem === null);
    return isSampled && hasLooked && isComplete;
  }

  private takeRoll(): Promise<void> {
    return this.roll.take({ timeoutMs: LISTING_TIMEOUT_MS, signal: this.closing.signal });
  }

  private async listAndSample(wanted: () => KnownGroup[]): Promise<void> {
    this.clusterWatch.attention.notice();
    const deadlineMs = performance.now() + this.pageWaitMs;
    const listing = this.takeRoll();
    await (this.roll.hasBeenTaken ? this.waitFor(listing, this.pageWaitMs * WAIT_SHARES.listing) : listing);
    await this.sampleWithin(wanted().slice(0, GROUPS_PER_ROUND), FRESH_MS.row, deadlineMs - performance.now());
  }

  /** Whether all were sampled in time. */
  private async sampleWithin(groups: readonly KnownGroup[], freshMs: number, waitMs: number): Promise<boolean> {
    const waits = Array.from(
      groupBy(groups, ({ isLate }) => isLate),
      ([isLate, share]) => this.waitFor(this.sample(share, freshMs), isLate ? waitMs * WAIT_SHARES.late : waitMs),
    );
    if (!(await Promise.all(waits)).includes(false)) return true;
    for (const group of groups) group.isLate ||= group.sampling !== undefined;
    return false;
  }

  /** Each coordinator's groups go together, so that one that is frozen holds up only its own. */
  private async sample(groups: readonly KnownGroup[], freshMs: number): Promise<void> {
    const nowMs = this.now();
    const isOutdated = ({ triedAtMs, listing, progress, unlistedSinceMs = -Infinity }: KnownGroup): boolean =>
      nowMs - triedAtMs >= freshMs ||
      unlistedSinceMs >= triedAtMs ||
      listing.state !== (progress?.description ?? listing).state;
    const due = groups.filter((group) => group.canBeSampled && group.sampling === undefined && isOutdated(group));
    const isListed = (group: KnownGroup): boolean => group.unlistedSinceMs === undefined;
    for (const share of groupBy(due, (group) => isListed(group) && group.listing.coordinatorId).values()) {
      const sampling = this.sampleTogether(share).finally(() => {
        for (const group of share) group.sampling = undefined;
      });
      for (const group of share) Object.assign(group, { sampling, triedAtMs: nowMs });
    }
    await Promise.all(groups.flatMap(({ sampling }) => sampling ?? []));
  }

  private async sampleTogether(groups: readonly KnownGroup[]): Promise<void> {
    const { admin } = this.cluster;
    const { signal } = this.closing;
    const results = await sampleGroups(
      admin,
      groups,
      (partitions) => readEnds(admin, this.clusterWatch.latest, partitions, signal),
      { timeoutMs: REQUEST_TIMEOUT_MS, signal },
    );
    for (const [index, group] of groups.entries()) {
      const result = results[index];
      group.isLate = hasCode(result, 'TIMED_OUT');
      if (hasCode(result, 'GROUP_ID_NOT_FOUND')) this.roll.strike(group);
      else if (result instanceof ClientError) group.problem = result.message;
      else if (result !== undefined) this.record(group, result);
    }
  }

  private record(group: KnownGroup, sample: GroupSample): void {
    const isFirst = group.partitionCount === undefined;
    group.progress ??= new GroupProgress();
    group.progress.take(sample, this.now());
    group.listing = sample.description ?? group.listing;
    if (sample.description !== undefined) group.unlistedSinceMs = undefined;
    group.partitionCount = sample.partitions.length;
    group.problem = undefined;
    // Its lag didn't arise with its first sample, and the total shouldn't seem to jump.
    if (isFirst) this.totals.raiseSince(group.firstListedAtMs, TOTAL, group.progress.lag ?? 0);
  }

  private async lookAheadIn(groups: readonly KnownGroup[]): Promise<void> {
    const nowMs = this.now();
    const suspects = groups.flatMap(({ progress }) => {
      if (progress === undefined) return [];
      const { partitions, stuckAfterMs } = progress;
      return [...partitions.values()].filter((each) => each.needsLookAhead(stuckAfterMs));
    });
    const due = suspects.sort((one, other) => one.lookedAheadAtMs - other.lookedAheadAtMs);
    const wait = { timeoutMs: REQUEST_TIMEOUT_MS, signal: this.closing.signal };
    const looks = due.slice(0, LOOK_AHEADS_AT_ONCE).map(async (each) => {
      const { sample } = each;
      each.lookedAheadAtMs = nowMs;
      const ahead = await lookAhead(this.cluster, sample, each.nextOffset, wait);
      if (ahead !== undefined && each.sample.committedOffset === sample.committedOffset) each.found(ahead);
    });
    await Promise.all(looks);
  }

  /** Whether the work ended in time. If not, it goes on. */
  private async waitFor(work: Promise<unknown>, waitMs: number): Promise<boolean> {
    const done = work.catch((error: unknown) => {
      this.cluster.logger.warn('A sample of the groups failed', { error: messageOf(error) });
    });
    return endsWithin(Math.max(0, waitMs), done);
  }
}
