import type { Socket } from 'node:net';
import type { Client, Exception } from 'node-zookeeper-client';
import type { ServerAddress } from '../../base/zookeeper-address';
import { dial, transactionOf, type DialOptions, type SessionTicket } from './library';

/** A server's answer: ZooKeeper's name for its error, or the value. */
export type Answer<T> = { readonly error: string } | { readonly error?: undefined; readonly value: T };

export type Request<T> = (client: Client, done: (error: Error | Exception | null, value: T) => void) => void;

/** One socket to one server, and its watchdog. It is never reopened. */
export class Connection {
  /** Resolves once the socket and the timers are gone. */
  readonly closed: Promise<void>;
  /** Why it closed, for messages. */
  failure = 'The server hung up';
  private readonly client: Client;
  private readonly socket: Socket;
  private readonly unanswered = new Set<(answer: undefined) => void>();
  private silence: NodeJS.Timeout;
  private probes: NodeJS.Timeout | undefined;

  constructor(server: ServerAddress, options: DialOptions, handshakeTimeoutMs: number) {
    ({ client: this.client, socket: this.socket } = dial(server, options));
    this.silence = this.dropAfter(handshakeTimeoutMs);
    this.socket.on('error', (error: NodeJS.ErrnoException) => (this.failure = error.code ?? error.message));
    this.closed = new Promise((resolve) => {
      this.socket.on('close', () => {
        clearTimeout(this.silence);
        clearInterval(this.probes);
        for (const settle of this.unanswered) settle(undefined);
        resolve();
      });
    });
  }

  get isOpen(): boolean {
    return !this.socket.destroyed;
  }

  /** As the server granted it, which may not be what we asked for. */
  get sessionTimeoutMs(): number {
    return this.client.getSessionTimeout();
  }

  get ticket(): SessionTicket {
    return { sessionId: this.client.getSessionId(), sessionPassword: this.client.getSessionPassword() };
  }

  /** Call it at once, and send nothing until it says 'ready'. */
  async handshake(): Promise<'ready' | 'expired' | 'lost'> {
    const outcome = await new Promise<'ready' | 'expired' | 'lost'>((resolve) => {
      this.client.once('connected', () => resolve('ready')).once('expired', () => resolve('expired'));
      void this.closed.then(() => resolve('lost'));
    });
    if (outcome !== 'ready') return outcome;
    if (!this.isOpen) return 'lost';
    this.startWatchdog();
    // A write passes through the leader. Once it is answered, in any way, this server has all that the session saw
    // before, and a write that was cut off with the last connection either shows or will never happen.
    const answer = await this.ask((client, done) => {
      transactionOf(client, [{ type: 'check', path: '/', version: -1 }], false).commit(done);
    });
    return answer ? 'ready' : 'lost';
  }

  /** Undefined when the connection is lost first. */
  ask<T>(request: Request<T>): Promise<Answer<T> | undefined> {
    return new Promise((resolve) => {
      if (!this.isOpen) {
        resolve(undefined);
        return;
      }
      this.unanswered.add(resolve);
      request(this.client, (error, value) => {
        if (error && ['CONNECTION_LOSS', 'SESSION_EXPIRED', 'AUTH_FAILED'].includes(error.name)) {
          this.socket.destroy(new Error(error.name));
          return;
        }
        this.unanswered.delete(resolve);
        this.silence.refresh();
        resolve(error ? { error: error.name } : { value });
      });
    });
  }

  /** The server answers what was sent before, ends the session and hangs up. If it doesn't, the watchdog does. */
  endSession(): void {
    clearInterval(this.probes);
    if (this.isOpen) this.client.close();
  }

  drop(): void {
    this.socket.destroy();
  }

  /** The library never gives up on a reply, and pings only while nothing arrives, not even a watch event. */
  private startWatchdog(): void {
    const thirdMs = this.sessionTimeoutMs / 3;
    clearTimeout(this.silence);
    this.silence = this.dropAfter(2 * thirdMs);
    this.probes = setInterval(() => void this.ask((client, done) => client.exists('/', done)), thirdMs);
  }

  private dropAfter(delayMs: number): NodeJS.Timeout {
    return setTimeout(() => this.socket.destroy(new Error(`No answer in ${Math.round(delayMs)} ms`)), delayMs);
  }
}
