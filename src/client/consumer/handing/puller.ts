import type { ConsumerRecord } from '../../api/common';
import { ClientError } from '../../client-error';
import { deferred, type Deferred } from '../../thenable';
import type { Cursor } from '../cursor';
import { Pace } from './pace';
import type { HandingParts } from './runner';

export interface Pull {
  readonly maxCount: number;
  /** Whether the records may come from several partitions. */
  readonly isMixed: boolean;
  readonly timeoutMs: number;
  readonly signal: AbortSignal | undefined;
}

/** Hands records to a user who asks for them, by `poll` or in a loop. Asking for more finishes those in hand. */
export class Puller<Key, Value> {
  /** Since when the user hasn't been asking. */
  awaySinceMs: number | undefined;
  /** Called whenever the user asks. */
  onReturn: (() => void) | undefined;
  private hand: Cursor[] = [];
  private isStopped = false;
  private waking: Deferred | undefined;
  private readonly pace: Pace;

  constructor(private readonly parts: HandingParts<Key, Value>) {
    this.pace = new Pace(parts.host.clock);
    this.awaySinceMs = parts.host.clock.monotonicMs();
    parts.cursors.onReady = this.wake;
  }

  get holdsRecords(): boolean {
    return this.hand.some(({ held }) => held.length > 0);
  }

  /** Empty after the timeout, the signal or `stop`. */
  async pull(wanted: Pull): Promise<ConsumerRecord<Key, Value>[]> {
    const { cursors, dealer, host } = this.parts;
    const { maxCount, isMixed, timeoutMs, signal } = wanted;
    if (this.awaySinceMs === undefined) {
      throw new ClientError(
        'INVALID_STATE',
        'The consumer is being read already. Await each poll, and use one loop at a time.',
      );
    }
    this.awaySinceMs = undefined;
    this.onReturn?.();
    for (const cursor of this.hand) cursor.finish();
    this.letGo();

    let nowMs = host.clock.monotonicMs();
    const endMs = nowMs + timeoutMs;
    let records: ConsumerRecord<Key, Value>[] = [];
    if (this.pace.isOver(nowMs)) await this.pace.nextSlice();
    while (records.length === 0 && !this.isStopped && !signal?.aborted) {
      const hands: ConsumerRecord<Key, Value>[][] = [];
      let count = 0;
      let hasWaited = false;
      for (let cursor = cursors.nextReady(); cursor !== undefined; cursor = cursors.nextReady()) {
        cursor.claim(nowMs);
        const dealt = dealer.deal(cursor, maxCount - count);
        hasWaited ||= !Array.isArray(dealt);
        const hand = Array.isArray(dealt) ? dealt : await dealt;
        if (hand.length === 0) {
          cursor.release();
          break;
        }
        this.hand.push(cursor);
        hands.push(hand);
        count += hand.length;
        if (count >= maxCount || !isMixed) break;
      }
      // A seek during the wait has taken some back.
      const valid = hasWaited ? hands.filter((_, index) => this.hand[index]?.held.length) : hands;
      records = valid.length === 1 ? (valid[0] ?? []) : valid.flat();
      if (records.length > 0) break;
      this.letGo();
      if (nowMs >= endMs) break;
      await (cursors.hasOthersReady ? this.pace.nextSlice() : this.nextWake(endMs - nowMs, signal));
      nowMs = host.clock.monotonicMs();
    }
    this.awaySinceMs = nowMs;
    return records;
  }

  /** What is in hand stays unfinished, and no rebalance waits for it. */
  letGo(): void {
    for (let cursor = this.hand.pop(); cursor !== undefined; cursor = this.hand.pop()) cursor.release();
  }

  stop(): void {
    this.isStopped = true;
    this.wake();
  }

  private readonly wake = (): void => this.waking?.resolve();

  private async nextWake(timeoutMs: number, signal: AbortSignal | undefined): Promise<void> {
    if (this.isStopped || signal?.aborted) return;
    const timer = this.parts.host.clock.after(timeoutMs, this.wake);
    signal?.addEventListener('abort', this.wake);
    await (this.waking = deferred()).promise;
    this.waking = undefined;
    timer.cancel();
    signal?.removeEventListener('abort', this.wake);
  }
}
