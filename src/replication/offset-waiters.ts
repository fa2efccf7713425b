import { DeadlineHeap } from '../base/deadline-heap';
import type { Clock, Timer } from '../ports/clock';
import { ErrorCode } from '../protocol/error-codes';

export type WaitCallback = (errorCode: ErrorCode) => void;

export interface Wait {
  /** Its callback is then never called. Does nothing once it has been. */
  cancel(): void;
}

/** Callbacks that wait for an offset, such as the high watermark, to reach theirs. */
export class OffsetWaiters {
  /** Its time is the offset. */
  private readonly heap = new DeadlineHeap();
  private outcome: ErrorCode = ErrorCode.NONE;

  get isEmpty(): boolean {
    return this.heap.size === 0;
  }

  add(offset: number, done: WaitCallback): Wait {
    return this.heap.add(offset, () => done(this.outcome));
  }

  reach(offset: number): void {
    this.answerUpTo(offset, ErrorCode.NONE);
  }

  failAll(errorCode: ErrorCode): void {
    this.answerUpTo(Infinity, errorCode);
  }

  private answerUpTo(offset: number, outcome: ErrorCode): void {
    for (let due = this.heap.takeDue(offset); due !== undefined; due = this.heap.takeDue(offset)) {
      // Set for each, because a callback may append, and so come back here.
      this.outcome = outcome;
      due.callback();
    }
  }
}

/** Ends with REQUEST_TIMED_OUT a wait that lasts too long. `begin` returns none when it has called back at once. */
export function waitAtMost(
  clock: Clock,
  timeoutMs: number,
  begin: (done: WaitCallback) => Wait | undefined,
  done: WaitCallback,
): void {
  let timer: Timer | undefined;
  const wait = begin((errorCode) => {
    timer?.cancel();
    done(errorCode);
  });
  if (wait !== undefined) {
    timer = clock.after(timeoutMs, () => {
      wait.cancel();
      done(ErrorCode.REQUEST_TIMED_OUT);
    });
  }
}
