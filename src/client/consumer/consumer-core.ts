import type { Backoff } from '../../base/backoff';
import { messageOf } from '../../base/millrace-error';
import type { Timer } from '../../ports/clock';
import type { ClientHost } from '../../ports/host';
import type { PartitionOffset, WaitOptions } from '../api/common';
import type { AssignedPartition } from '../api/consumer';
import type { ClientError } from '../client-error';
import { Cluster } from '../cluster/cluster';
import type { CoordinatorLink } from '../cluster/coordinator-link';
import { missingFrom, nameOf } from '../partitions';
import type { ConsumerSettings } from '../settings/consumer-settings';
import { ignore } from '../thenable';
import type { UserCalls } from '../user-calls';
import { Commits } from './commits';
import { Conditions } from './conditions';
import { Cursors, seek } from './cursors';
import { Fetcher } from './fetching/fetcher';
import { Positions } from './fetching/positions';
import { ClassicMember } from './group/classic-member';
import { ConsumerMember } from './group/consumer-member';
import { LoneMember } from './group/lone-member';
import type { Member } from './group/member';
import type { OwnAssignor } from './group/own-assignor';
import { Ownership, type Callbacks } from './ownership';
import type { Subscription } from './subscription';

/** A topic that is created on first use takes a moment to show, and joining without it would cost a second round. */
const NEW_TOPIC_GRACE_MS = 1000;

interface CoreParts {
  readonly settings: ConsumerSettings;
  readonly host: ClientHost;
  /** Undefined if the user assigns the partitions. */
  readonly subscription: Subscription | undefined;
  readonly callbacks: Callbacks;
  readonly callbackTimeoutMs?: number | undefined;
  readonly addsBatchFacts: boolean;
  readonly assignor?: OwnAssignor | undefined;
  readonly userCalls: UserCalls;
  readonly onCommit: (offsets: readonly PartitionOffset[]) => void;
  readonly fail: (error: unknown) => void;
}

/** The half of a consumer that faces the cluster: it keeps the right partitions positioned, filled and committed. */
export class ConsumerCore {
  readonly cluster: Cluster;
  readonly cursors: Cursors;
  readonly commits: Commits;
  readonly ownership: Ownership;
  readonly conditions: Conditions;
  isStarted = false;
  private readonly positions: Positions;
  private readonly fetcher: Fetcher;
  private readonly coordinatorLinks = new Set<CoordinatorLink>();
  private member: Member | undefined;
  private wantsMembership = false;
  private joinByMs = Infinity;
  /** Paces the search for a topic that is missing, which may be for days. */
  private readonly lookBackoff: Backoff;
  private lookTimer: Timer | undefined;
  private stopWatching: (() => void) | undefined;
  private openFirstPartitions: (() => Promise<void>) | undefined;
  private lastAssignment: Promise<void> = Promise.resolve();

  constructor(
    private readonly parts: CoreParts,
    partitions: readonly AssignedPartition[],
  ) {
    const { settings, host, subscription, fail } = parts;
    const cluster = (this.cluster = new Cluster('consumer', settings, host, settings.allowAutoCreateTopics));
    this.lookBackoff = cluster.waits.backoff();
    this.conditions = new Conditions(cluster.waits);
    const cursors = (this.cursors = new Cursors(
      {
        compression: host.compression,
        crc32c: host.crc32c,
        checkCrcs: settings.checkCrcs,
        addsBatchFacts: parts.addsBatchFacts,
      },
      {
        needsFetch: () => this.isStarted && this.fetcher.wake(),
        moved: () => {
          if (this.isStarted) this.commits.noteProgress();
          this.conditions.check();
        },
        damaged: fail,
      },
    ));
    const member = this.joinsGroup ? () => this.member : undefined;
    const { coordinatorLinks } = this;
    const commits = (this.commits = new Commits({ ...parts, cluster, coordinatorLinks, cursors, member }));
    this.ownership = new Ownership({ ...parts, waits: cluster.waits, cursors, commits });
    const committed = settings.groupId === null ? () => Promise.resolve([]) : commits.fetch.bind(commits);
    this.positions = new Positions(settings, cluster, cursors, committed, fail);
    this.fetcher = new Fetcher(settings, cluster, cursors, this.positions, fail);
    cluster.onRefresh = () => this.metadataChanged();
    if (subscription === undefined) this.openFirstPartitions = this.ownership.add(partitions);
  }

  get joinsGroup(): boolean {
    return this.parts.subscription !== undefined && this.parts.settings.groupId !== null;
  }

  get isSettled(): boolean {
    return this.parts.subscription === undefined ? this.isStarted : this.member?.isSettled === true;
  }

  get isReady(): boolean {
    if (!this.isSettled || this.parts.subscription?.problem(this.cluster) !== undefined) return false;
    return this.cursors.owned().every(({ stream, isOpen }) => isOpen && stream !== undefined);
  }

  get trouble(): ClientError | undefined {
    const { cluster } = this;
    const missingTopic = cluster.topics.size > 0 ? this.parts.subscription?.problem(cluster) : undefined;
    return this.member?.trouble ?? this.positions.trouble ?? this.fetcher.trouble ?? cluster.failure ?? missingTopic;
  }

  start(): void {
    if (this.isStarted) return;
    this.isStarted = true;
    if (this.openFirstPartitions === undefined) {
      this.parts.subscription?.watch(this.cluster);
      this.join();
    } else {
      this.watchAssigned();
      this.lastAssignment = this.openFirstPartitions().then(() => this.conditions.check());
    }
  }

  /** For a consumer without a subscription. Calls take turns. */
  assign(partitions: readonly AssignedPartition[]): Promise<void> {
    const { ownership, cursors } = this;
    return (this.lastAssignment = this.lastAssignment.then(async () => {
      const revoked = missingFrom(partitions, ownership.partitions);
      if (revoked.length > 0) await ownership.revoke(revoked);
      for (const partition of partitions) {
        const kept = cursors.all.get(nameOf(partition));
        if (kept !== undefined && partition.from !== undefined) seek(kept, partition.from);
      }
      const open = ownership.add(missingFrom(ownership.partitions, partitions));
      this.watchAssigned();
      await open();
    }));
  }

  /** Once there is metadata to match patterns against. */
  join(): void {
    this.wantsMembership = true;
    void this.cluster.refresh();
  }

  /** Never rejects. */
  async leave(): Promise<void> {
    const { member } = this;
    this.wantsMembership = false;
    this.member = undefined;
    await member?.leave();
  }

  /** The end of a close, after the handlers have had their time. */
  async shutDown(commitWait: WaitOptions, leaveWait: () => WaitOptions): Promise<void> {
    const { cluster, commits, cursors } = this;
    commits.close();
    await commits.commitFinished(cursors.owned(), commitWait);
    const leaving = this.leave();
    await cluster.waits.within('leave the group', leaveWait(), () => leaving).catch(ignore);
    this.lookTimer?.cancel();
    cluster.close();
  }

  private watchAssigned(): void {
    const stopWatchingOld = this.stopWatching;
    this.stopWatching = this.cluster.watch(this.ownership.partitions.map(({ topic }) => topic));
    stopWatchingOld?.();
  }

  private metadataChanged(): void {
    const { cluster, parts } = this;
    const { subscription, host, settings } = parts;
    this.fetcher.wake();
    if (subscription === undefined) return;
    const problem = cluster.failure ?? subscription.problem(cluster);
    this.lookTimer?.cancel();
    if (problem === undefined) this.lookBackoff.reset();
    else if (!problem.retriable) parts.fail(problem);
    else this.lookTimer = host.clock.after(this.lookBackoff.nextMs(), () => void cluster.refresh());
    if (cluster.failure !== undefined) {
      host.logger.debug("The consumer can't get metadata", { clientId: settings.clientId, cause: messageOf(problem) });
      return;
    }
    subscription.update(cluster);
    this.member?.metadataChanged();
    const nowMs = host.clock.monotonicMs();
    this.joinByMs = Math.min(this.joinByMs, nowMs + NEW_TOPIC_GRACE_MS);
    if (this.wantsMembership && (problem === undefined || nowMs >= this.joinByMs))
      this.member ??= this.newMember(subscription);
    this.conditions.check();
  }

  private newMember(subscription: Subscription): Member {
    const { cluster, coordinatorLinks, ownership } = this;
    const { settings, assignor, fail } = this.parts;
    const settled = (): void => this.conditions.check();
    const parts = { settings, cluster, coordinatorLinks, subscription, ownership, assignor, fail, settled };
    if (settings.groupId === null) return new LoneMember(parts);
    return new (settings.groupProtocol === 'classic' ? ClassicMember : ConsumerMember)(settings.groupId, parts);
  }
}
