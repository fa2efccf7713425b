import type { Timeline } from '../api/call';
import type { WatchedTopic } from './cluster-snapshot';
import { identityOf } from './rates';
import { sumOfKnown } from './sum-of-known';

export const MAX_POINTS = 600;
export const MAX_AGE_MS = 30 * 60_000;
const RECENT_MS = 60_000;

type Rated = Pick<WatchedTopic, 'topic' | 'topicId' | 'isInternal' | 'offsetsPerSecond'>;

/** NaN is a sample that is missing. */
const emptyRing = (): Float32Array => new Float32Array(MAX_POINTS).fill(NaN);

/** Rings that share their times, at 2.4 KB a topic. */
export class ThroughputHistory {
  private readonly timesMs = new Float64Array(MAX_POINTS);
  private readonly total = emptyRing();
  private readonly topics = new Map<string, { readonly identity: string; readonly ring: Float32Array }>();
  private count = 0;

  /** Forgets the topics that aren't given. */
  add(atMs: number, topics: ReadonlyMap<string, Rated>): void {
    // A chart's times must rise, even if the clock is set back.
    if (atMs <= this.lastMs) this.count = 0;
    const slot = this.count++ % MAX_POINTS;
    this.timesMs[slot] = atMs;
    this.total[slot] = totalRateOf(topics.values()) ?? NaN;
    for (const name of this.topics.keys()) if (!topics.has(name)) this.topics.delete(name);
    for (const [name, topic] of topics) {
      const identity = identityOf(topic);
      let kept = this.topics.get(name);
      if (kept?.identity !== identity) this.topics.set(name, (kept = { identity, ring: emptyRing() }));
      kept.ring[slot] = topic.offsetsPerSecond ?? NaN;
    }
  }

  /** From its first known point. */
  timelineOf(topic?: string): Timeline {
    const ring = topic === undefined ? this.total : this.topics.get(topic)?.ring;
    const points = this.slotsOfLast(MAX_AGE_MS).map((slot) => [this.timesMs[slot] ?? 0, ring?.[slot] ?? NaN] as const);
    const first = points.findIndex(([, rate]) => !Number.isNaN(rate));
    const shown = first < 0 ? [] : points.slice(first);
    const values = shown.map(([, rate]) => (Number.isNaN(rate) ? null : Math.round(rate * 100) / 100));
    return { timesMs: shown.map(([atMs]) => atMs), lines: [{ label: 'Offsets a second', values }] };
  }

  /** Each topic's mean over the last minute. A point weighs as much as the time since the one before it. */
  recentMeans(): Map<string, number> {
    const spans = this.slotsOfLast(RECENT_MS).map((slot) => {
      const sinceLastMs = (this.timesMs[slot] ?? 0) - (this.timesMs.at(slot - 1) ?? 0);
      return { slot, spanMs: Math.max(1, Math.min(sinceLastMs, RECENT_MS)) };
    });
    const means = new Map<string, number>();
    for (const [topic, { ring }] of this.topics) {
      let [weighted, totalMs] = [0, 0];
      for (const { slot, spanMs } of spans) {
        const rate = ring[slot] ?? NaN;
        if (Number.isNaN(rate)) continue;
        weighted += rate * spanMs;
        totalMs += spanMs;
      }
      if (totalMs > 0) means.set(topic, weighted / totalMs);
    }
    return means;
  }

  get lastMs(): number {
    return this.count === 0 ? -Infinity : (this.timesMs[(this.count - 1) % MAX_POINTS] ?? 0);
  }

  private slotsOfLast(spanMs: number): number[] {
    const length = Math.min(this.count, MAX_POINTS);
    const slots = Array.from({ length }, (_, index) => (this.count - length + index) % MAX_POINTS);
    return slots.filter((slot) => this.lastMs - (this.timesMs[slot] ?? 0) <= spanMs);
  }
}

/** Without internal topics, where each commit of a group is an offset too. */
export function totalRateOf(topics: Iterable<Rated>): number | null {
  const rates = [...topics].filter(({ isInternal }) => !isInternal).map(({ offsetsPerSecond }) => offsetsPerSecond);
  return rates.length === 0 ? 0 : sumOfKnown(rates);
}
