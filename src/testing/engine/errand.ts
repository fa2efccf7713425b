import { Backoff } from '../../base/backoff';
import { ClientError, hasCode } from '../../client/client-error';
import type { ConsumerRecord } from '../../client/api/common';
import type { Clock } from '../../ports/clock';

const FIRST_PAUSE_MS = 1;
const LONGEST_PAUSE_MS = 20;
/** Even the last look has time to get an answer, so that a timeout can say what it saw. */
const MIN_LOOK_MS = 250;

/** What a look saw, in the place of what it was looking for. */
export class NotYet {
  constructor(readonly seen: string) {}
}

/** One call of the test's, with its deadline. */
export class Errand {
  private readonly deadlineMs: number;

  constructor(
    private readonly clock: Clock,
    readonly timeoutMs: number,
    /** Aborts when the caller has lost interest, or the cluster closes. */
    readonly signal: AbortSignal,
    readonly onRecords: (records: readonly ConsumerRecord[]) => void,
  ) {
    this.deadlineMs = clock.monotonicMs() + timeoutMs;
  }

  get leftMs(): number {
    return Math.max(0, this.deadlineMs - this.clock.monotonicMs());
  }

  /** For a call of the client. */
  get wait(): { timeoutMs: number; signal: AbortSignal } {
    return { timeoutMs: Math.max(MIN_LOOK_MS, Math.ceil(this.leftMs)), signal: this.signal };
  }

  /** Looks again and again. `what` completes "Waited 10 ms for …". */
  async until<Result>(what: string, look: () => Result | NotYet | Promise<Result | NotYet>): Promise<Result> {
    const backoff = new Backoff(FIRST_PAUSE_MS, LONGEST_PAUSE_MS);
    let seen: string | undefined;
    while (true) {
      this.signal.throwIfAborted();
      const isLast = this.leftMs === 0;
      try {
        const found = await look();
        if (!(found instanceof NotYet)) return found;
        seen = found.seen;
      } catch (error) {
        if (!hasCode(error, 'TIMED_OUT')) throw error;
        throw this.timedOut(what, seen === undefined ? error.message : `${seen} Then no answer came: ${error.message}`);
      }
      if (isLast) throw this.timedOut(what, seen);
      await new Promise<void>((resolve) => this.clock.after(Math.min(backoff.nextMs(), this.leftMs), resolve));
    }
  }

  private timedOut(what: string, seen: string): ClientError {
    return waitedInVain(this.timeoutMs, what, seen);
  }
}

export function waitedInVain(timeoutMs: number, what: string, seen: string): ClientError {
  return new ClientError('TIMED_OUT', `Waited ${timeoutMs} ms for ${what}. ${seen}`);
}

const MAX_LISTED = 10;

/** For messages, which a topic with a thousand partitions would otherwise flood. */
export function listed(items: readonly string[]): string {
  const rest = items.length > MAX_LISTED ? `, and ${items.length - MAX_LISTED} more` : '';
  return items.slice(0, MAX_LISTED).join(', ') + rest;
}
