import { randomInt } from 'node:crypto';
import { setTimeout as delay } from 'node:timers/promises';
import { StoreError } from '../../ports/metadata-store';
import type { ServerAddress } from '../../base/zookeeper-address';
import { LONGEST_TIMER_MS } from '../clock';
import { Connection, type Answer, type Request } from './connection';
import type { DialOptions } from './library';

const RETRY_PAUSE_MS = 100;

export interface LinkOptions extends DialOptions {
  readonly connectionTimeoutMs?: number;
}

/** Carries one session from server to server, until it is closed, expires, or finds no server for a session timeout. */
export class SessionLink {
  /** Resolves once the session is over and holds no socket or timer. */
  readonly ended: Promise<void>;
  private readonly ending = new AbortController();
  /** Requests that wait for a connection, in their order. */
  private readonly waiting: (() => void)[] = [];
  private connection: Connection | undefined;
  private isReady = false;

  constructor(
    private readonly servers: readonly ServerAddress[],
    private options: LinkOptions,
    private readonly onConnected: () => void,
  ) {
    this.ended = this.keepConnected();
  }

  get isOpen(): boolean {
    return !this.ending.signal.aborted;
  }

  assertOpen(): void {
    this.ending.signal.throwIfAborted();
  }

  /** Waits for a connection and sends the request once. Undefined when it was sent and no answer came. */
  async askOnce<T>(request: Request<T>): Promise<Answer<T> | undefined> {
    while (true) {
      this.assertOpen();
      if (this.isReady && this.connection?.isOpen === true) return this.connection.ask(request);
      await new Promise<void>((resolve) => this.waiting.push(resolve));
    }
  }

  /** For a request that is harmless to repeat. */
  async askUntilAnswered<T>(request: Request<T>): Promise<Answer<T>> {
    while (true) {
      const answer = await this.askOnce(request);
      if (answer) return answer;
    }
  }

  /** With no server in reach, the ephemeral nodes stay until the session expires there. */
  close(): Promise<void> {
    if (this.isOpen) {
      this.end('The session has ended');
      if (this.isReady) this.connection?.endSession();
      else this.connection?.drop();
    }
    return this.ended;
  }

  private async keepConnected(): Promise<void> {
    const { connectionTimeoutMs = this.options.sessionTimeoutMs } = this.options;
    let lastFailure: string | undefined;
    const giveUpAfter = (limitMs: number): NodeJS.Timeout =>
      setTimeout(
        () => {
          const servers = this.servers.map(({ host, port }) => `${host}:${port}`).join(', ');
          this.end(`No ZooKeeper server answered for ${limitMs} ms. Tried ${servers} (${lastFailure ?? 'silence'}).`);
          this.connection?.drop();
        },
        Math.min(limitMs, LONGEST_TIMER_MS),
      );
    let search = giveUpAfter(connectionTimeoutMs);
    // Round robin, so that a server which has just failed us is tried last.
    for (let turn = randomInt(this.servers.length); this.isOpen; turn++) {
      const server = this.servers[turn % this.servers.length] as ServerAddress;
      const handshakeTimeoutMs = this.options.sessionTimeoutMs / Math.max(3, this.servers.length);
      const connection = (this.connection = new Connection(server, this.options, handshakeTimeoutMs));
      const outcome = await connection.handshake();
      if (outcome === 'ready') {
        clearTimeout(search);
        this.adopt(connection);
      } else {
        connection.drop();
      }
      if (outcome === 'expired') this.end('The ZooKeeper session has expired');
      await connection.closed;
      this.isReady = false;

      lastFailure = connection.failure;
      if (outcome === 'ready') search = giveUpAfter(this.options.sessionTimeoutMs);
      await delay(RETRY_PAUSE_MS, undefined, { signal: this.ending.signal }).catch(() => undefined);
    }
    clearTimeout(search);
  }

  private adopt(connection: Connection): void {
    this.options = { ...this.options, ticket: connection.ticket, sessionTimeoutMs: connection.sessionTimeoutMs };
    this.isReady = true;
    this.wake();
    this.onConnected();
  }

  private end(reason: string): void {
    this.ending.abort(new StoreError('closed', reason));
    this.wake();
  }

  private wake(): void {
    for (const resume of this.waiting.splice(0)) resume();
  }
}
