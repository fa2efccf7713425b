import type { Timer } from '../../../ports/clock';
import { encodeSubscription } from '../../../protocol/consumer-protocol';
import type { TopicPartition } from '../../api/common';
import { hasCode, mayRetry, type ClientError } from '../../client-error';
import type { Committer } from '../../cluster/group-offsets';
import { byTopic, missingFrom } from '../../partitions';
import { ignore } from '../../thenable';
import { ClassicCalls } from './classic-calls';
import { GroupLeader } from './group-leader';
import { giveUp, LEFT_BEHIND, SessionWatch, type Member, type MemberParts } from './member';

/** A member under the classic protocol: join, let the leader assign, sync, and heartbeat until the next round. */
export class ClassicMember implements Member {
  committer: Committer | undefined;
  /** From a JoinGroup until a SyncGroup succeeds, however many tries that takes. */
  mayCatchUp = false;
  trouble: ClientError | undefined;
  private readonly calls: ClassicCalls;
  private readonly leader: GroupLeader;
  private readonly session: SessionWatch;
  private readonly isCooperative: boolean;
  private joinedTopics: readonly string[] | undefined;
  /** Taken from us, and still being finished. No round waits for them: we claim them until they are done. */
  private leaving: readonly TopicPartition[] = [];
  /** Partitions are free that the leader doesn't know to be, so nobody reads them until we join again. */
  private owesRound = false;
  private needsJoin = false;
  private isRebalancing = false;
  private isOver = false;
  private losing: Promise<void> | undefined;
  private heartbeatTimer: Timer | undefined;

  constructor(
    groupId: string,
    private readonly parts: MemberParts,
  ) {
    const { cluster, settings } = parts;
    this.leader = new GroupLeader(cluster, parts.assignor);
    this.calls = new ClassicCalls(groupId, settings, cluster, this.leader, parts.coordinatorLinks);
    this.session = new SessionWatch(cluster.host.clock, settings.sessionTimeoutMs, (reason) => this.lose(reason));
    // If the group could choose an eager assignor, its leader would hand out what we still read.
    this.isCooperative = settings.partitionAssignmentStrategy.every((name) => name === 'cooperative-sticky');
    this.requestJoin();
  }

  get isSettled(): boolean {
    return !this.isRebalancing && this.committer !== undefined && this.leaving.length === 0;
  }

  metadataChanged(): void {
    if (!this.isRebalancing && this.isOutdated) this.requestJoin();
  }

  refused(error: unknown): void {
    if (this.isOver) return;
    if (hasCode(error, 'UNKNOWN_MEMBER_ID')) this.calls.forgetMemberId();
    if (hasCode(error, 'UNKNOWN_MEMBER_ID', 'ILLEGAL_GENERATION')) {
      this.lose(LEFT_BEHIND);
    } else if (hasCode(error, 'REBALANCE_IN_PROGRESS')) {
      this.requestJoin();
    } else {
      this.isOver = true;
      this.endGeneration();
      giveUp(this.parts, error);
    }
  }

  leave(): Promise<void> {
    // A static member keeps its place, so that its restart moves nothing. But not if the group is waiting for it.
    const isAwaited = this.mayCatchUp || this.owesRound || this.leaving.length > 0;
    this.isOver = true;
    this.endGeneration();
    return this.calls.end(isAwaited || this.parts.settings.groupInstanceId === null);
  }

  private get isOutdated(): boolean {
    return this.owesRound || this.joinedTopics !== this.parts.subscription.topics || this.leader.isOutdated;
  }

  private requestJoin(): void {
    this.needsJoin = true;
    if (!this.isRebalancing) void this.rebalanceUntilSettled();
  }

  private async rebalanceUntilSettled(): Promise<void> {
    const { cluster, settled } = this.parts;
    const backoff = cluster.waits.backoff();
    let hasFailed = false;
    this.isRebalancing = true;
    while ((this.needsJoin || this.isOutdated) && !this.isOver) {
      try {
        await this.rebalance();
        this.trouble = undefined;
      } catch (error) {
        this.needsJoin = true;
        if (mayRetry(error)) this.trouble = error;
        else this.refused(error);
        // A round that another overtakes is routine, and the group is waiting for us.
        if (hasFailed || mayRetry(error)) await cluster.waits.sleep(backoff.nextMs()).catch(ignore);
        hasFailed = true;
      }
    }
    this.isRebalancing = false;
    settled();
  }

  private async rebalance(): Promise<void> {
    const { ownership, cluster, settings } = this.parts;
    if (!this.isCooperative) await ownership.revokeForRound();
    await this.calls.joins.open();
    await this.losing;
    if (this.isOver) return;
    const { losing } = this;
    this.mayCatchUp = true;
    this.owesRound = false;
    const round = await this.calls.joinAndSync(this.describeSelf());
    // The leader went by what we said we had, and we may have lost that since.
    if (round === undefined || !this.goesOnFrom(losing)) return;
    this.parts.assignor?.received(round.userData);
    this.committer = round.committer;
    this.mayCatchUp = this.needsJoin = false;
    this.session.renew(cluster.host.clock.monotonicMs());
    this.heartbeatAfter(settings.heartbeatIntervalMs, round.committer);
    this.follow(round.assigned);
  }

  private goesOnFrom(losing: Promise<void> | undefined): boolean {
    return !this.isOver && this.losing === losing;
  }

  private describeSelf(): Buffer {
    const { settings, subscription, ownership } = this.parts;
    const owned = byTopic(ownership.partitions, ({ partition }) => partition);
    this.joinedTopics = subscription.topics;
    return encodeSubscription({
      topics: subscription.topics,
      owned: owned.map(({ name, partitions }) => ({ topic: name, partitions })),
      generation: this.committer?.generation ?? -1,
      rackId: settings.clientRack || null,
      userData: this.parts.assignor?.describeSelf(),
    });
  }

  private follow(assigned: readonly TopicPartition[]): void {
    const { ownership, subscription, settled } = this.parts;
    // A static member gets back what its last run had, whatever it subscribes to now.
    const topics = new Set(subscription.topics);
    const wanted = assigned.filter(({ topic }) => topics.has(topic));
    if (wanted.length < assigned.length) this.owesRound = true;
    const revoked = missingFrom([...wanted, ...this.leaving], ownership.partitions);
    void ownership.assign(missingFrom(ownership.partitions, wanted)).then(settled);
    if (revoked.length > 0) void this.handOver(revoked);
  }

  private async handOver(revoked: readonly TopicPartition[]): Promise<void> {
    const { losing } = this;
    this.leaving = [...this.leaving, ...revoked];
    await this.parts.ownership.revoke(revoked);
    if (!this.goesOnFrom(losing)) return;
    this.leaving = missingFrom(revoked, this.leaving);
    this.owesRound = true;
    this.requestJoin();
  }

  private heartbeatAfter(delayMs: number, committer: Committer): void {
    this.heartbeatTimer?.cancel();
    this.heartbeatTimer = this.parts.cluster.host.clock.after(delayMs, () => void this.heartbeat(committer));
  }

  private async heartbeat(committer: Committer): Promise<void> {
    const { cluster, settings } = this.parts;
    const sentAtMs = cluster.host.clock.monotonicMs();
    const failure = await this.calls.heartbeat(committer).catch((error: unknown) => error);
    if (this.committer !== committer) return;
    if (mayRetry(failure)) {
      this.trouble = failure;
      // Our join may be waiting at a broker that is gone, while heartbeats keep the whole group waiting for it.
      if (this.mayCatchUp) this.calls.joins.drop('the coordinator is in doubt');
      this.heartbeatAfter(Math.min(settings.heartbeatIntervalMs, Math.max(1, settings.retryBackoffMs)), committer);
      return;
    }
    this.trouble = undefined;
    this.session.renew(sentAtMs);
    this.heartbeatAfter(settings.heartbeatIntervalMs, committer);
    // The generation that we have asked for may have begun already.
    const isOvertaken = this.mayCatchUp && hasCode(failure, 'ILLEGAL_GENERATION');
    if (failure !== undefined && !isOvertaken) this.refused(failure);
  }

  private lose(reason: string): void {
    this.endGeneration();
    this.calls.joins.drop(reason);
    this.losing = this.parts.ownership.loseAll(reason);
    this.requestJoin();
  }

  private endGeneration(): void {
    this.committer = undefined;
    this.leaving = [];
    this.heartbeatTimer?.cancel();
    this.session.cancel();
    this.leader.resign();
  }
}
