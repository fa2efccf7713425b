import { Queue } from '../../base/queue';
import { produceApi } from '../../protocol/apis/produce';
import { logIn, type LoginFault, type LoginLine } from './client-login';
import type { ClientMechanism } from './client-mechanism';

/** The share of a session's lifetime after which the next request renews it. */
const RENEW_AFTER = 0.8;

interface SessionLine extends LoginLine {
  hasCallsInFlight(): boolean;
  /** Without a fault, a new connection may well succeed. */
  fail(reason: string, fault?: LoginFault): void;
}

export interface GatedRequest {
  readonly apiKey: number;
  /** On the monotonic clock. By then it is answered or the connection has failed, unless a quota holds it up. */
  readonly deadlineMs: number;
}

/**
 * Holds a connection's requests while it logs in, at first and again before each session expires. A server closes the
 * connection when a request *starts* in an expired session, and takes a new login at any time. So an idle connection
 * needs no timer, but no request may queue behind a long poll that could outlast the session.
 */
export class ClientSession<Request extends GatedRequest> {
  isLoggingIn = false;
  private readonly held = new Queue<Request>();
  private renewAtMs = -Infinity;
  private hasLoggedIn = false;
  /** The last request in flight that the server may park. */
  private parked: Request | undefined;

  constructor(
    private readonly mechanism: ClientMechanism,
    private readonly line: SessionLine,
    private readonly transmit: (request: Request) => void,
  ) {}

  get heldCount(): number {
    return this.held.length;
  }

  /** Otherwise the next request must be held. */
  get isClear(): boolean {
    return this.held.length === 0 && this.isSafe();
  }

  hold(request: Request): void {
    this.held.push(request);
    this.advance();
  }

  /** For a request that will be answered. */
  sent(request: Request): void {
    // Produce requests are meant to queue behind each other, and none waits by choice.
    if (request.apiKey !== produceApi.key) this.parked = request;
  }

  answered(request: Request): void {
    if (this.parked === request) this.parked = undefined;
    this.advance();
  }

  /** Hands over what was never sent. */
  *abandon(): Iterable<Request> {
    for (let request = this.held.shift(); request !== undefined; request = this.held.shift()) yield request;
  }

  private isSafe(): boolean {
    if (this.renewAtMs === Infinity) return true;
    const startsByMs = Math.max(this.parked?.deadlineMs ?? -Infinity, this.line.clock.monotonicMs());
    return !this.isLoggingIn && startsByMs < this.renewAtMs;
  }

  private advance(): void {
    while (this.held.length > 0 && this.isSafe()) this.releaseFirst();
    if (this.held.length > 0 && !this.isLoggingIn && !this.line.hasCallsInFlight()) void this.renew();
  }

  private releaseFirst(): void {
    const request = this.held.shift();
    if (request !== undefined) this.transmit(request);
  }

  private async renew(): Promise<void> {
    this.isLoggingIn = true;
    const outcome = await logIn(this.mechanism, this.line);
    if (outcome === undefined) return;
    if ('code' in outcome) {
      // Kafka refuses a second renewal within a second.
      const isTooSoon = this.hasLoggedIn && outcome.code === 'ILLEGAL_SASL_STATE';
      if (isTooSoon) this.line.fail("the server wouldn't renew the session");
      else this.line.fail(outcome.reason, outcome);
      return;
    }
    this.isLoggingIn = false;
    this.hasLoggedIn = true;
    this.renewAtMs = outcome.startMs + outcome.lifetimeMs * RENEW_AFTER;
    // However short the session is, each login gets a request through.
    this.releaseFirst();
    this.advance();
  }
}
