import { messageOf } from '../../base/millrace-error';
import type { ClientHost } from '../../ports/host';
import type { TopicPartition } from '../api/common';
import type { AssignedPartition, ConsumerOptions } from '../api/consumer';
import { eventChannel, type Events } from '../channels';
import { ClientError, hasCode } from '../client-error';
import type { Waits } from '../cluster/waits';
import { comparePartitions, nameOf } from '../partitions';
import type { ConsumerSettings } from '../settings/consumer-settings';
import type { UserCalls } from '../user-calls';
import type { Commits } from './commits';
import type { Cursor } from './cursor';
import { seek, type Cursors } from './cursors';

const CALLBACKS = {
  assigned: 'onPartitionsAssigned',
  revoked: 'onPartitionsRevoked',
  lost: 'onPartitionsLost',
} as const;

export type Callbacks = Pick<ConsumerOptions, (typeof CALLBACKS)[keyof typeof CALLBACKS]>;

interface OwnershipParts {
  readonly settings: ConsumerSettings;
  readonly host: ClientHost;
  readonly waits: Waits;
  readonly cursors: Cursors;
  readonly commits: Commits;
  readonly userCalls: UserCalls;
  readonly callbacks: Callbacks;
  /** By default a group's member has `maxPollIntervalMs`. */
  readonly callbackTimeoutMs?: number | undefined;
  readonly fail: (error: unknown) => void;
}

function plain(cursors: readonly Cursor[]): TopicPartition[] {
  return cursors.map(({ topic, partition }) => ({ topic, partition })).sort(comparePartitions);
}

/**
 * Takes partitions on and gives them up. Each change stops the reading at once. Callbacks and their commits take turns,
 * but a slow handler holds up only the change that takes its partition. None of its promises rejects.
 */
export class Ownership {
  private pausesAll = false;
  private isClosing = false;
  private lastChange: Promise<void> = Promise.resolve();
  /** An eager rebalance takes partitions away only to bring them back, and their pause must outlast that. */
  private pausedBefore = new Set<string>();
  /** The user has heard that these came, and not yet that they went. So each ends in one callback. */
  private readonly announced = new WeakSet<Cursor>();
  private readonly changes: Events<'millrace:rebalance'>;

  constructor(private readonly parts: OwnershipParts) {
    this.changes = eventChannel(parts.host.diagnostics, 'millrace:rebalance');
  }

  get partitions(): TopicPartition[] {
    return plain(this.parts.cursors.owned());
  }

  /** Their earlier cursors must be gone. The result opens them, after the callback. */
  add(partitions: readonly AssignedPartition[]): () => Promise<void> {
    const { cursors } = this.parts;
    const added = (this.isClosing ? [] : partitions).map((partition) => {
      const cursor = cursors.add(partition);
      cursor.isPaused = this.pausesAll || this.pausedBefore.has(nameOf(cursor));
      if (partition.from !== undefined) seek(cursor, partition.from);
      return cursor;
    });
    this.pausedBefore = new Set();
    return () =>
      this.inTurn(async () => {
        await this.announce(
          'assigned',
          added.filter(({ stage }) => stage !== 'gone'),
        );
        for (const cursor of added) cursors.open(cursor);
      });
  }

  assign(partitions: readonly AssignedPartition[]): Promise<void> {
    return this.add(partitions)();
  }

  /** Stops, lets handlers finish, and commits. */
  revoke(partitions: readonly TopicPartition[]): Promise<void> {
    return this.release(partitions.flatMap((partition) => this.parts.cursors.all.get(nameOf(partition)) ?? []));
  }

  /** Revokes all, before a round of an eager assignor. */
  async revokeForRound(): Promise<void> {
    const leaving = this.parts.cursors.owned();
    await this.release(leaving);
    for (const cursor of leaving) if (cursor.isPaused) this.pausedBefore.add(nameOf(cursor));
  }

  /** Resolves once the handlers have ended, so that a partition that comes back never has two. */
  loseAll(reason: string): Promise<void> {
    const { cursors, host, settings } = this.parts;
    const lost = cursors.owned();
    const { clientId, groupId } = settings;
    if (lost.length > 0)
      host.logger.warn('The consumer lost its partitions, so some records may be repeated', {
        clientId,
        groupId,
        reason,
      });
    for (const cursor of lost)
      cursor.abandon(new ClientError('NOT_ASSIGNED', `${nameOf(cursor)} was lost: ${reason}.`));
    return this.inTurn(async () => {
      await Promise.all(lost.map((cursor) => cursor.stop()));
      for (const cursor of lost) cursors.remove(cursor);
      await this.announce('lost', lost);
    });
  }

  /** For the partitions that are assigned from now on. */
  pauseAll(isPaused: boolean): void {
    this.pausesAll = isPaused;
    this.pausedBefore.clear();
  }

  /** For a close, which makes the last commit itself. The user hears of it only if the consumer had started. */
  async drain(isAnnounced: boolean): Promise<void> {
    const { cursors } = this.parts;
    await Promise.all(cursors.owned().map((cursor) => cursor.stop()));
    await this.inTurn(() => this.announce('revoked', isAnnounced ? cursors.owned() : []));
  }

  /** Hands out no more records, and takes on no more partitions. */
  freeze(): void {
    this.isClosing = true;
    for (const cursor of this.parts.cursors.owned()) void cursor.stop();
  }

  private async release(leaving: readonly Cursor[]): Promise<void> {
    const { cursors, commits } = this.parts;
    const left = (): Cursor[] => leaving.filter(({ stage }) => stage !== 'gone');
    if (leaving.length === 0) return;
    await Promise.all(leaving.map((cursor) => cursor.stop()));
    await this.inTurn(async () => {
      await this.announce('revoked', left());
      await commits.commitFinished(left());
      for (const cursor of left()) cursors.remove(cursor);
    });
  }

  private inTurn(change: () => Promise<void>): Promise<void> {
    return (this.lastChange = this.lastChange.then(change));
  }

  private async announce(change: keyof typeof CALLBACKS, changed: readonly Cursor[]): Promise<void> {
    const { settings, host } = this.parts;
    const { clientId, groupId } = settings;
    const cursors = change === 'assigned' ? changed : changed.filter((cursor) => this.announced.delete(cursor));
    if (cursors.length === 0) return;
    if (change === 'assigned') for (const cursor of cursors) this.announced.add(cursor);
    const partitions = plain(cursors);
    host.logger.debug('Partitions changed hands', { clientId, groupId, change, count: partitions.length });
    if (groupId !== null) this.changes.publish({ clientId, groupId, change, partitions });
    await this.callBack(CALLBACKS[change], partitions);
  }

  /** Heartbeats go on during a callback, so without a deadline one that hangs would go unnoticed. */
  private async callBack(name: keyof Callbacks, partitions: readonly TopicPartition[]): Promise<void> {
    const { settings, waits, callbacks, userCalls, fail } = this.parts;
    const callback = callbacks[name];
    if (callback === undefined) return;
    const timeoutMs =
      this.parts.callbackTimeoutMs ?? (settings.groupId === null ? Infinity : settings.maxPollIntervalMs);
    const call = async (): Promise<void> => {
      try {
        await userCalls.run(() => callback(partitions));
      } catch (cause) {
        fail(new ClientError('HANDLER_FAILED', `${name} threw: ${messageOf(cause)}`, { cause }));
      }
    };
    await waits.within(`finish ${name}`, { timeoutMs }, call).catch((error: unknown) => {
      if (!hasCode(error, 'TIMED_OUT')) return;
      fail(new ClientError('PROCESSING_TIMED_OUT', `${name} has run for over maxPollIntervalMs, ${timeoutMs} ms.`));
    });
  }
}
