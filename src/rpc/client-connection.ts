import type { BufferPool } from '../base/buffer-pool';
import { Queue } from '../base/queue';
import type { Timer } from '../ports/clock';
import type { ClientHost } from '../ports/host';
import type { Address, Socket, SocketBuffers, SocketEvents } from '../ports/network';
import { isTlsRecordStart, type TlsContext } from '../ports/tls';
import { readResponseHeader, writeRequestHeader } from '../protocol/headers';
import type { Api, Codec, RequestInputOf, ResponseOf } from '../protocol/schema/api';
import { Reader } from '../protocol/wire/reader';
import { MalformedMessageError, UnencodableValueError } from '../protocol/wire/wire-errors';
import { Writer } from '../protocol/wire/writer';
import { FrameReader, SIZE_PREFIX_BYTES, type FrameSink } from './frame-reader';
import { LOGIN_VERSION, type LoginFault } from './sasl/client-login';
import type { ClientMechanism } from './sasl/client-mechanism';
import { ClientSession, type GatedRequest } from './sasl/client-session';

const MAX_CALLS_IN_FLIGHT = 1024;
const CORRELATION_IDS = 2 ** 31;
const REQUEST_BUFFER_BYTES = 4096;
/** A buffer that has grown is kept up to this size, so that a producer doesn't grow one for each request. */
const MAX_KEPT_REQUEST_BYTES = 2 * 1024 * 1024 + REQUEST_BUFFER_BYTES;
/** We chose this server, so a large reply gets its whole buffer at once, which spares copying it as it grows. */
const TRUSTED_RESPONSE_BYTES = 16 * 1024 * 1024;
const NO_TIMER: Timer = { cancel: () => undefined };

/** The server was reached, and the two ends didn't accept each other. */
export interface Rejection {
  readonly code: LoginFault['code'] | 'SSL_AUTHENTICATION_FAILED';
  readonly cause?: unknown;
}

/** Why a call got no response. It is a value, and never thrown. */
export class RpcFailure {
  constructor(
    readonly reason: string,
    /** False only when the server can't have seen the request. */
    readonly wasSent: boolean,
    /** Sending it again is no use. */
    readonly isRequestAtFault = false,
    /** Undefined when the network or the server failed. */
    readonly rejection?: Rejection,
  ) {}
}

export type Outcome = ResponseOf<Api> | RpcFailure;

export interface ClientParts extends Pick<ClientHost, 'network' | 'clock'> {
  readonly clientId: string;
  readonly maxResponseBytes: number;
  readonly pool: BufferPool;
  readonly socketBuffers?: SocketBuffers;
  readonly tls?: TlsContext | undefined;
  /** Calls wait while the connection logs in, and that counts towards their timeouts. */
  readonly login?: ClientMechanism | undefined;
  /** Called once, before the calls in flight fail. */
  readonly onFailure?: (reason: string, rejection?: Rejection) => void;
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
  gated?: SessionCall;
}

/** A call on a connection that logs in. One that has to wait has its own copy of its frame. */
interface SessionCall extends GatedRequest {
  readonly call: Call | OneWayCall;
  frame?: Buffer | undefined;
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
  private readonly session: ClientSession<SessionCall> | undefined;
  private nextCorrelationId = 0;

  constructor(
    address: Address,
    private readonly parts: ClientParts,
  ) {
    this.frames = new FrameReader(this, parts.maxResponseBytes, parts.pool, TRUSTED_RESPONSE_BYTES);
    this.socket = parts.network.connect(address, this, parts.socketBuffers, parts.tls);
    this.session = parts.login && this.sessionWith(parts.login, address);
  }

  /** A caller that keeps the time itself gives no timeout, and says in `patienceMs` when it would give up. */
  send(
    codec: Codec,
    request: RequestInputOf<Api>,
    timeoutMs: number,
    ownsBytes: boolean,
    done: Call['done'],
    patienceMs = timeoutMs,
  ): void {
    const correlationId = this.nextCorrelationId;
    if (!this.encode(codec, request, done)) return;
    const timer = this.parts.clock.after(timeoutMs, () => this.timeOut('no reply came', timeoutMs));
    this.submit({ codec, correlationId, ownsBytes, timer, done }, codec, patienceMs);
  }

  /** For a request that gets no reply. It is done once the system has all its bytes. */
  sendOneWay(codec: Codec, request: RequestInputOf<Api>, timeoutMs: number, done: OneWayCall['done']): void {
    if (!this.encode(codec, request, done)) return;
    const timer = this.parts.clock.after(timeoutMs, () => this.timeOut("a request wasn't taken", timeoutMs));
    this.submit({ timer, done }, codec, timeoutMs);
  }

  fail(reason: string, rejection?: Rejection): void {
    if (!this.isOpen) return;
    this.isOpen = false;
    const failure = new RpcFailure(reason, !this.socket.isConnecting, false, rejection);
    const unsent = [...(this.session?.abandon() ?? [])];
    this.socket.close();
    this.parts.onFailure?.(reason, rejection);
    this.endOneWayCalls(failure);
    for (let call = this.calls.shift(); call !== undefined; call = this.calls.shift()) {
      call.timer.cancel();
      call.done(failure);
    }
    for (const { call } of unsent) {
      call.timer.cancel();
      call.done(new RpcFailure(reason, false, false, rejection));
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

  closed(cause?: string, isRefusal?: boolean): void {
    this.frames.stop();
    this.fail(
      cause ?? 'the server closed the connection',
      isRefusal ? { code: 'SSL_AUTHENTICATION_FAILED' } : undefined,
    );
  }

  badFrameSize(claimedBytes: number): void {
    if (isTlsRecordStart(claimedBytes))
      this.fail('the server speaks TLS on this port. Set security.protocol to SSL or SASL_SSL');
    else this.fail(`a reply claims ${claimedBytes} bytes, and the limit is ${this.parts.maxResponseBytes}`);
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
    if (call.gated !== undefined) this.session?.answered(call.gated);
  }

  /** False if it is refused, which `done` then hears. */
  private encode(
    codec: Codec,
    request: RequestInputOf<Api>,
    done: (failure: RpcFailure) => void,
    isLogin = false,
  ): boolean {
    const { clock, clientId } = this.parts;
    const refuse = (reason: string, isRequestAtFault: boolean): false => {
      clock.nextTurn(() => done(new RpcFailure(reason, false, isRequestAtFault)));
      return false;
    };
    if (!isLogin && this.calls.length + (this.session?.heldCount ?? 0) >= MAX_CALLS_IN_FLIGHT)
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

  /** For the request that was just encoded. */
  private submit(call: Call | OneWayCall, { apiKey }: Codec, timeoutMs: number): void {
    const { session, writer } = this;
    if (session === undefined) {
      this.transmit(call, writer.buffer, writer.length);
    } else {
      const gated: SessionCall = { call, apiKey, deadlineMs: this.parts.clock.monotonicMs() + timeoutMs };
      if (session.isClear) {
        this.transmitGated(gated);
      } else {
        gated.frame = Buffer.from(writer.buffer.subarray(0, writer.length));
        session.hold(gated);
      }
    }
    if (writer.buffer.length > MAX_KEPT_REQUEST_BYTES) writer.reset(this.requestBuffer);
  }

  private transmitGated(gated: SessionCall): void {
    const { call, frame } = gated;
    gated.frame = undefined;
    if ('codec' in call) {
      call.gated = gated;
      this.session?.sent(gated);
    }
    this.transmit(call, frame ?? this.writer.buffer, frame?.length ?? this.writer.length);
  }

  private transmit(call: Call | OneWayCall, buffer: Buffer, length: number): void {
    const isOneWay = !('codec' in call);
    if (isOneWay) this.oneWayCalls.push(call);
    else this.calls.push(call);
    this.socket.send(buffer, 0, length);
    if (isOneWay && this.socket.backlogBytes === 0) {
      this.parts.clock.nextTurn(() => this.socket.backlogBytes === 0 && this.drained());
    }
  }

  private sessionWith(mechanism: ClientMechanism, server: Address): ClientSession<SessionCall> {
    return new ClientSession(
      mechanism,
      {
        server,
        clock: this.parts.clock,
        ask: (api, request) => this.askForLogin(api, request),
        hasCallsInFlight: () => this.calls.length > 0,
        fail: (reason, fault) => this.fail(reason, fault),
      },
      (gated) => this.transmitGated(gated),
    );
  }

  /** It needs no timeout: a login only runs while a call waits, and that has one. */
  private askForLogin<A extends Api>(api: A, request: RequestInputOf<A>): Promise<ResponseOf<A> | undefined> {
    return new Promise((resolve) => {
      const done = (outcome: Outcome): void => {
        if (outcome instanceof RpcFailure) this.fail(outcome.reason);
        resolve(outcome instanceof RpcFailure ? undefined : outcome);
      };
      const [codec, correlationId] = [api.codec(LOGIN_VERSION), this.nextCorrelationId];
      if (!this.isOpen) resolve(undefined);
      else if (this.encode(codec, request, done, true)) {
        const call = { codec, correlationId, ownsBytes: false, timer: NO_TIMER, done };
        this.transmit(call, this.writer.buffer, this.writer.length);
      }
    });
  }

  private timeOut(what: string, timeoutMs: number): void {
    const isLoggingIn = this.session?.isLoggingIn === true && !this.socket.isConnecting;
    this.fail(`${isLoggingIn ? "the login didn't finish" : what} within ${timeoutMs} ms`);
  }

  private endOneWayCalls(failure: RpcFailure | undefined): void {
    if (this.oneWayCalls.length === 0) return;
    for (const { timer, done } of this.oneWayCalls.splice(0)) {
      timer.cancel();
      done(failure);
    }
  }
}
