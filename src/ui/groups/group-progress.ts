import type { GroupDescription } from '../../client/api/admin-groups';
import { nameOf } from '../../client/partitions';
import { sumOfKnown } from '../overview/sum-of-known';
import { LagHistory } from './lag-history';
import { PartitionProgress, type PartitionSample } from './partition-progress';

const STUCK_AFTER_MS = 15_000;
/** Kafka Streams commits every 30 s unless it is told otherwise, and so does ours. */
const STREAMS_STUCK_AFTER_MS = 45_000;
const STREAMS_ASSIGNORS = ['stream', 'millrace-streams'];
/** A longer wait for a commit was an incident, and says nothing of the group's habits. */
const LONGEST_COMMIT_INTERVAL_MS = 120_000;
const REMEMBERED_WAITS = 8;
const RATE_WINDOW_MS = 60_000;
const MAX_MARKS = 120;

export interface GroupSample {
  /** Undefined for a kind of group that can't be described. */
  readonly description: GroupDescription | undefined;
  readonly partitions: readonly PartitionSample[];
}

/** How far the commits and the ends have moved since the first sample. */
interface Mark {
  readonly atMs: number;
  readonly committed: number;
  readonly written: number;
}

/** What the samples of one group have shown. */
export class GroupProgress {
  description: GroupDescription | undefined;
  partitions: ReadonlyMap<string, PartitionProgress> = new Map();
  sampledAtMs = 0;
  readonly history = new LagHistory();
  /** How long each of the last commits was waited for. */
  private waitsMs: number[] = [];
  private marks: Mark[] = [];

  /** A group that is known to commit seldom is given longer. */
  get stuckAfterMs(): number {
    const isStreams = STREAMS_ASSIGNORS.includes(this.description?.assignor ?? '');
    return Math.max(isStreams ? STREAMS_STUCK_AFTER_MS : STUCK_AFTER_MS, ...this.waitsMs.map((ms) => ms * 1.5));
  }

  get lag(): number | null {
    return lagOf([...this.partitions.values()]);
  }

  take({ description, partitions }: GroupSample, nowMs: number): void {
    const current = new Map<string, PartitionProgress>();
    const waitsMs: number[] = [];
    let { committed, written } = this.marks.at(-1) ?? { committed: 0, written: 0 };
    for (const sample of partitions) {
      const known = this.partitions.get(nameOf(sample));
      current.set(nameOf(sample), known ?? new PartitionProgress(sample, nowMs));
      if (known === undefined) continue;
      const advance = gain(known.sample.committedOffset, sample.committedOffset);
      // The commit came at some time since the last sample. One that was never seen to be waited for was prompt.
      const waitMs = known.waitedMs === 0 ? 0 : known.waitedMs + nowMs - this.sampledAtMs;
      if (advance > 0 && waitMs <= LONGEST_COMMIT_INTERVAL_MS) waitsMs.push(waitMs);
      committed += advance;
      written += gain(known.endOffset, sample.endOffset);
      known.take(sample, nowMs);
    }
    if (waitsMs.length > 0) {
      const longestMs = waitsMs.reduce((one, other) => Math.max(one, other));
      this.waitsMs = [...this.waitsMs, longestMs].slice(-REMEMBERED_WAITS);
    }
    const recent = this.marks.filter(({ atMs }) => nowMs - atMs <= RATE_WINDOW_MS);
    this.marks = [...recent, { atMs: nowMs, committed, written }].slice(-MAX_MARKS);
    this.description = description;
    this.partitions = current;
    this.sampledAtMs = nowMs;
    this.history.add(nowMs, new Map(Array.from(current, ([name, { lag }]) => [name, lag])));
  }

  /** In offsets a second. */
  rateOf(what: 'committed' | 'written'): number | null {
    const [first, last] = [this.marks[0], this.marks.at(-1)];
    if (first === undefined || last === undefined || last.atMs - first.atMs < 1000) return null;
    return ((last[what] - first[what]) * 1000) / (last.atMs - first.atMs);
  }
}

/** Null if none of them has a known lag. */
export function lagOf(partitions: readonly { readonly lag: number | null }[]): number | null {
  return sumOfKnown(partitions.map(({ lag }) => lag));
}

function gain(before: number | null, after: number | null): number {
  return before === null || after === null ? 0 : Math.max(0, after - before);
}
