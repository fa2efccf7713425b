interface Schedule {
  dueMs: number;
  readonly intervalMs: number;
  readonly fire: (timestamp: number) => void;
}

/** The punctuations of one task, on one clock. */
export class Punctuations {
  private readonly schedules = new Set<Schedule>();
  /** Never later than the truth. */
  nextDueMs = Infinity;

  add(firstDueMs: number, intervalMs: number, fire: (timestamp: number) => void): { cancel(): void } {
    const schedule = { dueMs: firstDueMs, intervalMs, fire };
    this.schedules.add(schedule);
    this.nextDueMs = Math.min(this.nextDueMs, firstDueMs);
    return { cancel: () => void this.schedules.delete(schedule) };
  }

  /** Each that is due fires once, however many intervals have passed. */
  fireDue(nowMs: number): void {
    if (nowMs < this.nextDueMs) return;
    const due = [...this.schedules]
      .filter(({ dueMs }) => dueMs <= nowMs)
      .sort((left, right) => left.dueMs - right.dueMs);
    for (const schedule of due) {
      if (!this.schedules.has(schedule)) continue;
      schedule.dueMs = nowMs + schedule.intervalMs - ((nowMs - schedule.dueMs) % schedule.intervalMs);
      schedule.fire(nowMs);
    }
    this.nextDueMs = [...this.schedules].reduce((earliest, { dueMs }) => Math.min(earliest, dueMs), Infinity);
  }
}
