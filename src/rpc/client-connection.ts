import type { BufferPool } from '../base/buffer-pool';
import { Queue } from '../base/queue';
import type { Timer } from '../ports/clock';
import type { ClientHost } from '../ports/host';
import type { Address, Socket, SocketBuffers, SocketEvents } from '../ports/network';
import { readResponseHeader, writeRequestHeader } from '../protocol/headers';
import type { Api, Codec, RequestInputOf, ResponseOf } from '../protocol/schema/api';
import { Reader } from '../protocol/wire/reader';
import { MalformedMessageError, UnencodableValueError } from '../protocol/wire/wire-errors';
import { Writer } from '../protocol/wire/writer';
import { FrameReader, SIZE_PREFIX_BYTES, type FrameSink } from './frame-reader';

const MAX_CALLS_IN_FLIGHT = 1024;
const CORRELATION_IDS = 2 ** 31;
const REQUEST_BUFFER_BYTES = 4096;
/** A buffer that has grown is kept up to this size, so that a producer doesn't grow one for each request. */
const MAX_KEPT_REQUEST_BYTES = 2 * 1024 * 1024 + REQUEST_BUFFER_BYTES;
/** We chose this server, so a large reply gets its whole buffer at once, which spares copying it as it grows. */
const TRUSTED_RESPONSE_BYTES = 16 * 1024 * 1024;

/** Why a call got no response. It is a value, and never thrown. */
export class RpcFailure {
  constructor(
    readonly reason: string,
    /** False only when the server can't have seen the request. */
    readonly wasSent: boolean,
    /** Sending it again is no use. */
    readonly isRequestAtFault = false,
  ) {}
}

export type Outcome = ResponseOf<Api> | RpcFailure;

export interface ClientParts extends Pick<ClientHost, 'network' | 'clock'> {
  readonly clientId: string;
  readonly maxResponseBytes: number;
  readonly pool: BufferPool;
  readonly socketBuffers?: SocketBuffers;
  /** Called once, before the calls in flight fail. */
  readonly onFailure?: (reason: string) => void;
}

interface OneWayCall {
  readonly timer: Timer;
  readonly done: (failure: RpcFailure | undefined) => void;
}

interface Call {
  readonly codec: Codec;
  readonly correlationId: number;
  readonly ownsBytes: boolean;
  readonly timer: Timer;
  readonly done: (outcome: Outcome) => void;
}

/** Sends requests and pairs them with their responses, until its first failure. */
export class ClientConnection implements SocketEvents, FrameSink {
  isOpen = true;
  private readonly socket: Socket;
  private readonly frames: FrameReader;
  private readonly calls = new Queue<Call>();
  /** Those that the socket still has bytes of. */
  private readonly oneWayCalls: OneWayCall[] = [];
  /** A reply may describe the whole cluster, so only its size bounds its elements. */
  private readonly reader = new Reader(Infinity);
  private readonly requestBuffer = Buffer.allocUnsafeSlow(REQUEST_BUFFER_BYTES);
  private readonly writer = new Writer(this.requestBuffer);
  private nextCorrelationId = 0;

  constructor(
    address: Address,
    private readonly parts: ClientParts,
  ) {
    this.frames = new FrameReader(this, parts.maxResponseBytes, parts.pool, TRUSTED_RESPONSE_BYTES);
    this.socket = parts.network.connect(address, this, parts.socketBuffers);
  }

  send(codec: Codec, request: RequestInputOf<Api>, timeoutMs: number, ownsBytes: boolean, done: Call['done']): void {
    const correlationId = this.nextCorrelationId;
    if (!this.encode(codec, request, done)) return;
    const timer = this.parts.clock.after(timeoutMs, () => this.fail(`no reply came within ${timeoutMs} ms`));
    this.calls.push({ codec, correlationId, ownsBytes, timer, done });
    this.transmit();
  }

  /** For a request that gets no reply. It is done once the system has all its bytes. */
  sendOneWay(codec: Codec, request: RequestInputOf<Api>, timeoutMs: number, done: OneWayCall['done']): void {
    const { clock } = this.parts;
    if (!this.encode(codec, request, done)) return;
    const timer = clock.after(timeoutMs, () => this.fail(`a request wasn't taken within ${timeoutMs} ms`));
    this.oneWayCalls.push({ timer, done });
    this.transmit();
    if (this.socket.backlogBytes === 0) clock.nextTurn(() => this.socket.backlogBytes === 0 && this.drained());
  }

  fail(reason: string): void {
    if (!this.isOpen) return;
    this.isOpen = false;
    const failure = new RpcFailure(reason, !this.socket.isConnecting);
    this.socket.close();
    this.parts.onFailure?.(reason);
    this.endOneWayCalls(failure);
    for (let call = this.calls.shift(); call !== undefined; call = this.calls.shift()) {
      call.timer.cancel();
      call.done(failure);
    }
  }

  nextReadTarget(): Buffer | undefined {
    return this.frames.nextReadTarget();
  }

  received(buffer: Buffer, length: number): void {
    this.frames.push(buffer, length);
  }

  drained(): void {
    this.endOneWayCalls(undefined);
  }

  closed(cause?: string): void {
    this.frames.stop();
    this.fail(cause ?? 'the server closed the connection');
  }

  badFrameSize(claimedBytes: number): void {
    this.fail(`a reply claims ${claimedBytes} bytes, and the limit is ${this.parts.maxResponseBytes}`);
  }

  frame(buffer: Buffer, start: number, end: number): void {
    const call = this.calls.first();
    if (call === undefined) {
      this.fail('a reply came that nobody asked for');
      return;
    }
    const { reader } = this;
    if (call.ownsBytes) reader.reset(Buffer.from(buffer.subarray(start, end)));
    else reader.reset(buffer, start, end);
    let response: ResponseOf<Api>;
    try {
      const correlationId = readResponseHeader(reader, call.codec);
      if (correlationId !== call.correlationId) throw new MalformedMessageError('it answers another request');
      response = call.codec.decodeResponse(reader);
    } catch (error) {
      if (!(error instanceof MalformedMessageError)) throw error;
      this.fail(`malformed reply: ${error.message}`);
      return;
    }
    this.calls.shift();
    call.timer.cancel();
    call.done(response);
  }

  /** False if it is refused, which `done` then hears. */
  private encode(codec: Codec, request: RequestInputOf<Api>, done: (failure: RpcFailure) => void): boolean {
    const { clock, clientId } = this.parts;
    const refuse = (reason: string, isRequestAtFault: boolean): false => {
      clock.nextTurn(() => done(new RpcFailure(reason, false, isRequestAtFault)));
      return false;
    };
    if (this.calls.length >= MAX_CALLS_IN_FLIGHT)
      return refuse(`${MAX_CALLS_IN_FLIGHT} calls are waiting already`, false);
    const writer = this.writer.reset();
    try {
      writer.reserve(SIZE_PREFIX_BYTES);
      writeRequestHeader(writer, codec, this.nextCorrelationId, clientId);
      codec.encodeRequest(writer, request);
    } catch (error) {
      if (!(error instanceof UnencodableValueError)) throw error;
      return refuse(`the request can't be encoded: ${error.message}`, true);
    }
    this.nextCorrelationId = (this.nextCorrelationId + 1) % CORRELATION_IDS;
    writer.int32At(0, writer.length - SIZE_PREFIX_BYTES);
    return true;
  }

  private transmit(): void {
    const { writer } = this;
    this.socket.send(writer.buffer, 0, writer.length);
    if (writer.buffer.length > MAX_KEPT_REQUEST_BYTES) writer.reset(this.requestBuffer);
  }

  private endOneWayCalls(failure: RpcFailure | undefined): void {
    if (this.oneWayCalls.length === 0) return;
    for (const { timer, done } of this.oneWayCalls.splice(0)) {
      timer.cancel();
      done(failure);
    }
  }
}
