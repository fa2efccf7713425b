import type { Timeline } from '../api/call';

const KEPT_MS = 30 * 60_000;
const RECENT_MS = 2 * 60_000;
const RECENT_SPACING_MS = 1000;
const OLD_SPACING_MS = 15_000;

/** Half an hour of named lines, in 234 samples at most: the older ones are thinned out. */
export class LagHistory {
  private timesMs: number[] = [];
  /** One that has only ever been 0 takes no room. */
  private readonly lines = new Map<string, (number | null)[]>();

  /** A line that is left out is forgotten. */
  add(timeMs: number, values: ReadonlyMap<string, number | null>): void {
    const { lines, timesMs } = this;
    for (const label of lines.keys()) if (!values.has(label)) lines.delete(label);
    for (const [label, value] of values) {
      if (value !== null && value > 0 && !lines.has(label)) lines.set(label, this.zeros());
      lines.get(label)?.push(value);
    }
    timesMs.push(timeMs);
    this.thinOut(timeMs);
  }

  /** For lag that was there all along, and has only now been found. */
  raiseSince(sinceMs: number, label: string, by: number): void {
    const line = this.lines.get(label) ?? this.zeros();
    const raised = this.timesMs.map((timeMs, index) => (line[index] ?? 0) + (timeMs >= sinceMs ? by : 0));
    this.lines.set(label, raised);
  }

  peakOf(label: string): number {
    return this.lines.get(label)?.reduce<number>((peak, value) => Math.max(peak, value ?? 0), 0) ?? 0;
  }

  timelineOf(labels: readonly string[]): Timeline {
    const lines = labels.map((label) => ({ label, values: [...(this.lines.get(label) ?? this.zeros())] }));
    return { timesMs: [...this.timesMs], lines };
  }

  private zeros(): number[] {
    return this.timesMs.map(() => 0);
  }

  private thinOut(nowMs: number): void {
    let lastKeptMs = -Infinity;
    const isKept = this.timesMs.map((timeMs, index) => {
      if (index === this.timesMs.length - 1) return true;
      const ageMs = nowMs - timeMs;
      // A sample from the future was taken before the clock was set back.
      if (ageMs <= 0 || ageMs > KEPT_MS) return false;
      if (timeMs - lastKeptMs < (ageMs > RECENT_MS ? OLD_SPACING_MS : RECENT_SPACING_MS)) return false;
      lastKeptMs = timeMs;
      return true;
    });
    if (!isKept.includes(false)) return;
    const kept = <Value>(values: Value[]): Value[] => values.filter((_, index) => isKept[index]);
    this.timesMs = kept(this.timesMs);
    for (const [label, line] of this.lines) this.lines.set(label, kept(line));
  }
}
