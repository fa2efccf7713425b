const NOT_QUEUED = -1;

export class Deadline {
  /** Its place in the heap, which makes a cancel logarithmic. */
  index = NOT_QUEUED;

  constructor(
    private readonly heap: DeadlineHeap,
    readonly dueMs: number,
    readonly sequence: number,
    readonly callback: () => void,
  ) {}

  cancel(): void {
    this.heap.remove(this);
  }
}

function isBefore(left: Deadline, right: Deadline): boolean {
  return left.dueMs < right.dueMs || (left.dueMs === right.dueMs && left.sequence < right.sequence);
}

/** Callbacks ordered by when they are due; equal deadlines keep the order in which they were added. */
export class DeadlineHeap {
  private readonly entries: Deadline[] = [];
  private nextSequence = 0;

  get size(): number {
    return this.entries.length;
  }

  /** Infinity when empty. */
  get nextDueMs(): number {
    return this.entries[0]?.dueMs ?? Infinity;
  }

  add(dueMs: number, callback: () => void): Deadline {
    const deadline = new Deadline(this, dueMs, this.nextSequence++, callback);
    this.entries.push(deadline);
    this.siftUp(deadline, this.entries.length - 1);
    return deadline;
  }

  takeDue(nowMs: number): Deadline | undefined {
    const first = this.entries[0];
    if (first === undefined || first.dueMs > nowMs) return undefined;
    this.remove(first);
    return first;
  }

  remove(deadline: Deadline): void {
    const { index } = deadline;
    if (index === NOT_QUEUED) return;
    deadline.index = NOT_QUEUED;
    const last = this.entries.pop();
    if (last === undefined || last === deadline) return;
    this.siftUp(last, index);
    if (last.index === index) this.siftDown(last, index);
  }

  private siftUp(deadline: Deadline, start: number): void {
    let index = start;
    while (index > 0) {
      const parentIndex = (index - 1) >> 1;
      const parent = this.entries[parentIndex];
      if (parent === undefined || !isBefore(deadline, parent)) break;
      this.place(parent, index);
      index = parentIndex;
    }
    this.place(deadline, index);
  }

  private siftDown(deadline: Deadline, start: number): void {
    let index = start;
    while (true) {
      const left = this.entries[index * 2 + 1];
      if (left === undefined) break;
      const right = this.entries[index * 2 + 2];
      const child = right !== undefined && isBefore(right, left) ? right : left;
      if (!isBefore(child, deadline)) break;
      const childIndex = child.index;
      this.place(child, index);
      index = childIndex;
    }
    this.place(deadline, index);
  }

  private place(deadline: Deadline, index: number): void {
    this.entries[index] = deadline;
    deadline.index = index;
  }
}
