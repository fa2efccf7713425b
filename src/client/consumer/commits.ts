import { messageOf } from '../../base/millrace-error';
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
import { deferred, type Deferred } from '../thenable';
import type { Cursor } from './cursor';
import type { Cursors } from './cursors';
import type { Member } from './group/member';

/** An offset, and the cursor that must still be ours for it to be committed. */
export interface Claim {
  readonly offset: PartitionOffset;
  readonly cursor: Cursor | undefined;
}

interface Call {
  readonly claims: readonly Claim[];
  readonly done: Deferred;
}

export interface CommitParts {
  readonly settings: ConsumerSettings;
  readonly cluster: Cluster;
  readonly cursors: Cursors;
  /** Undefined for a consumer that doesn't join its group. */
  readonly member: (() => Member | undefined) | undefined;
  readonly onCommit: (offsets: readonly PartitionOffset[]) => void;
}

function lostError({ topic, partition }: TopicPartition): ClientError {
  const message = `Couldn't commit: ${nameOf({ topic, partition })} is no longer assigned to this consumer.`;
  return new ClientError('NOT_ASSIGNED', message, { topic, partition });
}

function firstLost(claims: readonly Claim[]): Cursor | undefined {
  return claims.find(({ cursor }) => cursor?.stage === 'gone')?.cursor;
}

/** A consumer's offsets. Commits go one at a time, so none overtakes another, and those that wait share a request. */
export class Commits {
  private link: CoordinatorLink | undefined;
  private waiting: Call[] = [];
  private isSending = false;
  private timer: Timer | undefined;
  private isTimerDue = false;
  private readonly events: Events<'millrace:commit'>;

  constructor(private readonly parts: CommitParts) {
    this.events = eventChannel(parts.cluster.host.diagnostics, 'millrace:commit');
  }

  private get groupId(): string {
    const { groupId } = this.parts.settings;
    if (groupId === null)
      throw new ClientError('INVALID_STATE', 'Offsets belong to a group. Give the consumer a groupId.');
    return groupId;
  }

  private get coordinator(): CoordinatorLink {
    return (this.link ??= new CoordinatorLink(this.parts.cluster, 'group', this.groupId));
  }

  private get isAutomatic(): boolean {
    return this.parts.settings.enableAutoCommit && this.parts.settings.groupId !== null;
  }

  /** One try. It waits out an open transaction's offsets, or their records would be read twice. */
  fetch(partitions: readonly TopicPartition[]): Promise<PartitionOffset[]> {
    return fetchOffsets(this.coordinator, this.groupId, partitions, true);
  }

  async commit(claims: readonly Claim[], wait: WaitOptions): Promise<void> {
    const doing = `commit offsets for group ${this.groupId}`;
    if (claims.length === 0) return;
    await this.parts.cluster.waits.within(doing, wait, () => {
      const done = deferred();
      this.waiting.push({ claims, done });
      if (!this.isSending) void this.sendWaiting(doing);
      return done.promise;
    });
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
        const lost = firstLost(claims);
        if (lost !== undefined) throw lostError(lost);
        await this.asMember(commit);
      },
    };
  }

  /** The timer runs only when there may be something to commit. */
  noteProgress(): void {
    if (this.isTimerDue || !this.isAutomatic) return;
    const { cluster, cursors, settings } = this.parts;
    this.isTimerDue = true;
    this.timer = cluster.host.clock.after(settings.autoCommitIntervalMs, () => {
      void this.commitFinished(cursors.owned()).then(() => {
        this.isTimerDue = cluster.waits.isClosed;
        if (this.unsettled(cursors.owned()).length > 0) this.noteProgress();
      });
    });
  }

  /** If commits are automatic. A failure means only that records are repeated, so it is logged. */
  async commitFinished(cursors: readonly Cursor[], wait: WaitOptions = {}): Promise<void> {
    if (!this.isAutomatic) return;
    const { cluster, settings } = this.parts;
    const claims = this.unsettled(cursors);
    try {
      await this.commit(claims, wait);
    } catch (error) {
      if (hasCode(error, 'CLOSED', 'NOT_ASSIGNED')) return;
      const { clientId, groupId } = settings;
      cluster.host.logger.warn('An automatic commit failed', { clientId, groupId, cause: messageOf(error) });
      await cluster.refresh();
    }
  }

  close(): void {
    this.timer?.cancel();
    this.isTimerDue = true;
  }

  private unsettled(cursors: readonly Cursor[]): Claim[] {
    return cursors.flatMap((cursor) => {
      const offset = cursor.finished;
      const isDeleted = this.parts.cluster.topics.get(cursor.topic)?.errorCode === ErrorCode.UNKNOWN_TOPIC_OR_PARTITION;
      return offset === undefined || offset.offset === cursor.settledOffset || isDeleted ? [] : { offset, cursor };
    });
  }

  private async sendWaiting(doing: string): Promise<void> {
    this.isSending = true;
    while (this.waiting.length > 0) {
      const round: { calls: Call[] } = { calls: [] };
      try {
        await this.parts.cluster.waits.retry(doing, {}, () => this.sendRound(round));
        for (const { done } of round.calls) done.resolve();
      } catch (error) {
        for (const { done } of round.calls.length > 0 ? round.calls : this.waiting.splice(0)) done.reject(error);
      }
    }
    this.isSending = false;
  }

  /** One try. Each takes in the calls that have come since the last, and leaves out those that have lost a partition. */
  private async sendRound(round: { calls: Call[] }): Promise<void> {
    round.calls = [...round.calls, ...this.waiting.splice(0)].filter(({ claims, done }) => {
      const lost = firstLost(claims);
      if (lost !== undefined) done.reject(lostError(lost));
      return lost === undefined;
    });
    const latest = new Map(round.calls.flatMap(({ claims }) => claims.map((claim) => [nameOf(claim.offset), claim])));
    if (latest.size === 0) return;
    const offsets = Array.from(latest.values(), ({ offset }) => offset);
    await this.asMember((committer) => commitOffsets(this.coordinator, committer, offsets));
    for (const { cursor, offset } of latest.values()) {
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
      const isStale = hasCode(cause, 'ILLEGAL_GENERATION', 'REBALANCE_IN_PROGRESS', 'STALE_MEMBER_EPOCH');
      if (!isStale || !(member.mayCatchUp || member.committer !== committer)) throw cause;
      throw new ClientError(cause.code, cause.message, { retriable: true });
    }
  }
}
