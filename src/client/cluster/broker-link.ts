import type { Backoff } from '../../base/backoff';
import type { BufferPool } from '../../base/buffer-pool';
import type { Timer } from '../../ports/clock';
import type { ClientHost } from '../../ports/host';
import { hostAndPort, type Address } from '../../ports/network';
import type { Api, RequestInputOf, ResponseOf } from '../../protocol/schema/api';
import { ClientConnection, RpcFailure, type Outcome } from '../../rpc/client-connection';
import { eventChannel, type Events } from '../channels';
import type { ClientError } from '../client-error';
import type { ConnectionSettings } from '../settings/connection-settings';
import { BrokerVersions, negotiateVersions } from './broker-versions';
import { errorOfFailure, unreachableError } from './connection-errors';
import { Throttle } from './throttle';
import { backoffOf, type Waits } from './waits';

const MAX_RESPONSE_BYTES = 2 ** 30;
/** A reply this late suggests a broker that has frozen or been cut off, which closes no connection. */
export const SILENCE_MS = 2000;

export interface LinkParts {
  readonly host: ClientHost;
  readonly settings: ConnectionSettings;
  readonly waits: Waits;
  readonly pool: BufferPool;
  /** Called every `SILENCE_MS` while a reply is overdue. */
  readonly onSilence: () => void;
}

export interface RequestOptions<A extends Api> {
  /** The newest version that the caller can speak. */
  readonly newest?: number;
  /** How long the request asks the broker to wait, which is added to its timeout. */
  readonly waitMs?: number;
  /** In the place of `request.timeout.ms`. */
  readonly timeoutMs?: number;
  /** Runs as the reply arrives. Its `records` aren't copied then, and are overwritten once this returns. */
  readonly keep?: (response: ResponseOf<A>) => void;
}

/** A function gets the version that was agreed. */
export type RequestSource<A extends Api> = RequestInputOf<A> | ((version: number) => RequestInputOf<A>);

/** One connection to one address, made on demand and again after a failure. A broker answers it in order. */
export class BrokerLink {
  readonly name: string;
  /** As of the last connection. */
  versions = new BrokerVersions();
  readonly throttle: Throttle;
  private connection: ClientConnection | undefined;
  private isNegotiated = false;
  private hasBeenServed = false;
  private isClosed = false;
  private opening: Promise<void> | undefined;
  private readonly backoff: Backoff;
  private reconnectAtMs = 0;
  private pendingCount = 0;
  private lastUsedMs = 0;
  private idleTimer: Timer | undefined;
  private readonly connections: Events<'millrace:connection'>;
  private readonly requests: Events<'millrace:request'>;

  constructor(
    readonly address: Address,
    private readonly parts: LinkParts,
  ) {
    this.name = hostAndPort(address.host, address.port);
    this.throttle = new Throttle(this.name, parts.host.clock);
    this.backoff = backoffOf(parts.settings.reconnectBackoffMs, parts.settings.reconnectBackoffMaxMs);
    this.connections = eventChannel(parts.host.diagnostics, 'millrace:connection');
    this.requests = eventChannel(parts.host.diagnostics, 'millrace:request');
  }

  /** Then a request is written before the call returns, unless the broker throttles us. */
  get isReady(): boolean {
    return this.isNegotiated;
  }

  /** One try, which waits out a throttle. Rejects with a retriable error if the broker can't be reached. */
  open(): Promise<void> {
    if (this.isNegotiated) return this.throttle.ending ?? Promise.resolve();
    return (this.opening ??= this.connect().finally(() => (this.opening = undefined)));
  }

  /** One try. A failed connection is a retriable NETWORK_EXCEPTION. Error codes in the reply are the caller's to read. */
  async request<A extends Api>(
    api: A,
    source: RequestSource<A>,
    options: RequestOptions<A> = {},
  ): Promise<ResponseOf<A>> {
    if (!this.isNegotiated || this.throttle.ending !== undefined) await this.open();
    const { clock } = this.parts.host;
    const version = this.versions.choose(api, options.newest, this.name);
    const request = typeof source === 'function' ? source(version) : source;
    const startMs = clock.monotonicMs();
    const { timeoutMs = this.parts.settings.requestTimeoutMs, waitMs = 0, keep } = options;
    const patienceMs = Math.ceil(timeoutMs + waitMs);
    const response = await this.use<ResponseOf<A>>(waitMs, patienceMs, (connection, done) => {
      const take = (outcome: Outcome): void => {
        if (!(outcome instanceof RpcFailure)) keep?.(outcome);
        done(outcome);
      };
      connection.send(api.codec(version), request, Infinity, keep === undefined, take, patienceMs);
    });
    const { throttleTimeMs = 0 } = response as { throttleTimeMs?: number };
    if (throttleTimeMs > 0 && this.isNegotiated) this.throttle.impose(throttleTimeMs);
    if (this.requests.hasSubscribers) {
      const { clientId } = this.parts.settings;
      this.requests.publish({
        clientId,
        address: this.name,
        api: api.name,
        version,
        durationMs: this.lastUsedMs - startMs,
        throttleTimeMs,
      });
    }
    return response;
  }

  /** For a request that gets no reply, on a link that is ready. Resolves once the system has its bytes. */
  async tell<A extends Api>(api: A, request: RequestInputOf<A>, newest: number): Promise<void> {
    const codec = api.codec(this.versions.choose(api, newest, this.name));
    await this.use<undefined>(0, Infinity, (connection, done) => {
      connection.sendOneWay(codec, request, this.parts.settings.requestTimeoutMs, done);
    });
  }

  /** Fails the requests in flight. The next one connects again. */
  drop(reason: string): void {
    this.connection?.fail(reason);
  }

  close(): void {
    this.isClosed = true;
    this.drop('the client closed it');
  }

  /** The time for which the broker throttles us doesn't count, since it reads nothing meanwhile. */
  private use<Result>(
    dueInMs: number,
    timeoutMs: number,
    send: (connection: ClientConnection, done: (outcome: Result | RpcFailure) => void) => void,
  ): Promise<Result> {
    return new Promise((resolve, reject) => {
      const { connection, throttle } = this;
      if (connection === undefined) throw this.unreachable('the connection was lost');
      const { clock } = this.parts.host;
      const startMs = clock.monotonicMs() - throttle.totalMs;
      const watch = (): void => {
        const waitedMs = clock.monotonicMs() - throttle.totalMs - startMs;
        if (waitedMs >= timeoutMs) {
          connection.fail(`no reply came within ${timeoutMs} ms`);
          return;
        }
        timer = clock.after(Math.min(SILENCE_MS, timeoutMs - waitedMs), watch);
        if (waitedMs > dueInMs) this.parts.onSilence();
      };
      send(connection, (outcome) => {
        timer.cancel();
        this.pendingCount--;
        this.lastUsedMs = clock.monotonicMs();
        if (outcome instanceof RpcFailure) {
          const lacksLogin = !this.hasBeenServed && this.parts.settings.security.login === undefined;
          reject(errorOfFailure(this.name, outcome, lacksLogin ? 'SASL' : undefined));
        } else {
          this.hasBeenServed = true;
          resolve(outcome);
        }
      });
      let timer = clock.after(Math.min(dueInMs + SILENCE_MS, timeoutMs), watch);
      this.pendingCount++;
    });
  }

  private async connect(): Promise<void> {
    const { host, settings, waits, pool } = this.parts;
    const pauseMs = this.reconnectAtMs - host.clock.monotonicMs();
    if (pauseMs > 0) await waits.sleep(pauseMs);
    if (this.isClosed) throw this.unreachable('the client closed it');
    const connection = new ClientConnection(this.address, {
      network: host.network,
      clock: host.clock,
      clientId: settings.clientId,
      maxResponseBytes: MAX_RESPONSE_BYTES,
      pool,
      socketBuffers: settings,
      ...settings.security,
      onFailure: (reason) => this.lost(reason),
    });
    this.connection = connection;
    const versions = await negotiateVersions(connection, settings.socketConnectionSetupTimeoutMs);
    if (versions instanceof RpcFailure) {
      connection.fail(versions.reason);
      const lacksTls = !this.hasBeenServed && settings.security.tls === undefined;
      throw errorOfFailure(this.name, versions, lacksTls ? 'TLS' : undefined);
    }
    if (!connection.isOpen) throw this.unreachable('the connection was lost');
    this.versions = versions;
    this.isNegotiated = true;
    this.backoff.reset();
    this.lastUsedMs = host.clock.monotonicMs();
    this.closeWhenIdle();
    this.connections.publish({ clientId: settings.clientId, address: this.name, state: 'open' });
  }

  private lost(reason: string): void {
    const { host, settings } = this.parts;
    this.connection = undefined;
    this.isNegotiated = false;
    this.idleTimer?.cancel();
    this.throttle.lift();
    this.reconnectAtMs = host.clock.monotonicMs() + this.backoff.nextMs();
    host.logger.debug('A connection ended', { clientId: settings.clientId, address: this.name, reason });
    this.connections.publish({ clientId: settings.clientId, address: this.name, state: 'closed', reason });
  }

  private closeWhenIdle(): void {
    const { clock } = this.parts.host;
    const idleMs = this.pendingCount > 0 ? 0 : clock.monotonicMs() - this.lastUsedMs;
    const leftMs = this.parts.settings.connectionsMaxIdleMs - idleMs;
    if (leftMs > 0) {
      this.idleTimer = clock.after(leftMs, () => this.closeWhenIdle());
    } else {
      this.drop('it was idle');
      this.reconnectAtMs = 0;
    }
  }

  private unreachable(reason: string): ClientError {
    return unreachableError(this.name, reason);
  }
}
