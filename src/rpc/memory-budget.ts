import type { Clock, Timer } from '../ports/clock';
import { type Lane, type LaneName, lanesFor, LARGE_FRAME_BYTES, nextFinisher } from './memory-lanes';
import { SpareTurns, type Taker } from './spare-turns';

/** While others wait for memory, a client may stall for this long only. */
export const MAX_CONTENDED_STALL_MS = 1000;
const CHECK_INTERVAL_MS = 250;
/** Closing a connection that holds less frees too little, so it comes last. */
const SLIGHT_BYTES = 32 * 1024;
const SHORT_READ_BYTES = 16 * 1024;
/** Of the budget. Large frames that wait may keep this much until it is nearly used up. */
const WAITING_LARGE_SHARE = 1 / 16;
/** Of the budget, and counted in it. On top of the `new` lane's share, it reaches that of the `known` lane. */
const SPARE_TURNS_SHARE = 3 / 16;
/** Of the budget. With more work in hand, no request that adds to it starts. */
const WORK_SHARE = 5 / 8;

/** A connection, as the budget sees it. */
export interface Holder extends Taker {
  readonly isPeer: boolean;
  readonly bytes: number;
  /** The part of `bytes` that closing it wouldn't free. */
  readonly pinnedBytes: number;
  /** Since it last got on with a frame or with its replies. Undefined while it owes neither. */
  stalledMs(nowMs: number): number | undefined;
  /** Since its memory was last freed, or put to use. */
  heldMs(nowMs: number): number;
  /** Its frame may grow as it asked or, in a turn of its own, to its end. */
  granted(finishes: boolean): void;
  /** The broker has caught up with its work. */
  resume(): void;
  evict(cause: 'stalled' | 'memory', reason: string): void;
}

/**
 * Bounds the memory of all connections' requests and replies. Frames that are arriving wait for room first. That can't
 * stop what is already read, nor replies, so past the limit connections are closed. One large frame is on top of it.
 */
export class MemoryBudget {
  usedBytes = 0;
  /** Held by connections whose request the broker is busy with. It comes free without any client's help. */
  private workingBytes = 0;
  private readonly lanes: Record<LaneName, Lane<Holder>>;
  private readonly laneList: readonly Lane<Holder>[];
  private readonly spareTurns: SpareTurns<Holder>;
  private readonly holders = new Set<Holder>();
  /** Those that may owe us bytes, or have ours to read. */
  private readonly watched = new Set<Holder>();
  private readonly awaitingWork = new Set<Holder>();
  private shortReads: Buffer | undefined;
  private inLaneCount = 0;
  private reviewQueued = false;
  private timer: Timer | undefined;

  constructor(
    readonly limitBytes: number,
    private readonly maxStallMs: number,
    private readonly clock: Clock,
  ) {
    this.lanes = lanesFor(limitBytes);
    this.laneList = Object.values(this.lanes);
    const lines = {
      waiting: () => (this.isBusy ? [] : [...this.lanes.known.waiting, ...this.lanes.new.waiting]),
      letFinish: (holder: Holder) => this.grant(holder, true),
    };
    this.spareTurns = new SpareTurns(limitBytes * SPARE_TURNS_SHARE, lines, clock);
  }

  get waitingCount(): number {
    return this.inLaneCount + this.awaitingWork.size;
  }

  /** While frames wait, reads are short, since one that must wait holds all that its last read brought. */
  get readTarget(): Buffer | undefined {
    return this.inLaneCount === 0 ? undefined : (this.shortReads ??= Buffer.allocUnsafeSlow(SHORT_READ_BYTES));
  }

  add(holder: Holder): void {
    this.holders.add(holder);
  }

  remove(holder: Holder): void {
    this.holders.delete(holder);
    this.watched.delete(holder);
    this.awaitingWork.delete(holder);
    this.leaveLine(holder);
    this.stopIfUnneeded();
  }

  change(byBytes: number, byWorkingBytes: number): void {
    this.usedBytes += byBytes;
    this.workingBytes += byWorkingBytes;
    if (this.usedBytes > this.limitBytes || this.waitingCount > 0) this.reviewSoon();
  }

  /** After a refusal the holder is in line, and hears `granted` in its turn. */
  mayGrow(holder: Holder, laneName: LaneName): boolean {
    const lane = this.lanes[laneName];
    if (lane.waiting.size === 0 && this.hasRoomFor(holder, lane)) return true;
    lane.waiting.add(holder);
    this.inLaneCount++;
    if (laneName === 'known' || laneName === 'new') this.spareTurns.startChecking();
    this.reviewSoon();
    return false;
  }

  leaveLine(holder: Holder): void {
    for (const { waiting } of this.laneList) if (waiting.delete(holder)) this.inLaneCount--;
    if (this.lanes.known.waiting.size + this.lanes.new.waiting.size === 0) this.spareTurns.stopChecking();
  }

  /** Another may have its turn to finish. */
  endTurn(holder: Holder): void {
    for (const lane of this.laneList) if (lane.finisher === holder) lane.finisher = undefined;
    this.spareTurns.end(holder);
    this.reviewSoon();
  }

  /** For a request that may leave the broker more to do. After a refusal the holder hears `resume`. */
  mayAddWork(holder: Holder): boolean {
    if (this.countedWorkingBytes <= this.limitBytes * WORK_SHARE) return true;
    this.awaitingWork.add(holder);
    return false;
  }

  /** Until it no longer owes anything. */
  watch(holder: Holder): void {
    if (this.maxStallMs === Infinity && this.limitBytes === Infinity) return;
    this.watched.add(holder);
    this.timer ??= this.checkLater();
  }

  private get countedBytes(): number {
    return this.usedBytes - (this.lanes.large.finisher?.bytes ?? 0);
  }

  private get countedWorkingBytes(): number {
    const { finisher } = this.lanes.large;
    return this.workingBytes - (finisher !== undefined && finisher.pinnedBytes > 0 ? finisher.bytes : 0);
  }

  /** With much work in hand, waiting for it is safe, and finishing more frames would only add to it. */
  private get isBusy(): boolean {
    return this.countedWorkingBytes > this.limitBytes / 2;
  }

  private hasRoomFor(holder: Holder, lane: Lane<Holder>): boolean {
    return this.countedBytes + holder.wantedBytes <= lane.ceilingBytes;
  }

  /** Not at once: our caller may be in the middle of a frame or a reply. */
  private reviewSoon(): void {
    if (this.reviewQueued) return;
    this.reviewQueued = true;
    queueMicrotask(() => {
      this.reviewQueued = false;
      this.review();
    });
  }

  private review(): void {
    if (this.countedBytes > this.limitBytes) this.shed();
    for (const lane of this.laneList) if (lane.waiting.size > 0) this.serve(lane);
    for (const holder of this.awaitingWork) {
      if (this.countedWorkingBytes > this.limitBytes * WORK_SHARE) break;
      this.awaitingWork.delete(holder);
      holder.resume();
    }
  }

  private serve(lane: Lane<Holder>): void {
    for (const holder of lane.waiting) {
      if (!this.hasRoomFor(holder, lane)) break;
      this.grant(holder, false);
    }
    if (lane.finisher === undefined && (lane.name === 'peers' || !this.isBusy)) {
      lane.finisher = nextFinisher(lane);
      if (lane.finisher !== undefined) this.grant(lane.finisher, true);
    }
    if (lane.name === 'large' && this.countedBytes > this.limitBytes / 2) this.thinOut([...lane.waiting]);
  }

  /** What large frames hold while they wait must leave the other lanes their room. */
  private thinOut(waiting: Holder[]): void {
    let heldBytes = waiting.reduce((sum, { bytes, pinnedBytes }) => sum + bytes - pinnedBytes, 0);
    for (const holder of waiting.sort((left, right) => right.frameBytes - left.frameBytes)) {
      const isSlight = heldBytes <= this.limitBytes * WAITING_LARGE_SHARE;
      if (this.countedBytes <= (isSlight ? this.lanes.peers.ceilingBytes : this.limitBytes / 2)) return;
      heldBytes -= holder.bytes - holder.pinnedBytes;
      holder.evict('memory', `queued.max.request.bytes has no room for a request of ${holder.frameBytes} bytes`);
    }
  }

  private grant(holder: Holder, finishes: boolean): void {
    this.leaveLine(holder);
    holder.granted(finishes);
  }

  /** Closes those that have held the most for the longest. It frees more than it must, to spread the cost of sorting. */
  private shed(): void {
    const nowMs = this.clock.monotonicMs();
    const ranked = [...this.holders]
      .filter((holder) => holder.bytes > holder.pinnedBytes && holder !== this.lanes.large.finisher)
      .map((holder) => {
        const bytes = holder.bytes - holder.pinnedBytes;
        const weight = bytes * (1 + Math.min(holder.heldMs(nowMs), MAX_CONTENDED_STALL_MS));
        // The next in line would only take a finisher's place, and as much memory.
        const hasTurn = this.spareTurns.has(holder) || this.laneList.some(({ finisher }) => finisher === holder);
        const isFinishing = hasTurn && bytes <= LARGE_FRAME_BYTES;
        return { holder, weight, tier: (bytes < SLIGHT_BYTES ? 3 : 0) + (holder.isPeer ? 2 : Number(isFinishing)) };
      })
      .sort((left, right) => left.tier - right.tier || right.weight - left.weight);
    for (const { holder } of ranked) {
      if (this.countedBytes <= this.lanes.peers.ceilingBytes) return;
      holder.evict('memory', `it holds ${holder.bytes} bytes, and queued.max.request.bytes is used up`);
    }
  }

  /** Reads have their turn first, or a pause of our own would look like the clients'. */
  private checkLater(): Timer {
    const timer = this.clock.after(Math.min(CHECK_INTERVAL_MS, this.maxStallMs / 4), () =>
      this.clock.nextTurn(() => {
        if (this.timer !== timer) return;
        this.timer = this.checkLater();
        this.checkStalls();
      }),
    );
    return timer;
  }

  private checkStalls(): void {
    const nowMs = this.clock.monotonicMs();
    for (const holder of this.watched) {
      const stalledMs = holder.stalledMs(nowMs);
      if (stalledMs === undefined) {
        this.watched.delete(holder);
      } else if (stalledMs >= this.maxStallMs) {
        if (this.isInLine(holder))
          holder.evict('memory', `it waited ${this.maxStallMs} ms for queued.max.request.bytes`);
        else holder.evict('stalled', `it stalled for millrace.connections.max.stall.ms, ${this.maxStallMs} ms`);
      } else if (stalledMs >= MAX_CONTENDED_STALL_MS && this.isInTheWay(holder)) {
        holder.evict(
          'stalled',
          `it stalled with ${holder.bytes} bytes, while others wait for queued.max.request.bytes`,
        );
      }
    }
    if (this.waitingCount > 0) this.review();
    this.stopIfUnneeded();
  }

  private stopIfUnneeded(): void {
    if (this.watched.size > 0) return;
    this.timer?.cancel();
    this.timer = undefined;
  }

  private isInLine(holder: Holder): boolean {
    return this.laneList.some(({ waiting }) => waiting.has(holder));
  }

  /** Large frames push out only each other. */
  private isInTheWay(holder: Holder): boolean {
    if (this.inLaneCount === 0 || this.isInLine(holder)) return false;
    return this.laneList.some((lane) => {
      const [next] = lane.waiting;
      if (next === undefined) return false;
      if (lane.finisher === holder) return true;
      if (holder.isPeer || holder.bytes < SLIGHT_BYTES || this.hasRoomFor(next, lane)) return false;
      return lane.name !== 'large' || holder.frameBytes > LARGE_FRAME_BYTES;
    });
  }
}
