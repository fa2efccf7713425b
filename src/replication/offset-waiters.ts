import { DeadlineHeap } from '../base/deadline-heap';
import { ErrorCode } from '../protocol/error-codes';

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

  add(offset: number, done: (errorCode: ErrorCode) => void): Wait {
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
