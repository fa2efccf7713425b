import type { ConsumerRecord } from '../../api/common';
import type { Cursor } from '../cursor';
import type { Decode } from './decoding';
import type { Failures } from './failures';
import type { Interceptors } from './interceptors';

export type Hand<Key, Value> = ConsumerRecord<Key, Value>[];

/** Makes a cursor's next records ready for the user. One that can't be deserialized goes to the failure policy. */
export class Dealer<Key, Value> {
  constructor(
    private readonly decode: Decode<Key, Value>,
    private readonly interceptors: Interceptors<Key, Value>,
    private readonly failures: Failures,
  ) {}

  /**
   * The cursor must be claimed and hold nothing. Afterwards it holds the result, which may be empty.
   * After awaiting it, ask the cursor to `keepHeld`.
   */
  deal(cursor: Cursor, maxCount: number): Hand<Key, Value> | Promise<Hand<Key, Value>> {
    const hand: Hand<Key, Value> = [];
    const decoding = this.fill(cursor, maxCount, hand);
    return decoding === undefined ? hand : this.fillSlowly(cursor, maxCount, hand, decoding);
  }

  /** Stops at the first record that isn't decoded at once, with that record held. */
  private fill(
    cursor: Cursor,
    maxCount: number,
    hand: Hand<Key, Value>,
  ): Promise<ConsumerRecord<Key, Value>> | undefined {
    while (hand.length < maxCount) {
      const raw = cursor.peek();
      if (raw === undefined || (hand.length > 0 && cursor.holdsSuspect)) break;
      cursor.hold(raw);
      try {
        const record = this.decode(raw);
        if (record instanceof Promise) return record;
        hand.push(this.interceptors.onConsume(record));
      } catch (error) {
        return Promise.reject(error as Error);
      }
    }
    return undefined;
  }

  private async fillSlowly(
    cursor: Cursor,
    maxCount: number,
    hand: Hand<Key, Value>,
    first: Promise<ConsumerRecord<Key, Value>>,
  ): Promise<Hand<Key, Value>> {
    for (
      let decoding: typeof first | undefined = first;
      decoding !== undefined;
      decoding = this.fill(cursor, maxCount, hand)
    ) {
      const outcome = await decoding.then(
        (record) => ({ record }),
        (error: unknown) => ({ error }),
      );
      if (!cursor.keepHeld()) return [];
      if ('error' in outcome) {
        // The records before it are handed out first.
        if (hand.length > 0) cursor.giveBack(1);
        else await this.failures.handle(cursor, outcome.error);
        break;
      }
      hand.push(this.interceptors.onConsume(outcome.record));
    }
    return hand;
  }
}
