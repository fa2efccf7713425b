import type { BufferPool } from '../base/buffer-pool';
import type { Clock } from '../ports/clock';
import type { FileRegion } from '../ports/disk';
import type { Socket } from '../ports/network';
import { FrameReader, type FrameSink } from './frame-reader';
import { HeldFrames } from './held-frames';
import { LONG_READ_BYTES, type LongReads } from './long-reads';
import type { Holder, MemoryBudget } from './memory-budget';
import { type LaneName, LARGE_FRAME_BYTES } from './memory-lanes';
import type { ReplySink } from './outbox';

/** A frame gets this much without asking, so that small requests never wait. */
const FREE_FRAME_BYTES = 64 * 1024;
/** A client that sends less of a frame than one such part hasn't got on with it. */
const PROGRESS_PARTS = 32;

export interface MemoryOwner extends FrameSink {
  readonly socket: Socket;
  /** Its next request couldn't start now. */
  readonly isBlocked: boolean;
  /** A quota holds it up, and a frame that is arriving isn't read until that ends. */
  readonly isMuted: boolean;
  /** Starts what may start, and reads again if it may. */
  resume(): void;
  evict: Holder['evict'];
}

export interface MemoryParts {
  readonly maxRequestBytes: number;
  readonly pool: BufferPool;
  readonly budget: MemoryBudget;
  readonly longReads: LongReads;
  readonly clock: Clock;
}

/** The bytes that one connection holds, on their way in and out. It charges them to the budget. */
export class ConnectionMemory implements Holder, ReplySink {
  readonly frames: FrameReader;
  readonly held: HeldFrames;
  bytes = 0;
  wantedBytes = 0;
  /** Of the request that the broker is busy with, if any. */
  pinnedBytes = 0;
  /** Of the requests that wait for something else. */
  waitingBytes = 0;
  /** Its frame waits for room, so the socket must not be read. */
  isInLine = false;
  /** Infinity until its frame first has to wait. */
  waitingSinceMs = Infinity;
  /** We don't read, for reasons that aren't this frame's. */
  isUnread = false;
  private workingBytes = 0;
  /** `handling`: the large frame that it finished is still in hand, and stays outside the budget. */
  private turn: 'none' | 'finishing' | 'handling' = 'none';
  private isClosed = false;
  private largestFrameBytes = 0;
  private lastReadBytes = 0;
  private lastTwoReadsBytes = 0;
  private progress: { sinceMs: number; bytes: number } | undefined;
  private sentBytes = 0;
  private reading: { sinceMs: number; takenBytes: number } | undefined;
  private changedMs = 0;

  constructor(
    private readonly owner: MemoryOwner,
    readonly isPeer: boolean,
    private readonly parts: MemoryParts,
  ) {
    this.frames = new FrameReader(owner, parts.maxRequestBytes, parts.pool);
    this.held = new HeldFrames(parts.pool);
    parts.budget.add(this);
  }

  get frameBytes(): number {
    return this.frames.frameBytes;
  }

  get isBlocked(): boolean {
    return this.owner.isBlocked;
  }

  /** Undefined for the network's own buffer. */
  nextReadTarget(): Buffer | undefined {
    const { budget, longReads } = this.parts;
    // Larger frames are better read in place, and must ask for their room.
    const isSuited = this.largestFrameBytes > 0 && this.largestFrameBytes <= LONG_READ_BYTES / 2;
    const recentBytes = isSuited && !this.isClosed && !this.isBlocked ? this.lastTwoReadsBytes : 0;
    return this.frames.nextReadTarget() ?? budget.readTarget ?? longReads.targetFor(this, recentBytes);
  }

  received(buffer: Buffer, length: number): void {
    this.lastTwoReadsBytes = this.lastReadBytes + length;
    this.lastReadBytes = length;
    this.frames.push(buffer, length);
  }

  mayGrow(toBytes: number): boolean {
    if (toBytes <= FREE_FRAME_BYTES || this.turn === 'finishing') return true;
    // A pause can last minutes, for which the room would be kept from the others.
    if (this.isInLine || this.owner.isMuted) return false;
    this.wantedBytes = toBytes - this.frames.bufferBytes;
    this.isInLine = !this.parts.budget.mayGrow(this, this.laneName());
    if (this.isInLine) this.waitingSinceMs = Math.min(this.waitingSinceMs, this.parts.clock.monotonicMs());
    return !this.isInLine;
  }

  /** A connection that has sent a frame gets the room for another like it at once, which spares copying as it grows. */
  frameEnded(length: number): void {
    this.progress = undefined;
    this.waitingSinceMs = Infinity;
    if (length > this.largestFrameBytes) {
      this.largestFrameBytes = length;
      this.frames.trustedFrameBytes = Math.min(2 * length, LARGE_FRAME_BYTES);
    }
    if (this.isInLine) this.leaveLine();
    if (this.turn === 'finishing') this.turn = 'handling';
  }

  granted(finishes: boolean): void {
    this.isInLine = false;
    this.progress = undefined;
    if (finishes) this.turn = 'finishing';
    this.frames.growAsAsked();
    this.owner.resume();
  }

  resume(): void {
    this.owner.resume();
  }

  evict(cause: 'stalled' | 'memory', reason: string): void {
    this.owner.evict(cause, reason);
  }

  send(buffer: Buffer, start: number, end: number): void {
    this.sentBytes += end - start;
    this.owner.socket.send(buffer, start, end);
  }

  sendRegion(region: FileRegion): void {
    this.sentBytes += region.length;
    this.owner.socket.sendRegion(region);
  }

  flushed(): void {
    if (this.owner.socket.backlogBytes > 0) this.settle(this.parts.clock.monotonicMs());
  }

  /** Tells the budget what it holds now. */
  settle(nowMs: number): void {
    const { frames, held, owner, parts } = this;
    const { socket } = owner;
    const backlogBytes = this.isClosed ? 0 : socket.backlogBytes;
    if (backlogBytes === 0) this.reading = undefined;
    else this.noteReading(backlogBytes, nowMs);
    if (frames.frameBytes > 0) this.noteProgress(nowMs);
    if (this.turn === 'handling' && (this.pinnedBytes === 0 || this.pinnedBytes + held.bytes <= LARGE_FRAME_BYTES)) {
      this.turn = 'none';
      parts.budget.endTurn(this);
    }
    const replyBytes = backlogBytes === 0 ? 0 : (socket.bufferedBytes ?? backlogBytes);
    const requestBytes = frames.bufferBytes + held.bytes + this.pinnedBytes + (this.isClosed ? 0 : this.waitingBytes);
    const bytes = requestBytes + replyBytes;
    const workingBytes = this.pinnedBytes > 0 ? bytes : 0;
    if (bytes === this.bytes && workingBytes === this.workingBytes) return;
    if (bytes < this.bytes || this.bytes === 0) this.changedMs = nowMs;
    parts.budget.change(bytes - this.bytes, workingBytes - this.workingBytes);
    this.bytes = bytes;
    this.workingBytes = workingBytes;
  }

  stalledMs(nowMs: number): number | undefined {
    this.settle(nowMs);
    const sinceMs = Math.min(this.progress?.sinceMs ?? Infinity, this.reading?.sinceMs ?? Infinity);
    return sinceMs === Infinity ? undefined : nowMs - sinceMs;
  }

  heldMs(nowMs: number): number {
    return nowMs - Math.max(this.changedMs, this.progress?.sinceMs ?? 0);
  }

  /** Nothing more is read or sent. Held frames and work in hand still count. */
  close(): void {
    this.isClosed = true;
    this.progress = undefined;
    this.frames.stop();
    this.parts.longReads.leave(this);
    this.leaveLine();
    if (this.turn === 'finishing') this.turn = 'handling';
  }

  private leaveLine(): void {
    this.isInLine = false;
    this.parts.budget.leaveLine(this);
  }

  private laneName(): LaneName {
    const { frameBytes } = this.frames;
    if (frameBytes > LARGE_FRAME_BYTES) return 'large';
    if (this.isPeer) return 'peers';
    return frameBytes <= this.frames.trustedFrameBytes ? 'known' : 'new';
  }

  private noteProgress(nowMs: number): void {
    const { frameBytes, receivedBytes } = this.frames;
    const { progress } = this;
    if (this.isUnread) {
      this.progress = undefined;
    } else if (progress === undefined) {
      this.progress = { sinceMs: nowMs, bytes: receivedBytes };
      this.parts.budget.watch(this);
    } else if (receivedBytes - progress.bytes >= frameBytes / PROGRESS_PARTS) {
      progress.sinceMs = nowMs;
      progress.bytes = receivedBytes;
    }
  }

  private noteReading(backlogBytes: number, nowMs: number): void {
    const takenBytes = this.sentBytes - backlogBytes;
    if (this.reading === undefined) this.parts.budget.watch(this);
    if (this.reading?.takenBytes !== takenBytes) this.reading = { sinceMs: nowMs, takenBytes };
  }
}
