import { messageOf } from '../../base/millrace-error';
import { quoted } from '../../base/settings/quoted';
import type { Timer } from '../../ports/clock';
import { ErrorCode } from '../../protocol/error-codes';
import type { PartitionOffset, TopicPartition, WaitOptions } from '../api/common';
import { eventChannel, type Events } from '../channels';
import { ClientError, hasCode } from '../client-error';
import type { Cluster } from '../cluster/cluster';
import { CoordinatorLink } from '../cluster/coordinator-link';
import { commitOffsets, fetchOffsets, outsider, type Committer, type PendingCommit } from '../cluster/group-offsets';
import { nameOf } from '../partitions';
import type { ConsumerSettings } from '../settings/consumer-settings';
import { CommitQueue, type Claim, type IdentifiedClaim } from './commit-queue';
import type { Cursor } from './cursor';
import type { Cursors } from './cursors';
import type { Member } from './group/member';

interface CommitParts {
  readonly settings: ConsumerSettings;
  readonly cluster: Cluster;
  readonly coordinatorLinks: Set<CoordinatorLink>;
  readonly cursors: Cursors;
  /** Undefined for a consumer that doesn't join its group. */
  readonly member: (() => Member | undefined) | undefined;
  readonly onCommit: (offsets: readonly PartitionOffset[]) => void;
}

function checkOwned(claims: readonly Claim[]): void {
  const lost = claims.find(({ cursor }) => cursor?.stage === 'gone')?.offset;
  if (lost === undefined) return;
  throw new ClientError('NOT_ASSIGNED', `Couldn't commit: ${nameOf(lost)} is no longer assigned to this consumer.`, {
    topic: lost.topic,
    partition: lost.partition,
  });
}

/** A consumer's offsets: what is committed, when, and under whose name. */
export class Commits {
  private link: CoordinatorLink | undefined;
  private readonly queue: CommitQueue;
  private isClosed = false;
  private timer: Timer | undefined;
  private isTimerDue = false;
  private automaticFailure: Error | undefined;
  private readonly events: Events<'millrace:commit'>;

  constructor(private readonly parts: CommitParts) {
    this.events = eventChannel(parts.cluster.host.diagnostics, 'millrace:commit');
    this.queue = new CommitQueue(parts.cluster, {
      open: () => this.coordinator.open(),
      send: (claims) => this.send(claims),
    });
  }

  /** Why commits don't get through, while there is something to commit. */
  get trouble(): Error | undefined {
    return this.queue.trouble ?? (this.isTimerDue ? this.automaticFailure : undefined);
  }

  private get groupId(): string {
    const { groupId } = this.parts.settings;
    if (groupId === null)
      throw new ClientError('INVALID_STATE', 'Offsets belong to a group. Give the consumer a groupId.');
    return groupId;
  }

  private get coordinator(): CoordinatorLink {
    return (this.link ??= new CoordinatorLink(this.parts.cluster, 'group', this.groupId, this.parts.coordinatorLinks));
  }

  private get doing(): string {
    return `commit offsets for group ${quoted(this.groupId)}`;
  }

  private get isAutomatic(): boolean {
    return this.parts.settings.enableAutoCommit && this.parts.settings.groupId !== null;
  }

  /** One try. It waits out an open transaction's offsets, or their records would be read twice. */
  fetch(partitions: readonly TopicPartition[]): Promise<PartitionOffset[]> {
    return fetchOffsets(this.coordinator, this.groupId, partitions, true);
  }

  async commit(claims: readonly Claim[], wait: WaitOptions): Promise<void> {
    const { doing } = this;
    if (claims.length === 0) return;
    const identified = claims.map((claim) => ({ ...claim, topicId: claim.cursor?.topicId }));
    const stillOwned = (): IdentifiedClaim[] => {
      checkOwned(claims);
      return identified;
    };
    await this.queue.add(doing, { claims: stillOwned, isAutomatic: false }, wait);
  }

  /** For a transaction to commit. */
  pending(claims: readonly Claim[]): PendingCommit {
    const { groupId } = this;
    if (this.isAutomatic) {
      throw new ClientError(
        'INVALID_STATE',
        'Set enableAutoCommit: false on a consumer whose offsets go in transactions.',
      );
    }
    return {
      groupId,
      offsets: claims.map(({ offset }) => offset),
      asMember: async (commit) => {
        checkOwned(claims);
        await this.asMember(commit);
      },
    };
  }

  /** The timer runs only when there may be something to commit. */
  noteProgress(leastPauseMs = 0): void {
    if (this.isTimerDue || this.isClosed || !this.isAutomatic) return;
    const { cluster, cursors, settings } = this.parts;
    this.isTimerDue = true;
    this.timer = cluster.host.clock.after(Math.max(settings.autoCommitIntervalMs, leastPauseMs), () => {
      void this.commitFinished(cursors.owned()).then(() => {
        this.isTimerDue = false;
        if (this.unsettled(cursors.owned()).length > 0) this.noteProgress(settings.retryBackoffMs);
      });
    });
  }

  /** If commits are automatic. A failure means only that records are repeated, so it is logged. */
  async commitFinished(cursors: readonly Cursor[], wait: WaitOptions = {}): Promise<void> {
    if (!this.isAutomatic) return;
    const { cluster, settings } = this.parts;
    const claims = (): IdentifiedClaim[] => this.unsettled(cursors);
    if (claims().length === 0) return;
    try {
      await this.queue.add(this.doing, { claims, isAutomatic: true }, wait);
    } catch (error) {
      if (hasCode(error, 'CLOSED', 'NOT_ASSIGNED')) return;
      this.automaticFailure = error as Error;
      const { clientId, groupId } = settings;
      cluster.host.logger.warn('An automatic commit failed', { clientId, groupId, cause: messageOf(error) });
    }
  }

  close(): void {
    this.timer?.cancel();
    this.isClosed = true;
  }

  private unsettled(cursors: readonly Cursor[]): IdentifiedClaim[] {
    return cursors.flatMap((cursor) => {
      const { finished: offset, topicId, stage, settledOffset } = cursor;
      const isDue = offset !== undefined && offset.offset !== settledOffset && stage !== 'gone';
      return isDue && !this.isOfDeletedTopic(cursor) ? { offset, cursor, topicId } : [];
    });
  }

  private isOfDeletedTopic({ topic, topicId }: Cursor): boolean {
    const view = this.parts.cluster.topics.get(topic);
    if (view === undefined) return topicId !== undefined;
    if (view.errorCode !== ErrorCode.NONE) return view.errorCode === ErrorCode.UNKNOWN_TOPIC_OR_PARTITION;
    return topicId !== undefined && topicId !== view.id;
  }

  private async send(claims: readonly IdentifiedClaim[]): Promise<void> {
    const offsets = claims.map(({ offset }) => offset);
    const topicIds = new Map(claims.flatMap(({ offset, topicId }) => (topicId ? [[offset.topic, topicId]] : [])));
    await this.asMember((committer) => commitOffsets(this.coordinator, committer, offsets, topicIds));
    this.automaticFailure = undefined;
    for (const { cursor, offset } of claims) {
      // A commit by hand may cover records that are still being handled, and the timer must not take it back.
      if (cursor !== undefined) cursor.settledOffset = Math.min(offset.offset, cursor.finished?.offset ?? Infinity);
    }
    this.parts.onCommit(offsets);
    this.events.publish({ clientId: this.parts.settings.clientId, groupId: this.groupId, offsets });
  }

  /** One try. A refusal that only shows that a rebalance has overtaken the request becomes retriable. */
  private async asMember(commit: (committer: Committer) => Promise<void>): Promise<void> {
    if (this.parts.member === undefined) return commit(outsider(this.groupId));
    const member = this.parts.member();
    const committer = member?.committer;
    if (member === undefined || committer === undefined) {
      throw new ClientError('NOT_ASSIGNED', "Couldn't commit: the consumer isn't a member of its group at present.");
    }
    try {
      await commit(committer);
    } catch (cause) {
      const isCurrent = member.committer === committer;
      const isStale = hasCode(cause, 'ILLEGAL_GENERATION', 'REBALANCE_IN_PROGRESS', 'STALE_MEMBER_EPOCH');
      if (isStale && (member.mayCatchUp || !isCurrent))
        throw new ClientError(cause.code, cause.message, { retriable: true });
      // Until the next heartbeat it would go on reading, and a handler that this fails would count against its record.
      const isOusted = hasCode(cause, 'UNKNOWN_MEMBER_ID', 'FENCED_MEMBER_EPOCH', 'FENCED_INSTANCE_ID');
      if (isCurrent && (isStale || isOusted)) member.refused(cause);
      throw cause;
    }
  }
}
