import type { Api, RequestOf, ResponseInputOf } from '../protocol/schema/api';
import type { RequestContext } from './request-context';

/** What is left out, or is Infinity, has no limit. */
export interface RpcLimits {
  readonly maxRequestBytes: number;
  readonly maxIdleMs: number;
  /** The largest frame from a client that has yet to log in. */
  readonly maxLoginBytes?: number;
  readonly maxLoginMs?: number;
  /** For the requests and replies of all connections together. */
  readonly maxBufferedBytes?: number;
  /** How long a client may leave a request half sent, or a reply unread. */
  readonly maxStallMs?: number;
  /** The inter-broker listener, where clients have another. Its connections come first. */
  readonly peerListenerName?: string | undefined;
  readonly gate?: Gate;
  readonly throttle?: Throttle;
}

/** By the setting, quota or limit of the system that was reached. */
export type RefusalCause =
  'max.connections' | 'max.connections.per.ip' | 'max.connection.creation.rate' | 'connection_creation_rate' | 'ulimit';

export type CloseCause = 'idle' | 'stalled' | 'memory' | 'login-timeout' | 'displaced';

export interface Admission {
  /** Its first request waits this long. */
  readonly delayMs: number;
  /** The broker is full, so a client's connection must make way for this one. */
  readonly displaces: boolean;
  /** Called once, when the connection ends. */
  release(): void;
}

/** Decides which connections come in. */
export interface Gate {
  admit(listenerName: string, clientHost: string): Admission | RefusalCause;
}

export interface Throttled extends RequestContext {
  /** The connection starts no further request for this long. */
  mute(durationMs: number): void;
}

/** Charges one request to its client's quotas. */
export interface Meter {
  /** Sent in place of running the request. */
  readonly answer?: ResponseInputOf<Api> | undefined;
  /** The time for which it held the event loop as it started. */
  worked(durationMs: number): void;
  /** Returns the response to send. Not called for a request that gets none. */
  finish(response: ResponseInputOf<Api>): ResponseInputOf<Api>;
}

export interface Throttle {
  /** It may cut the request down to what the quotas allow. Undefined when none applies. */
  begin(api: Api, request: RequestOf<Api>, requestBytes: number, client: Throttled): Meter | undefined;
}

export interface RpcCounts {
  readonly bufferedBytes: number;
  readonly budgetBytes: number;
  /** Those that aren't read from for lack of memory. */
  readonly waitingConnections: number;
  readonly refusedConnections: Readonly<Record<RefusalCause, number>>;
  readonly closedConnections: Readonly<Record<CloseCause, number>>;
}
