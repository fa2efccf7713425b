import type { Timer } from '../../../src/ports/clock';
import {
  StoreError,
  type MetadataSession,
  type MetadataStore,
  type StoreOperation,
} from '../../../src/ports/metadata-store';
import type { Links, Pipe } from './links';
import type { Process } from './process';
import { STORE_HOST, type ServerSession, type StoreServer } from './store-server';

interface StoreWiring {
  readonly process: Process;
  readonly server: StoreServer;
  readonly links: Links;
  readonly sessionTimeoutMs: number;
  /** Called when a write has been sent and hasn't arrived. */
  onWriteSent(): void;
}

interface Call {
  /** A write is sent once. Anything else is sent again on the next connection. */
  readonly isWrite: boolean;
  serve(session: ServerSession): unknown;
  resolve(value: unknown): void;
  reject(error: StoreError): void;
}

interface Connection {
  readonly there: Pipe;
  readonly back: Pipe;
  readonly sent: Set<Call>;
  isReady: boolean;
}

const sessionEnded = () => new StoreError('closed', 'The session has ended');

/** Behaves as the ZooKeeper adapter does: it pings, reconnects, and gives up when it finds no server for a timeout. */
class Session implements MetadataSession {
  readonly ended: Promise<void>;
  private markEnded!: () => void;
  private isOpen = true;
  private onServer: ServerSession | undefined;
  private connection!: Connection;
  private unsent: Call[] = [];
  private readonly watches: { path: string; onChange: () => void }[] = [];
  private writeCount = 0;
  private lastHeardMs = 0;
  private deafUntilMs = 0;
  private pingTimer: Timer | undefined;

  constructor(private readonly wiring: StoreWiring) {
    this.ended = new Promise((resolve) => (this.markEnded = resolve));
    this.connect();
    this.watchConnection();
  }

  read(path: string) {
    return this.call(false, () => this.wiring.server.read(path));
  }

  children(path: string) {
    // Backwards, since no order is promised.
    return this.call(false, () => this.wiring.server.children(path).reverse());
  }

  write(operations: readonly StoreOperation[]) {
    const writeNumber = ++this.writeCount;
    return this.call(true, (session) => this.wiring.server.write(session, writeNumber, operations));
  }

  async watch(path: string, onChange: () => void) {
    this.watches.push({ path, onChange });
    const { process } = this.wiring;
    const notify = () => {
      const delayMs = this.deafUntilMs - process.monotonicMs();
      if (delayMs > 0) process.after(delayMs, notify);
      else for (const watch of this.watches) if (watch.path === path) watch.onChange();
    };
    await this.call(false, (session) => session.watches.set(path, () => this.answer(this.connection, notify)));
  }

  /** With no server in reach, the ephemeral nodes stay until the session expires there. */
  close() {
    if (this.isOpen && this.connection.isReady) {
      const end = () => this.end();
      this.call(true, (session) => this.wiring.server.endSession(session)).then(end, end);
      this.isOpen = false;
    } else if (this.isOpen) {
      this.end();
    }
    return this.ended;
  }

  /** The writes in flight get an unknown outcome. Those that haven't arrived yet still will, after the delay. */
  dropConnection(delayMs = 0) {
    this.connection.there.stall(delayMs);
    this.wiring.process.nextTurn(() => {
      if (!this.isOpen) return this.end();
      this.abandonSent();
      this.connect();
    });
  }

  /** The port promises no order between a watch's call and other answers: the adapter sets a watch again first. */
  delayWatches(durationMs: number) {
    this.deafUntilMs = this.wiring.process.monotonicMs() + durationMs;
  }

  private call<T>(isWrite: boolean, serve: (session: ServerSession) => T) {
    return new Promise<T>((resolve, reject) => {
      const call = { isWrite, serve, resolve, reject } as Call;
      if (!this.isOpen) reject(sessionEnded());
      else if (this.connection.isReady) this.send(call);
      else this.unsent.push(call);
    });
  }

  private send(call: Call) {
    const { connection } = this;
    connection.sent.add(call);
    this.ask(connection, (session) => {
      let settle: () => void;
      try {
        const value = call.serve(session);
        settle = () => call.resolve(value);
      } catch (error) {
        if (!(error instanceof StoreError)) throw error;
        settle = () => call.reject(error);
      }
      return () => connection.sent.delete(call) && settle();
    });
    if (call.isWrite) this.wiring.onWriteSent();
  }

  /** `serve` runs on the server, and what it returns runs here. */
  private ask(connection: Connection, serve: (session: ServerSession) => () => void) {
    const { process, server, sessionTimeoutMs } = this.wiring;
    if (!process.isAlive) return;
    connection.there.send(() => {
      this.onServer ??= server.openSession(process.hostName, sessionTimeoutMs);
      this.answer(connection, server.hearFrom(this.onServer) ? serve(this.onServer) : () => this.end());
    });
  }

  private answer(connection: Connection, onAnswer: () => void) {
    const { process } = this.wiring;
    connection.back.send(() =>
      process.deliver(() => {
        if (connection !== this.connection) return;
        this.lastHeardMs = process.monotonicMs();
        onAnswer();
      }),
    );
  }

  private connect() {
    const { links, process } = this.wiring;
    const [there, back] = [links.pipe(process.hostName, STORE_HOST), links.pipe(STORE_HOST, process.hostName)];
    const connection = (this.connection = { there, back, sent: new Set(), isReady: false as boolean });
    this.lastHeardMs = process.monotonicMs();
    this.ask(connection, () => () => {
      if (!this.isOpen) return;
      connection.isReady = true;
      for (const call of this.unsent.splice(0)) this.send(call);
      // Anything may have changed while there was no connection.
      for (const { onChange } of this.watches) onChange();
    });
  }

  private readonly watchConnection = () => {
    const { process, sessionTimeoutMs } = this.wiring;
    this.pingTimer = process.after(sessionTimeoutMs / 3, this.watchConnection);
    const silentMs = process.monotonicMs() - this.lastHeardMs;
    if (!this.connection.isReady) {
      if (silentMs >= sessionTimeoutMs) this.end();
    } else if (silentMs >= (2 * sessionTimeoutMs) / 3) {
      this.dropConnection();
    } else {
      this.ask(this.connection, () => () => undefined);
    }
  };

  private abandonSent() {
    const sent = [...this.connection.sent];
    this.connection.sent.clear();
    this.unsent.unshift(...sent.filter(({ isWrite }) => !isWrite));
    for (const call of sent) {
      if (call.isWrite) call.reject(new StoreError('failed', 'The connection was lost during a write'));
    }
  }

  private end() {
    this.isOpen = false;
    this.watches.length = 0;
    this.pingTimer?.cancel();
    this.abandonSent();
    for (const call of this.unsent.splice(0)) call.reject(sessionEnded());
    this.markEnded();
  }
}

/** One process's way to the simulated store. */
export class StoreClient implements MetadataStore {
  private readonly sessions = new Set<Session>();
  private isClosed = false;

  constructor(private readonly wiring: StoreWiring) {}

  async openSession() {
    if (this.isClosed) throw new StoreError('closed', 'The store is closed');
    const session = new Session(this.wiring);
    this.sessions.add(session);
    void session.ended.then(() => this.sessions.delete(session));
    await session.read('/');
    return session;
  }

  async close() {
    this.isClosed = true;
    await Promise.all([...this.sessions].map((session) => session.close()));
  }

  dropConnections(delayMs: number) {
    for (const session of this.sessions) session.dropConnection(delayMs);
  }

  delayWatches(durationMs: number) {
    for (const session of this.sessions) session.delayWatches(durationMs);
  }
}
