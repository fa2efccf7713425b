import { groupBy } from '../../../base/group-by';
import type { Backoff } from '../../../base/backoff';
import { quoted } from '../../../base/settings/quoted';
import { randomUuid, type Uuid } from '../../../base/uuid';
import type { Timer } from '../../../ports/clock';
import { consumerGroupHeartbeatApi } from '../../../protocol/apis/consumer-group-heartbeat';
import type { ResponseOf } from '../../../protocol/schema/api';
import type { TopicPartition } from '../../api/common';
import { hasCode, mayRetry, type ClientError } from '../../client-error';
import { CoordinatorLink } from '../../cluster/coordinator-link';
import type { Committer } from '../../cluster/group-offsets';
import { Coverage } from './coverage';
import {
  giveUp,
  heartbeatTimeoutMs,
  LEFT_BEHIND,
  sayGoodbye,
  SessionWatch,
  type Member,
  type MemberParts,
} from './member';

const JOINING_EPOCH = 0;
const LEAVING_EPOCH = -1;
/** The coordinator keeps a static member's partitions for it. */
const RESTARTING_EPOCH = -2;

interface Identified {
  readonly topicId: Uuid;
  readonly partition: number;
}

type Owned = Identified & TopicPartition;

function without<Item extends Identified>(items: readonly Item[], others: readonly Identified[]): Item[] {
  const keyOf = ({ topicId, partition }: Identified): string => `${topicId}${partition}`;
  const keys = new Set(others.map(keyOf));
  return items.filter((item) => !keys.has(keyOf(item)));
}

/**
 * A member under the consumer protocol (KIP-848). Each heartbeat says what it has, and the reply what it should have.
 * Every heartbeat is complete, so a lost one or a new coordinator needs no care.
 */
export class ConsumerMember implements Member {
  committer: Committer | undefined;
  /** Heartbeats never stop, and the next brings the current epoch. */
  readonly mayCatchUp = true;
  trouble: ClientError | undefined;
  private readonly coordinator: CoordinatorLink;
  private readonly session: SessionWatch;
  private readonly coverage: Coverage;
  private readonly backoff: Backoff;
  private memberId: string;
  private target: readonly Identified[] | undefined;
  /** While a heartbeat that lacks a partition is unanswered, the coordinator may be passing that on at once. */
  private isTargetFresh = false;
  private owned: readonly Owned[] = [];
  private sentTopics: readonly string[] | undefined;
  /** Counts losses, so that a reply or a step from before one is ignored. */
  private life = 0;
  private isReconciling = false;
  private isBeating = false;
  private isBeatDue = false;
  private isOver = false;
  private losing: Promise<void> | undefined;
  private timer: Timer | undefined;

  constructor(
    private readonly groupId: string,
    private readonly parts: MemberParts,
  ) {
    const { cluster, settings } = parts;
    this.coordinator = new CoordinatorLink(cluster, 'group', groupId, parts.coordinatorLinks);
    this.session = new SessionWatch(cluster.host.clock, settings.sessionTimeoutMs, (reason) => this.lose(reason));
    this.coverage = new Coverage(this.coordinator, parts);
    this.backoff = cluster.waits.backoff();
    this.memberId = randomUuid(cluster.host.random);
    this.beatNow();
  }

  get isSettled(): boolean {
    const { target, owned } = this;
    const hasTarget = target?.length === owned.length && without(target, owned).length === 0;
    const isCurrent = this.sentTopics === this.parts.subscription.topics && this.coverage.isWhole(owned);
    return hasTarget && isCurrent && !this.isReconciling;
  }

  metadataChanged(): void {
    if (this.sentTopics !== this.parts.subscription.topics) this.beatNow();
    void this.reconcile();
  }

  refused(error: unknown): void {
    if (this.isOver) return;
    if (hasCode(error, 'FENCED_MEMBER_EPOCH', 'UNKNOWN_MEMBER_ID')) {
      this.lose(LEFT_BEHIND);
    } else {
      this.isOver = true;
      this.endLife();
      giveUp(this.parts, error);
    }
  }

  async leave(): Promise<void> {
    this.isOver = true;
    this.endLife();
    await this.signOff();
    this.coordinator.close();
  }

  private signOff(): Promise<void> {
    const { groupId, memberId, coordinator } = this;
    const instanceId = this.parts.settings.groupInstanceId;
    const memberEpoch = instanceId === null ? LEAVING_EPOCH : RESTARTING_EPOCH;
    const request = { groupId, memberId, instanceId, memberEpoch };
    return sayGoodbye(coordinator, () => coordinator.request(consumerGroupHeartbeatApi, request));
  }

  private beatNow(): void {
    this.timer?.cancel();
    this.isBeatDue = true;
    if (!this.isBeating && !this.isOver) void this.beat();
  }

  private async beat(): Promise<void> {
    const { cluster } = this.parts;
    this.isBeating = true;
    await this.losing;
    const { life } = this;
    let pauseMs = 0;
    this.isBeatDue = false;
    try {
      pauseMs = await this.exchange(life);
      this.trouble = undefined;
      this.backoff.reset();
    } catch (error) {
      if (life !== this.life) pauseMs = 0;
      else if (mayRetry(error)) [this.trouble, pauseMs] = [error, this.backoff.nextMs()];
      else if (this.committer === undefined && hasCode(error, 'FENCED_MEMBER_EPOCH', 'UNKNOWN_MEMBER_ID')) {
        // A coordinator may refuse to start again with a member that it still has.
        [this.trouble, pauseMs] = [error, this.backoff.nextMs()];
        await this.signOff();
      } else this.refused(error);
    }
    this.isBeating = false;
    if (this.isOver) return;
    this.timer = cluster.host.clock.after(this.isUrgent() ? 0 : pauseMs, () => this.beatNow());
    void this.reconcile();
  }

  private isUrgent(): boolean {
    return this.isBeatDue && this.trouble === undefined;
  }

  /** Returns the pause until the next. */
  private async exchange(life: number): Promise<number> {
    const { groupId, coordinator } = this;
    const { settings, subscription, cluster } = this.parts;
    await coordinator.open();
    if (life !== this.life || this.isOver) return 0;
    const { topics } = subscription;
    const owned = groupBy(this.owned, ({ topicId }) => topicId);
    const request = {
      groupId,
      memberId: this.memberId,
      memberEpoch: this.committer?.generation ?? JOINING_EPOCH,
      instanceId: settings.groupInstanceId,
      rackId: settings.clientRack || null,
      rebalanceTimeoutMs: settings.maxPollIntervalMs,
      subscribedTopicNames: topics,
      serverAssignor: settings.groupRemoteAssignor,
      topicPartitions: Array.from(owned, ([topicId, items]) => ({
        topicId,
        partitions: items.map((item) => item.partition),
      })),
    };
    const sentAtMs = cluster.host.clock.monotonicMs();
    const timeoutMs = heartbeatTimeoutMs(settings);
    this.isTargetFresh = false;
    const reply = await coordinator.request(consumerGroupHeartbeatApi, request, { timeoutMs });
    coordinator.check(reply.errorCode, `stay in group ${quoted(groupId)}`, { explanation: reply.errorMessage });
    if (life !== this.life) return 0;
    this.sentTopics = topics;
    this.accept(reply);
    this.session.renew(sentAtMs);
    // The broker sets the pace, but our own watch on the session must not run out between two heartbeats.
    return Math.min(reply.heartbeatIntervalMs, settings.sessionTimeoutMs / 3);
  }

  private accept({ memberId, memberEpoch, assignment }: ResponseOf<typeof consumerGroupHeartbeatApi>): void {
    this.memberId = memberId ?? this.memberId;
    if (this.committer?.generation !== memberEpoch) {
      const instanceId = this.parts.settings.groupInstanceId;
      this.committer = { groupId: this.groupId, memberId: this.memberId, generation: memberEpoch, instanceId };
    }
    const target = assignment?.topicPartitions.flatMap(({ topicId, partitions }) =>
      partitions.map((partition) => ({ topicId, partition })),
    );
    this.target = target ?? this.target ?? [];
    this.isTargetFresh = true;
    this.coverage.noteHeartbeat();
  }

  private async reconcile(): Promise<void> {
    if (this.isReconciling) return;
    const { ownership, settled } = this.parts;
    this.isReconciling = true;
    for (let { target, life } = this; target !== undefined; { target, life } = this) {
      const revoked = without(this.owned, target);
      const added = this.isTargetFresh ? this.named(without(target, this.owned)) : [];
      if (revoked.length > 0) {
        await ownership.revoke(revoked);
        if (life === this.life) this.owned = without(this.owned, revoked);
        this.beatNow();
      } else if (added.length > 0) {
        // They count as ours from here, or the coordinator could pass them on while the callback runs.
        this.owned = [...this.owned, ...added];
        this.beatNow();
        await ownership.assign(added);
      } else break;
    }
    this.isReconciling = false;
    if (this.committer !== undefined) void this.coverage.check(this.committer, this.owned);
    settled();
  }

  /** Leaves out those of a topic that our metadata doesn't have yet. */
  private named(partitions: readonly Identified[]): Owned[] {
    if (partitions.length === 0) return [];
    const { cluster } = this.parts;
    const names = new Map(Array.from(cluster.topics.values(), ({ id, name }) => [id, name]));
    return partitions.flatMap((each) => {
      const topic = names.get(each.topicId);
      if (topic === undefined) void cluster.refresh();
      return topic === undefined ? [] : { ...each, topic };
    });
  }

  private lose(reason: string): void {
    this.endLife();
    this.losing = this.parts.ownership.loseAll(reason);
    this.beatNow();
  }

  private endLife(): void {
    this.life++;
    this.committer = this.target = undefined;
    this.owned = [];
    this.timer?.cancel();
    this.session.cancel();
  }
}
