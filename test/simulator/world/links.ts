import { Queue } from '../../../src/base/queue';
import type { Chance } from './chance';
import { TICK_MS, type Timeline } from './timeline';

export interface Latency {
  readonly usualMs: number;
  /** One message in this many takes up to `MAX_STRAGGLER_MS`, and holds up those behind it. */
  readonly stragglerOdds: number;
}

const MAX_STRAGGLER_MS = 300;
/** After a cut, each connection waits for its own next retransmission. */
const MAX_RETRANSMIT_MS = 200;

/** The way from one host to another. The way back is another link. */
class Link {
  cuts = 0;
  readonly stalled: (() => void)[] = [];
}

/** One direction of one connection: what goes in comes out in order, however late. */
export class Pipe {
  private readonly messages = new Queue<{ dueMs: number; arrive: () => void }>();
  private stalledUntilMs = 0;

  constructor(
    private readonly link: Link,
    private readonly timeline: Timeline,
    private readonly latencyMs: () => number,
  ) {}

  send(arrive: () => void) {
    const delayMs = this.latencyMs();
    this.messages.push({ dueMs: this.timeline.nowMs + delayMs, arrive });
    if (this.messages.length === 1) this.timeline.after(delayMs, this.deliverFirst);
  }

  /** Holds up this connection alone. */
  stall(durationMs: number) {
    this.stalledUntilMs = this.timeline.nowMs + durationMs;
  }

  private readonly deliverFirst = () => {
    const stallMs = this.stalledUntilMs - this.timeline.nowMs;
    if (stallMs > 0) return void this.timeline.after(stallMs, this.deliverFirst);
    if (this.link.cuts > 0) return void this.link.stalled.push(this.deliverFirst);
    const { arrive } = this.messages.shift()!;
    const next = this.messages.first();
    if (next) this.timeline.after(Math.max(0, next.dueMs - this.timeline.nowMs), this.deliverFirst);
    arrive();
  };
}

/** The wires between all hosts, the metadata store included. */
export class Links {
  private readonly links = new Map<string, Link>();

  constructor(
    private readonly timeline: Timeline,
    private readonly chance: Chance,
    private readonly latency: Latency,
  ) {}

  pipe(from: string, to: string) {
    return new Pipe(this.link(from, to), this.timeline, this.latencyMs);
  }

  /** Holds everything that goes this one way. The returned function mends the cut, and what was held arrives late. */
  cut(from: string, to: string) {
    const link = this.link(from, to);
    link.cuts++;
    return () => {
      if (--link.cuts > 0) return;
      for (const resume of link.stalled.splice(0))
        this.timeline.after(this.chance.spread(1, MAX_RETRANSMIT_MS), resume);
    };
  }

  private link(from: string, to: string) {
    const name = `${from}>${to}`;
    if (!this.links.has(name)) this.links.set(name, new Link());
    return this.links.get(name)!;
  }

  private readonly latencyMs = () => {
    const { chance, latency } = this;
    if (chance.oneIn(latency.stragglerOdds)) return chance.spread(5, MAX_STRAGGLER_MS);
    return chance.between(1, (2 * latency.usualMs) / TICK_MS) * TICK_MS;
  };
}
