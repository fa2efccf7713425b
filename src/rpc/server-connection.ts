import type { BufferPool } from '../base/buffer-pool';
import { Queue } from '../base/queue';
import type { Clock, Timer } from '../ports/clock';
import type { Logger } from '../ports/logger';
import type { Socket, SocketEvents } from '../ports/network';
import { finishRequestHeader, readRequestHeader } from '../protocol/headers';
import type { Api, RequestOf } from '../protocol/schema/api';
import type { Reader } from '../protocol/wire/reader';
import { MalformedMessageError, UnencodableValueError } from '../protocol/wire/wire-errors';
import type { Authentication, LoginChannel } from './authentication';
import { FrameReader, SIZE_PREFIX_BYTES, type FrameSink } from './frame-reader';
import { HeldFrames } from './held-frames';
import type { Outbox } from './outbox';
import type { Route } from './route';
import type { RpcObserver } from './rpc-observer';
import { ServerExchange, type ExchangeOwner } from './server-exchange';

/** Reading goes on a little behind a waiting request, because only a read shows that the client has gone. */
const MAX_HELD_BYTES = 64 * 1024;
/** A client that doesn't read its replies gets no more of them. */
const MAX_BACKLOG_BYTES = 256 * 1024;
const MAX_UNANSWERED_REQUESTS = 1024;
/** After this much work for one connection, the others and the timers get a turn. */
const MAX_BUSY_MS = 10;

/** What the connections of one server share. */
export interface ConnectionParts {
  readonly routesByKey: readonly (Route | undefined)[];
  readonly maxRequestBytes: number;
  readonly maxIdleMs: number;
  readonly reader: Reader;
  readonly outbox: Outbox;
  readonly pool: BufferPool;
  readonly clock: Clock;
  readonly logger: Logger;
  readonly observer: RpcObserver | undefined;
  authenticate(channel: LoginChannel): Authentication;
  isServing(): boolean;
  /** It is closed, and will start no more requests. */
  ended(connection: ServerConnection): void;
}

/** Runs a client's requests one after another, and answers them in order. */
export class ServerConnection implements SocketEvents, FrameSink, ExchangeOwner, LoginChannel {
  readonly authentication: Authentication;
  private readonly frames: FrameReader;
  private readonly held: HeldFrames;
  private readonly unanswered = new Queue<ServerExchange>();
  /** `left`: the peer closed, but what it sent still runs, since with acks=0 it had no reply to wait for. */
  private state: 'open' | 'left' | 'dropped' = 'open';
  private readingPaused = false;
  private inReadLoop = false;
  private resumeQueued = false;
  private busyMs = 0;
  private lastActiveMs: number;
  private idleTimer: Timer;

  constructor(
    readonly socket: Socket,
    readonly listenerName: string,
    private readonly parts: ConnectionParts,
  ) {
    this.frames = new FrameReader(this, parts.maxRequestBytes, parts.pool);
    this.held = new HeldFrames(parts.pool);
    this.lastActiveMs = parts.clock.monotonicMs();
    this.idleTimer = parts.clock.after(parts.maxIdleMs, () => this.checkIdle());
    this.authentication = parts.authenticate(this);
    parts.observer?.connectionOpened(listenerName);
  }

  get clientHost(): string {
    return this.socket.remoteHost;
  }

  get localHost(): string {
    return this.socket.localHost;
  }

  /** Every request that has arrived is answered, and the system has taken the replies. */
  get isAnswered(): boolean {
    return this.unanswered.length === 0 && this.held.bytes === 0 && this.socket.backlogBytes === 0;
  }

  nextReadTarget(): Buffer | undefined {
    return this.frames.nextReadTarget();
  }

  received(buffer: Buffer, length: number): void {
    this.enterReadLoop();
    this.frames.push(buffer, length);
    this.leaveReadLoop();
  }

  frame(buffer: Buffer, start: number, end: number): void {
    if (this.state === 'dropped') return;
    if (this.held.bytes === 0 && this.mayStart(buffer, start, end)) this.start(buffer, start, end);
    else this.held.push(buffer, start, end);
  }

  badFrameSize(claimedBytes: number): void {
    this.hangUp(`a frame claims ${claimedBytes} bytes; socket.request.max.bytes is ${this.parts.maxRequestBytes}`);
  }

  drained(): void {
    this.resume();
  }

  closed(): void {
    if (this.state === 'open') this.state = 'left';
    this.frames.stop();
    this.idleTimer.cancel();
    this.authentication.close();
    this.parts.observer?.connectionClosed(this.listenerName);
    this.abandonWaiting();
    this.resume();
  }

  advanced(exchange: ServerExchange): void {
    if (exchange.stage === 'finished') this.sendFinished();
    if (this.inReadLoop) return;
    this.lastActiveMs = this.parts.clock.monotonicMs();
    this.parts.outbox.flushSoon();
    if (this.held.bytes === 0 || this.resumeQueued) return;
    // Not at once: our caller may be in the middle of another connection's request.
    this.resumeQueued = true;
    queueMicrotask(() => {
      this.resumeQueued = false;
      this.resume();
    });
  }

  sendBareFrame(bytes: Buffer): void {
    const frame = Buffer.concat([Buffer.alloc(SIZE_PREFIX_BYTES), bytes]);
    frame.writeInt32BE(bytes.length);
    this.parts.outbox.flush();
    this.socket.send(frame, 0, frame.length);
  }

  hangUp(reason: string): void {
    if (this.state === 'dropped') return;
    this.parts.logger.warn('Closed a connection', { client: `${this.clientHost}:${this.socket.remotePort}`, reason });
    this.drop();
  }

  /** Closes, and starts nothing more. */
  drop(): void {
    this.state = 'dropped';
    this.held.clear();
    this.parts.outbox.flush();
    this.socket.close();
    this.parts.ended(this);
  }

  private mayStart(buffer: Buffer, start: number, end: number): boolean {
    if (this.busyMs > MAX_BUSY_MS || !this.parts.isServing()) return false;
    if (this.state === 'open' && this.socket.backlogBytes > MAX_BACKLOG_BYTES) return false;
    const last = this.unanswered.last();
    if (last === undefined) return true;
    if (last.stage === 'running' || this.unanswered.length >= MAX_UNANSWERED_REQUESTS) return false;
    return end - start >= 2 && this.parts.routesByKey[buffer.readInt16BE(start)]?.overlaps === true;
  }

  private start(buffer: Buffer, start: number, end: number): void {
    if (this.authentication.takeBareFrame(buffer, start, end)) return;
    const { reader, routesByKey, clock } = this.parts;
    let route: Route | undefined;
    let exchange: ServerExchange;
    let request: RequestOf<Api> | undefined;
    try {
      reader.reset(buffer, start, end);
      const { apiKey, apiVersion, correlationId, clientId } = readRequestHeader(reader);
      route = routesByKey[apiKey];
      const refusal = this.authentication.refusalOf(apiKey);
      if (refusal !== undefined) {
        this.hangUp(refusal);
        return;
      }
      const isServed = route !== undefined && apiVersion >= route.api.minVersion && apiVersion <= route.api.maxVersion;
      if (route === undefined || (!isServed && route.unsupportedVersionResponse === undefined)) {
        this.hangUp(`version ${apiVersion} of ${route?.api.name ?? `API ${apiKey}`} is not served`);
        return;
      }
      const codec = route.api.codec(isServed ? apiVersion : 0);
      exchange = new ServerExchange(this, codec, correlationId, clientId ?? '', end - start, this.lastActiveMs);
      if (isServed) {
        finishRequestHeader(reader, codec);
        request = codec.decodeRequest(reader);
      }
    } catch (error) {
      if (!(error instanceof MalformedMessageError)) throw error;
      this.hangUp(`malformed ${route?.api.name ?? 'Kafka'} request: ${error.message}`);
      return;
    }
    this.unanswered.push(exchange);
    if (request === undefined) exchange.reply(route.unsupportedVersionResponse?.() ?? {});
    else route.handle(request, exchange);
    if (this.state === 'left') this.abandonWaiting();
    const nowMs = clock.monotonicMs();
    this.busyMs += nowMs - this.lastActiveMs;
    this.lastActiveMs = nowMs;
    if (this.busyMs > MAX_BUSY_MS) clock.nextTurn(this.rested);
  }

  private readonly rested = (): void => {
    this.busyMs = 0;
    this.resume();
  };

  /** Starts whichever held requests may start now. */
  resume(): void {
    this.enterReadLoop();
    for (let next = this.held.first(); next && this.mayStart(next.buffer, 0, next.length); next = this.held.first()) {
      this.start(next.buffer, 0, next.length);
      this.held.dropFirst();
    }
    this.leaveReadLoop();
    if (this.state === 'left' && this.held.bytes === 0) this.parts.ended(this);
  }

  private enterReadLoop(): void {
    this.inReadLoop = true;
    this.lastActiveMs = this.parts.clock.monotonicMs();
  }

  private leaveReadLoop(): void {
    this.inReadLoop = false;
    this.parts.outbox.flush();
    const pauses = this.held.bytes > MAX_HELD_BYTES || this.busyMs > MAX_BUSY_MS;
    if (pauses === this.readingPaused || this.state !== 'open') return;
    this.readingPaused = pauses;
    if (pauses) this.socket.pauseReading();
    else this.socket.resumeReading();
  }

  private sendFinished(): void {
    for (let next = this.unanswered.first(); next?.stage === 'finished'; next = this.unanswered.first()) {
      this.unanswered.shift();
      const { observer, clock } = this.parts;
      observer?.answered(next.codec.apiKey, clock.monotonicMs() - next.startedMs, next.requestBytes, next.response);
      if (next.response === undefined || this.state !== 'open') continue;
      try {
        this.parts.outbox.add(this.socket, next.codec, next.correlationId, next.response);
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

  private checkIdle(): void {
    const { clock, maxIdleMs } = this.parts;
    // A client that waits for us isn't idle. One that leaves its replies unread is.
    const idleMs = this.unanswered.length > 0 ? 0 : clock.monotonicMs() - this.lastActiveMs;
    if (idleMs >= maxIdleMs) this.drop();
    else this.idleTimer = clock.after(maxIdleMs - idleMs, () => this.checkIdle());
  }
}
