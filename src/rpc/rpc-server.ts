import { BufferPool } from '../base/buffer-pool';
import type { Host } from '../ports/host';
import type { Socket, SocketEvents } from '../ports/network';
import { MAX_REQUEST_ELEMENTS, MAX_REQUEST_LONG_STRINGS } from '../protocol/wire/limits';
import { Reader } from '../protocol/wire/reader';
import { ANONYMOUS, withoutLogin } from './authentication';
import { Outbox } from './outbox';
import type { Route } from './route';
import { ServerConnection, type ConnectionParts } from './server-connection';

const MAX_IDLE_POOL_BYTES = 32 * 1024 * 1024;
/** Only a stop waits for this, and polling keeps it off the path of every request. */
const ANSWERED_POLL_MS = 2;

export interface RpcLimits {
  readonly maxRequestBytes: number;
  /** Infinity for none. */
  readonly maxIdleMs: number;
}

export type RpcHooks = Partial<Pick<ConnectionParts, 'authenticate' | 'observer'>>;

/** Serves routes on the sockets of any number of listeners. */
export class RpcServer {
  private readonly connections = new Set<ServerConnection>();
  private readonly parts: ConnectionParts;
  private serving = false;

  constructor(
    routes: readonly Route[],
    limits: RpcLimits,
    { clock, logger }: Pick<Host, 'clock' | 'logger'>,
    { authenticate = () => withoutLogin(() => ANONYMOUS), observer }: RpcHooks = {},
  ) {
    const routesByKey: Route[] = [];
    for (const route of routes) routesByKey[route.api.key] = route;
    this.parts = {
      ...limits,
      routesByKey,
      reader: new Reader(MAX_REQUEST_ELEMENTS, MAX_REQUEST_LONG_STRINGS),
      outbox: new Outbox(),
      pool: new BufferPool(MAX_IDLE_POOL_BYTES),
      clock,
      logger,
      observer,
      authenticate,
      isServing: () => this.serving,
      ended: (connection) => this.connections.delete(connection),
    };
  }

  accept(socket: Socket, listenerName: string): SocketEvents {
    const connection = new ServerConnection(socket, listenerName, this.parts);
    this.connections.add(connection);
    return connection;
  }

  /** Until this call, requests wait. */
  serve(): void {
    this.serving = true;
    for (const connection of this.connections) connection.resume();
  }

  /** Resolves at a moment when no connection waits for a reply, which `close` brings about too. */
  async whenAnswered(): Promise<void> {
    while (![...this.connections].every((connection) => connection.isAnswered)) {
      await new Promise<void>((resolve) => this.parts.clock.after(ANSWERED_POLL_MS, resolve));
    }
  }

  close(): void {
    for (const connection of this.connections) connection.drop();
  }
}
