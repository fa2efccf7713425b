import { Queue } from '../base/queue';
import type { Logger } from '../ports/logger';
import type { Socket, SocketEvents } from '../ports/network';
import { produceApi } from '../protocol/apis/produce';
import { UnencodableValueError } from '../protocol/wire/wire-errors';
import type { Authentication, LoginChannel } from './authentication';
import { ConnectionMemory, type MemoryOwner, type MemoryParts } from './connection-memory';
import { ConnectionTimers, type TimedConnection, type TimerParts } from './connection-timers';
import { SIZE_PREFIX_BYTES } from './frame-reader';
import type { Outbox } from './outbox';
import { type RequestDecoder, whyNoFrame } from './request-decoder';
import type { CloseCause, Throttle } from './rpc-limits';
import type { RpcObserver } from './rpc-observer';
import { ServerExchange, type ExchangeOwner } from './server-exchange';
import type { Contender, TurnShare } from './turn-share';

/** Reading goes on a little behind a waiting request, because only a read shows that the client has gone. */
const MAX_HELD_BYTES = 64 * 1024;
/** A client that doesn't read its replies gets no more of them. */
const MAX_BACKLOG_BYTES = 256 * 1024;
const MAX_UNANSWERED_REQUESTS = 1024;
/** After this much work for one connection, the others and the timers get a turn. */
const MAX_BUSY_MS = 10;

/** What the connections of one server share. */
export interface ConnectionParts extends MemoryParts, TimerParts {
  readonly maxLoginBytes: number;
  readonly peerListenerName: string | undefined;
  readonly decoder: RequestDecoder;
  readonly outbox: Outbox;
  readonly turns: TurnShare;
  readonly throttle: Throttle | undefined;
  readonly logger: Pick<Logger, 'warn'>;
  readonly observer: RpcObserver | undefined;
  readonly closedCounts: Record<CloseCause, number>;
  authenticate(channel: LoginChannel): Authentication;
  /** It is closed, and will start no more requests. It may be said again. */
  ended(connection: ServerConnection): void;
}

/** Runs a client's requests one after another, and answers them in order. */
export class ServerConnection
  implements SocketEvents, MemoryOwner, TimedConnection, Contender, ExchangeOwner, LoginChannel
{
  readonly authentication: Authentication;
  readonly memory: ConnectionMemory;
  costLevels: Contender['costLevels'];
  usedSlackMs = 0;
  lastActiveMs: number;
  private readonly timers: ConnectionTimers;
  private readonly unanswered = new Queue<ServerExchange>();
  /** `left`: the peer closed, but what it sent still runs, since with acks=0 it had no reply to wait for. */
  private state: 'open' | 'left' | 'dropped' = 'open';
  private readingPaused = false;
  private inReadLoop = false;
  private resumeQueued = false;
  private busyMs = 0;

  constructor(
    readonly socket: Socket,
    readonly listenerName: string,
    private readonly parts: ConnectionParts,
  ) {
    this.memory = new ConnectionMemory(this, listenerName === parts.peerListenerName, parts);
    this.lastActiveMs = parts.clock.monotonicMs();
    this.authentication = parts.authenticate(this);
    this.timers = new ConnectionTimers(this, parts);
    parts.observer?.connectionOpened(listenerName);
  }

  /** Every request that has arrived is answered, and the system has taken the replies. */
  get isAnswered(): boolean {
    return this.unanswered.length === 0 && this.memory.held.bytes === 0 && this.socket.backlogBytes === 0;
  }

  get isMuted(): boolean {
    return this.timers.isMuted;
  }

  get isBlocked(): boolean {
    return this.memory.held.bytes > 0 || this.isMuted || this.unanswered.last()?.stage === 'running';
  }

  /** A client that waits for us isn't idle. One that leaves its replies unread is. */
  get idleSinceMs(): number | undefined {
    return this.unanswered.length > 0 ? undefined : this.lastActiveMs;
  }

  nextReadTarget(): Buffer | undefined {
    return this.memory.nextReadTarget();
  }

  received(buffer: Buffer, length: number): void {
    if (this.memory.held.bytes === 0) this.usedSlackMs = 0;
    this.enterReadLoop();
    this.memory.received(buffer, length);
    this.leaveReadLoop();
  }

  admitsFrame(claimedBytes: number): boolean {
    return claimedBytes <= this.parts.maxLoginBytes || this.authentication.isAuthenticated;
  }

  mayGrow(toBytes: number): boolean {
    return this.memory.mayGrow(toBytes);
  }

  frame(buffer: Buffer, start: number, end: number): void {
    if (this.state === 'dropped') return;
    const { memory } = this;
    memory.frameEnded(end - start);
    if (memory.held.bytes === 0 && this.mayStart(buffer, start, end)) this.start(buffer, start, end);
    else memory.held.push(buffer, start, end, memory.frames.takeBuffer());
  }

  badFrameSize(claimedBytes: number): void {
    this.hangUp(whyNoFrame(claimedBytes, this.parts, this.authentication));
  }

  drained(): void {
    this.resume();
  }

  closed(): void {
    if (this.state === 'open') this.state = 'left';
    this.memory.close();
    this.timers.stop();
    this.authentication.close();
    this.parts.observer?.connectionClosed(this.listenerName);
    this.abandonWaiting();
    this.resume();
  }

  advanced(exchange: ServerExchange): void {
    exchange.chargeTo(this.memory);
    if (exchange.stage === 'finished') this.sendFinished();
    if (this.inReadLoop) return;
    this.lastActiveMs = this.parts.clock.monotonicMs();
    this.parts.outbox.flushSoon();
    this.memory.settle(this.lastActiveMs);
    if (this.memory.held.bytes === 0 || this.resumeQueued) return;
    // Not at once: our caller may be in the middle of another connection's request.
    this.resumeQueued = true;
    queueMicrotask(() => {
      this.resumeQueued = false;
      this.resume();
    });
  }

  mute(durationMs: number): void {
    this.timers.mute(durationMs);
  }

  sendBareFrame(bytes: Buffer): void {
    const frame = Buffer.concat([Buffer.alloc(SIZE_PREFIX_BYTES), bytes]);
    frame.writeInt32BE(bytes.length);
    this.parts.outbox.flush();
    this.memory.send(frame, 0, frame.length);
  }

  hangUp(reason: string): void {
    if (this.state === 'dropped') return;
    const { remoteHost, remotePort } = this.socket;
    this.parts.logger.warn('Closed a connection', { client: `${remoteHost}:${remotePort}`, reason });
    this.drop();
  }

  /** Closes it for a limit's sake, and frees its memory at once. Never called from inside a read. */
  evict(cause: CloseCause, reason?: string): void {
    if (this.state !== 'dropped') this.parts.closedCounts[cause]++;
    // A closing socket may read on for a while, into a buffer that is about to be another's.
    this.socket.pauseReading();
    if (reason === undefined) this.drop();
    else this.hangUp(reason);
    this.memory.close();
    this.memory.settle(this.lastActiveMs);
  }

  /** Closes, and starts nothing more. */
  drop(): void {
    this.state = 'dropped';
    this.memory.held.clear();
    this.parts.outbox.flush();
    this.socket.close();
    this.memory.settle(this.lastActiveMs);
    this.parts.ended(this);
  }

  /** Starts whichever held requests may start now. */
  resume(): void {
    const { held } = this.memory;
    this.enterReadLoop();
    for (let next = held.first(); next && this.mayStart(next.buffer, 0, next.length); next = held.first()) {
      this.start(next.buffer, 0, next.length);
      held.dropFirst();
    }
    this.leaveReadLoop();
    if (this.state !== 'open' && held.bytes === 0) this.parts.ended(this);
  }

  private mayStart(buffer: Buffer, start: number, end: number): boolean {
    const { parts } = this;
    if (this.busyMs > MAX_BUSY_MS || this.timers.isMuted || !parts.isServing()) return false;
    if (this.state === 'open' && this.socket.backlogBytes > MAX_BACKLOG_BYTES) return false;
    const apiKey = end - start >= 2 ? buffer.readInt16BE(start) : -1;
    const last = this.unanswered.last();
    if (last !== undefined) {
      const isFull = this.unanswered.length >= MAX_UNANSWERED_REQUESTS;
      if (last.stage === 'running' || isFull || !parts.decoder.overlaps(apiKey)) return false;
    }
    if (apiKey === produceApi.key && !parts.budget.mayAddWork(this.memory)) return false;
    return this.memory.isPeer || parts.turns.mayStart(this, apiKey);
  }

  private start(buffer: Buffer, start: number, end: number): void {
    const { authentication } = this;
    if (authentication.takeBareFrame(buffer, start, end)) return;
    const { decoder, throttle, turns, clock } = this.parts;
    const decoded = decoder.decode(buffer, start, end, authentication);
    if (typeof decoded === 'string') {
      this.hangUp(decoded);
      return;
    }
    const { route, request } = decoded;
    const exchange = new ServerExchange(this, decoded, end - start, this.lastActiveMs);
    this.unanswered.push(exchange);
    if (request === undefined) {
      exchange.reply(route.unsupportedVersionResponse?.() ?? {});
    } else {
      if (authentication.isAuthenticated) exchange.meter = throttle?.begin(route.api, request, end - start, exchange);
      if (exchange.meter?.answer === undefined) route.handle(request, exchange);
      else exchange.reply(exchange.meter.answer);
    }
    exchange.chargeTo(this.memory);
    if (this.state === 'left') this.abandonWaiting();
    const nowMs = clock.monotonicMs();
    const durationMs = nowMs - this.lastActiveMs;
    exchange.meter?.worked(durationMs);
    turns.ran(this, route.api.key, end - start, durationMs);
    this.busyMs += durationMs;
    this.lastActiveMs = nowMs;
    if (this.busyMs > MAX_BUSY_MS) clock.nextTurn(() => this.rested());
  }

  private rested(): void {
    this.busyMs = 0;
    this.resume();
  }

  private enterReadLoop(): void {
    this.inReadLoop = true;
    this.lastActiveMs = this.parts.clock.monotonicMs();
  }

  private leaveReadLoop(): void {
    const { memory } = this;
    this.inReadLoop = false;
    this.parts.outbox.flush();
    const isMutedMidFrame = this.timers.isMuted && memory.frameBytes > 0;
    memory.isUnread = memory.held.bytes > MAX_HELD_BYTES || this.busyMs > MAX_BUSY_MS || isMutedMidFrame;
    memory.settle(this.lastActiveMs);
    const pauses = memory.isUnread || memory.isInLine;
    if (pauses === this.readingPaused || this.state !== 'open') return;
    this.readingPaused = pauses;
    if (pauses) this.socket.pauseReading();
    else this.socket.resumeReading();
  }

  private sendFinished(): void {
    for (let next = this.unanswered.first(); next?.stage === 'finished'; next = this.unanswered.first()) {
      this.unanswered.shift();
      const { observer, clock, outbox } = this.parts;
      const response = next.response && (next.meter?.finish(next.response) ?? next.response);
      observer?.answered(next.codec.apiKey, clock.monotonicMs() - next.startedMs, next.requestBytes, response);
      if (response === undefined || this.state !== 'open') continue;
      try {
        outbox.add(this.memory, next.codec, next.correlationId, response);
      } catch (error) {
        // Such as an answer that this client's old version has no field for. No state was harmed.
        if (!(error instanceof UnencodableValueError)) throw error;
        this.hangUp(`its reply can't be encoded: ${error.message}`);
      }
    }
  }

  private abandonWaiting(): void {
    const last = this.unanswered.last();
    if (last?.stage === 'running') last.onAbandoned?.();
  }
}
