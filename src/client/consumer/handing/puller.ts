import { ClientError } from '../../client-error';
import { deferred, type Deferred } from '../../thenable';
import type { Cursor } from '../cursor';
import type { Hand } from './dealer';
import { Pace } from './pace';
import type { HandingParts } from './runner';

export interface Pull {
  readonly maxCount: number;
  /** Whether the records may come from several partitions. */
  readonly isMixed: boolean;
  readonly timeoutMs: number;
  readonly signal: AbortSignal | undefined;
  /** A loop passes the same object at each turn, and has the consumer to itself while it is 'open'. */
  loop?: 'open' | 'over';
}

export function beingRead(): ClientError {
  const advice = 'Use either one run, or one loop or poll at a time. A loop lasts until it ends or `return` is called.';
  return new ClientError('INVALID_STATE', `The consumer is being read already. ${advice}`);
}

/** Hands records to a user who asks for them, by `poll` or in a loop. Asking for more finishes those in hand. */
export class Puller<Key, Value> {
  /** Since when the user hasn't been asking. */
  awaySinceMs: number | undefined;
  /** The cursor whose deserializer or dead letter a pull is waiting for. */
  slowest: Cursor | undefined;
  private endDeal: ((hand: Hand<Key, Value>) => void) | undefined;
  private hand: Cursor[] = [];
  /** Those being dealt from. They join `hand` only when they are handed out, so nothing lets go of them early. */
  private dealing: Cursor[] = [];
  private last: Pull | undefined;
  private isStopped = false;
  private waking: Deferred | undefined;
  private readonly pace: Pace;

  constructor(
    private readonly parts: HandingParts<Key, Value>,
    /** Called whenever the user asks. */
    private readonly onReturn: () => void,
  ) {
    this.pace = new Pace(parts.host.clock);
    this.awaySinceMs = parts.host.clock.monotonicMs();
    parts.cursors.onReady = this.wake;
  }

  get holdsRecords(): boolean {
    return this.hand.some(({ held }) => held.length > 0);
  }

  /** Those whose held records the user has at present. Others may hold some that it hasn't seen, or has left. */
  get inHand(): readonly Cursor[] {
    return this.hand;
  }

  /** Empty after the timeout, the signal, `endLoop` or `stop`. */
  async pull(wanted: Pull): Promise<Hand<Key, Value>> {
    const { cursors, dealer, host } = this.parts;
    // Another reader's asking would finish a record that the loop is still working on.
    if (this.awaySinceMs === undefined || (this.last !== wanted && this.last?.loop === 'open')) throw beingRead();
    this.last = wanted;
    this.awaySinceMs = undefined;
    this.onReturn();
    for (const cursor of this.hand) cursor.finish();
    this.letGo();

    let nowMs = host.clock.monotonicMs();
    const endMs = nowMs + wanted.timeoutMs;
    let records: Hand<Key, Value> = [];
    if (this.pace.isOver(nowMs)) await this.pace.nextSlice();
    while (this.isWanted(wanted)) {
      const dealtFrom = this.dealing;
      let hands: Hand<Key, Value>[] = [];
      let count = 0;
      let hasWaited = false;
      for (let cursor = cursors.nextReady(); cursor !== undefined; cursor = cursors.nextReady()) {
        cursor.claim();
        const dealt = dealer.deal(cursor, wanted.maxCount - count);
        const hand = Array.isArray(dealt) ? dealt : await this.waitFor(cursor, dealt);
        this.slowest = this.endDeal = undefined;
        hasWaited ||= hand !== dealt;
        dealtFrom.push(cursor);
        hands.push(hand);
        count += hand.length;
        if (count >= wanted.maxCount || !wanted.isMixed) break;
      }
      if (hasWaited) {
        hands = this.stillDue(wanted, hands, dealtFrom);
        nowMs = host.clock.monotonicMs();
      }
      // The hand is empty here, and swapping spares an array for each record of a loop.
      this.dealing = this.hand;
      this.hand = dealtFrom;
      records = hands.length === 1 ? (hands[0] ?? []) : hands.flat();
      if (records.length > 0) break;
      this.letGo();
      if (nowMs >= endMs) break;
      await (cursors.hasOthersReady ? this.pace.nextSlice() : this.nextWake(endMs - nowMs, wanted));
      nowMs = host.clock.monotonicMs();
    }
    this.awaySinceMs = nowMs;
    return records;
  }

  /** A loop that breaks looks the same as one that throws, so its last item can't count as finished. */
  endLoop(wanted: Pull): void {
    const wasReading = this.last === wanted && wanted.loop === 'open';
    wanted.loop = 'over';
    if (!wasReading) return;
    this.letGo();
    this.wake();
  }

  /** What is in hand stays unfinished, and no rebalance waits for it. */
  letGo(): void {
    for (let cursor = this.hand.pop(); cursor !== undefined; cursor = this.hand.pop()) cursor.release();
  }

  letGoOf(cursors: readonly Cursor[]): void {
    const released = this.hand.filter((cursor) => cursors.includes(cursor));
    this.hand = this.hand.filter((cursor) => !cursors.includes(cursor));
    for (const cursor of released) cursor.release();
  }

  stop(): void {
    this.isStopped = true;
    this.wake();
  }

  /** After `stop`: the pull waits no longer for a deserializer that may never end. */
  interrupt(): void {
    this.endDeal?.([]);
  }

  private waitFor(cursor: Cursor, dealt: Promise<Hand<Key, Value>>): Promise<Hand<Key, Value>> {
    this.slowest = cursor;
    cursor.calledAtMs = this.parts.host.clock.monotonicMs();
    return new Promise((resolve) => void dealt.then((this.endDeal = resolve)));
  }

  private readonly wake = (): void => this.waking?.resolve();

  private isWanted({ signal, loop }: Pull): boolean {
    return !this.isStopped && loop !== 'over' && !signal?.aborted;
  }

  /** During a wait, a seek, a pause or a rebalance may take back what was dealt before it. */
  private stillDue(wanted: Pull, hands: Hand<Key, Value>[], dealtFrom: readonly Cursor[]): Hand<Key, Value>[] {
    if (!this.isWanted(wanted)) for (const cursor of dealtFrom) cursor.giveBack();
    return hands.filter((_, index) => dealtFrom[index]?.keepHeld());
  }

  private async nextWake(timeoutMs: number, wanted: Pull): Promise<void> {
    if (!this.isWanted(wanted)) return;
    const timer = this.parts.host.clock.after(timeoutMs, this.wake);
    wanted.signal?.addEventListener('abort', this.wake);
    await (this.waking = deferred()).promise;
    this.waking = undefined;
    timer.cancel();
    wanted.signal?.removeEventListener('abort', this.wake);
  }
}
