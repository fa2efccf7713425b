import type { TopicPartition } from '../api/common';

/** What the coordinator has been told in one transaction. */
export class Enlistment {
  /** Ends the transaction's requests. */
  readonly ending = new AbortController();
  readonly partitions = new Set<string>();
  readonly wanted = new Map<string, TopicPartition>();
  readonly groups = new Set<string>();
  isAdding = false;
  /** If not, there is nothing to end. */
  isUsed = false;
  /** The requests to end it that were sent, and not clearly refused. */
  possibleEndCount = 0;

  constructor(
    /** The broker can't time it out before this. */
    private readonly earliestTimeoutMs: number,
  ) {}

  /**
   * Whether the next epoch can belong to no other producer. Aborting an open transaction takes one epoch, so a successor
   * that found this one open has a later one. Before the timeout, only a successor that is still starting explains an
   * abort, and it must be left to finish.
   */
  mayHaveTimedOut(nowMs: number): boolean {
    const wasLeftOpen = this.partitions.size + this.groups.size > 0 && this.possibleEndCount === 0;
    return wasLeftOpen && nowMs >= this.earliestTimeoutMs;
  }
}
