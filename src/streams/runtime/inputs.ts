import { required } from '../../base/assert';
import type { PartitionOffset } from '../../client/api/common';
import type { Cursor } from '../../client/consumer/cursor';
import type { Input, Task } from '../task/task';

interface Lane {
  readonly cursor: Cursor;
  /** Its next record, decoded. The cursor still has it, so its position is always that of the first unprocessed one. */
  head: Input | undefined;
  /** Since when it has had no record, and no lag. */
  emptySinceMs: number | undefined;
}

function isCaughtUp(cursor: Cursor): boolean {
  const { stream, endOffset = Infinity } = cursor;
  return cursor.peek() === undefined && stream !== undefined && stream.position >= endOffset;
}

/** Merges a task's partitions in the order of their timestamps. */
export class Inputs {
  /** When a record that waits for another partition may go on regardless. */
  waitsUntilMs = Infinity;
  private readonly lanes: Lane[];

  constructor(
    cursors: readonly Cursor[],
    private readonly maxIdleMs: number,
  ) {
    this.lanes = cursors.map((cursor) => ({ cursor, head: undefined, emptySinceMs: undefined }));
  }

  /** A broker that can't be reached may hold more. */
  get isCaughtUp(): boolean {
    return this.lanes.every(({ cursor }) => isCaughtUp(cursor) && cursor.fetchTrouble === undefined);
  }

  /** A partition whose position is being looked up is left out. */
  get positions(): PartitionOffset[] {
    return this.lanes.flatMap(({ cursor }) => cursor.handedOut ?? []);
  }

  /** Has the task process the earliest record, or pass over a faulty one. False if there is none, or it must wait. */
  feed(task: Task, nowMs: number): boolean {
    let earliest: Lane | undefined;
    let waitsUntilMs = -Infinity;
    this.waitsUntilMs = Infinity;
    for (const lane of this.lanes) {
      const { cursor } = lane;
      if (!cursor.isOpen) return false;
      const record = cursor.peek();
      if (record === undefined) {
        if (this.maxIdleMs >= 0) waitsUntilMs = Math.max(waitsUntilMs, this.awaitedUntil(lane, nowMs));
        continue;
      }
      lane.emptySinceMs = undefined;
      if (lane.head?.record !== record) lane.head = task.decode(record);
      if (lane.head === undefined) {
        cursor.pass();
        return true;
      }
      if (lane.head.item.timestamp < (earliest?.head?.item.timestamp ?? Infinity)) earliest = lane;
    }
    if (earliest === undefined) {
      for (const lane of this.lanes) lane.emptySinceMs = undefined;
      return false;
    }
    if (nowMs < waitsUntilMs) {
      this.waitsUntilMs = waitsUntilMs;
      return false;
    }
    const input = required(earliest.head, 'a record');
    earliest.head = undefined;
    earliest.cursor.pass();
    task.process(input);
    return true;
  }

  /** One with records at its broker is always waited for: they may be the earlier ones. */
  private awaitedUntil(lane: Lane, nowMs: number): number {
    return isCaughtUp(lane.cursor) ? (lane.emptySinceMs ??= nowMs) + this.maxIdleMs : Infinity;
  }
}
