import { quoted } from '../../../base/settings/quoted';
import type { Timer } from '../../../ports/clock';
import { heartbeatApi } from '../../../protocol/apis/heartbeat';
import { joinGroupApi } from '../../../protocol/apis/join-group';
import { leaveGroupApi } from '../../../protocol/apis/leave-group';
import { syncGroupApi } from '../../../protocol/apis/sync-group';
import { CONSUMER_PROTOCOL_TYPE, decodeAssignment, encodeSubscription } from '../../../protocol/consumer-protocol';
import { ErrorCode } from '../../../protocol/error-codes';
import type { ResponseOf } from '../../../protocol/schema/api';
import type { TopicPartition } from '../../api/common';
import { ClientError, hasCode, mayRetry } from '../../client-error';
import { CoordinatorLink } from '../../cluster/coordinator-link';
import type { Committer } from '../../cluster/group-offsets';
import { byTopic, missingFrom } from '../../partitions';
import { ignore } from '../../thenable';
import { GroupLeader } from './group-leader';
import { SessionWatch, type Member, type MemberParts } from './member';

const FIRST_LEAVE_WITH_LIST = 3;

/** A member under the classic protocol: join, let the leader assign, sync, and heartbeat until the next round. */
export class ClassicMember implements Member {
  committer: Committer | undefined;
  /** From JoinGroup until SyncGroup is answered. */
  mayCatchUp = false;
  trouble: ClientError | undefined;
  /** A join can wait for minutes, so it doesn't share a connection with the heartbeats. */
  private readonly joins: CoordinatorLink;
  private readonly heartbeats: CoordinatorLink;
  private readonly leader: GroupLeader;
  private readonly session: SessionWatch;
  private readonly isCooperative: boolean;
  private memberId = '';
  private joinedTopics: readonly string[] | undefined;
  private needsJoin = false;
  private isRebalancing = false;
  private hasLeft = false;
  private losing: Promise<void> | undefined;
  private heartbeatTimer: Timer | undefined;

  constructor(
    private readonly groupId: string,
    private readonly parts: MemberParts,
  ) {
    const { cluster, settings } = parts;
    this.joins = new CoordinatorLink(cluster, 'group', groupId);
    this.heartbeats = new CoordinatorLink(cluster, 'group', groupId);
    this.leader = new GroupLeader(cluster);
    this.session = new SessionWatch(cluster.host.clock, settings.sessionTimeoutMs, (reason) => {
      this.joins.drop(reason);
      this.lose(reason);
    });
    // If the group could choose an eager assignor, its leader would hand out what we still read.
    this.isCooperative = settings.partitionAssignmentStrategy.every((name) => name === 'cooperative-sticky');
    this.requestJoin();
  }

  get isSettled(): boolean {
    return !this.isRebalancing && this.committer !== undefined;
  }

  metadataChanged(): void {
    if (!this.isRebalancing && this.isOutdated) this.requestJoin();
  }

  async leave(): Promise<void> {
    const { groupId, memberId } = this;
    this.hasLeft = true;
    this.endGeneration();
    this.joins.close();
    // A static member keeps its place, so that its restart moves nothing.
    if (memberId !== '' && this.parts.settings.groupInstanceId === null) {
      await this.heartbeats
        .request(leaveGroupApi, (version) =>
          version >= FIRST_LEAVE_WITH_LIST ? { groupId, members: [{ memberId }] } : { groupId, memberId },
        )
        .catch(ignore);
    }
    this.heartbeats.close();
  }

  private get isOutdated(): boolean {
    return this.joinedTopics !== this.parts.subscription.topics || this.leader.isOutdated;
  }

  private requestJoin(): void {
    this.needsJoin = true;
    if (!this.isRebalancing) void this.rebalanceUntilSettled();
  }

  private async rebalanceUntilSettled(): Promise<void> {
    const { cluster, fail, settled } = this.parts;
    const backoff = cluster.waits.backoff();
    this.isRebalancing = true;
    while ((this.needsJoin || this.isOutdated) && !this.hasLeft) {
      try {
        await this.rebalance();
        this.trouble = undefined;
      } catch (error) {
        this.needsJoin = true;
        if (this.recoversFrom(error)) continue;
        if (!mayRetry(error)) {
          if (!cluster.waits.isClosed) fail(error);
          return;
        }
        this.trouble = error;
        await cluster.waits.sleep(backoff.nextMs()).catch(ignore);
      }
    }
    this.isRebalancing = false;
    settled();
  }

  private async rebalance(): Promise<void> {
    const { ownership } = this.parts;
    if (!this.isCooperative) await ownership.revoke(ownership.partitions);
    await this.joins.open();
    await this.losing;
    if (this.hasLeft) return;
    this.mayCatchUp = true;
    const round = await this.joinAndSync().finally(() => (this.mayCatchUp = false));
    if (round === undefined) return;
    const { committer, assigned } = round;
    const revoked = missingFrom(assigned, ownership.partitions);
    // What is new needn't wait for a slow handler of what goes. That goes to its next owner in the next round.
    await Promise.all([ownership.assign(missingFrom(ownership.partitions, assigned)), ownership.revoke(revoked)]);
    if (revoked.length > 0 && this.committer === committer) this.needsJoin = true;
  }

  /** Undefined if the round has to be repeated. */
  private async joinAndSync(): Promise<{ committer: Committer; assigned: TopicPartition[] } | undefined> {
    const { groupId, joins, losing } = this;
    const { settings, cluster } = this.parts;
    const { groupInstanceId, maxPollIntervalMs: waitMs } = settings;
    const doing = `join group ${quoted(groupId)}`;
    const joined = await this.join();
    const { memberId, generationId, protocolName } = joined;
    if (joined.errorCode === ErrorCode.MEMBER_ID_REQUIRED) {
      this.memberId = memberId;
      return undefined;
    }
    joins.check(joined.errorCode, doing);
    this.memberId = memberId;
    const strategy = settings.partitionAssignmentStrategy.find((name) => name === protocolName);
    if (strategy === undefined)
      throw new ClientError(
        'INCONSISTENT_GROUP_PROTOCOL',
        `Couldn't ${doing}: it chose an assignor that we didn't offer.`,
      );
    if (joined.leader !== memberId) this.leader.resign();
    const assignments = joined.leader === memberId ? await this.leader.assign(strategy, joined.members) : [];
    if (this.hasLeft) return undefined;

    const member = {
      groupId,
      generationId,
      memberId,
      groupInstanceId,
      protocolType: CONSUMER_PROTOCOL_TYPE,
      protocolName,
    };
    const synced = await joins.request(
      syncGroupApi,
      { ...member, assignments: joined.skipAssignment ? [] : assignments },
      { waitMs },
    );
    joins.check(synced.errorCode, doing);
    const assignment = decodeAssignment(synced.assignment);
    if (assignment === undefined)
      throw new ClientError('INVALID_REQUEST', `Couldn't ${doing}: its leader sent a malformed assignment.`);
    // The leader went by what we said we had, and we have lost that since.
    if (this.losing !== losing || this.isGone()) return undefined;

    const committer = { groupId, memberId, generation: generationId, instanceId: groupInstanceId };
    this.committer = committer;
    this.needsJoin = false;
    this.session.renew(cluster.host.clock.monotonicMs());
    this.heartbeatAfter(settings.heartbeatIntervalMs, committer);
    const assigned = assignment.assigned.flatMap(({ topic, partitions }) =>
      partitions.map((partition) => ({ topic, partition })),
    );
    return { committer, assigned };
  }

  private join(): Promise<ResponseOf<typeof joinGroupApi>> {
    const { settings, subscription, ownership } = this.parts;
    const { sessionTimeoutMs, maxPollIntervalMs, groupInstanceId, clientRack } = settings;
    this.joinedTopics = subscription.topics;
    const metadata = encodeSubscription({
      topics: subscription.topics,
      owned: byTopic(ownership.partitions, ({ partition }) => partition).map(({ name, partitions }) => ({
        topic: name,
        partitions,
      })),
      generation: this.committer?.generation ?? -1,
      rackId: clientRack || null,
    });
    const request = {
      groupId: this.groupId,
      memberId: this.memberId,
      groupInstanceId,
      sessionTimeoutMs,
      rebalanceTimeoutMs: maxPollIntervalMs,
      protocolType: CONSUMER_PROTOCOL_TYPE,
      protocols: settings.partitionAssignmentStrategy.map((name) => ({ name, metadata })),
    };
    return this.joins.request(joinGroupApi, request, { waitMs: maxPollIntervalMs });
  }

  private heartbeatAfter(delayMs: number, committer: Committer): void {
    this.heartbeatTimer?.cancel();
    this.heartbeatTimer = this.parts.cluster.host.clock.after(delayMs, () => void this.heartbeat(committer));
  }

  private async heartbeat(committer: Committer): Promise<void> {
    const { cluster, settings, fail } = this.parts;
    const { groupId, memberId, generation: generationId, instanceId: groupInstanceId } = committer;
    const sentAtMs = cluster.host.clock.monotonicMs();
    let failure: unknown;
    try {
      const timeoutMs = Math.min(settings.requestTimeoutMs, settings.sessionTimeoutMs / 2);
      const reply = await this.heartbeats.request(
        heartbeatApi,
        { groupId, generationId, memberId, groupInstanceId },
        { timeoutMs },
      );
      this.heartbeats.check(reply.errorCode, `stay in group ${quoted(groupId)}`);
    } catch (error) {
      failure = error;
    }
    if (this.committer !== committer) return;
    this.trouble = mayRetry(failure) ? failure : undefined;
    // The generation that we have asked for may have begun already.
    if (this.isRebalancing && this.needsJoin && this.mayCatchUp && hasCode(failure, 'ILLEGAL_GENERATION'))
      failure = undefined;
    if (failure !== undefined && this.trouble === undefined) {
      if (this.recoversFrom(failure)) this.requestJoin();
      else if (!cluster.waits.isClosed) fail(failure);
      if (this.committer !== committer) return;
    }
    if (this.trouble === undefined) this.session.renew(sentAtMs);
    this.heartbeatAfter(
      Math.min(settings.heartbeatIntervalMs, this.trouble ? Math.max(1, settings.retryBackoffMs) : Infinity),
      committer,
    );
  }

  /** True if joining again will do. */
  private recoversFrom(error: unknown): boolean {
    if (this.hasLeft) return true;
    if (hasCode(error, 'UNKNOWN_MEMBER_ID')) this.memberId = '';
    if (hasCode(error, 'UNKNOWN_MEMBER_ID', 'ILLEGAL_GENERATION')) this.lose('the group went on without it');
    return hasCode(error, 'UNKNOWN_MEMBER_ID', 'ILLEGAL_GENERATION', 'REBALANCE_IN_PROGRESS');
  }

  private lose(reason: string): void {
    this.endGeneration();
    this.losing = this.parts.ownership.loseAll(reason);
    this.requestJoin();
  }

  private endGeneration(): void {
    this.committer = undefined;
    this.heartbeatTimer?.cancel();
    this.session.cancel();
    this.leader.resign();
  }

  /** A method, since the compiler takes a field to be unchanged across an await. */
  private isGone(): boolean {
    return this.hasLeft;
  }
}
