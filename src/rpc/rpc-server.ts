import { BufferPool } from '../base/buffer-pool';
import type { Host } from '../ports/host';
import type { Socket, SocketEvents } from '../ports/network';
import { ANONYMOUS, withoutLogin } from './authentication';
import { floodProof } from './flood-proof-logger';
import { LongReads } from './long-reads';
import { MemoryBudget } from './memory-budget';
import { Outbox } from './outbox';
import { RequestDecoder } from './request-decoder';
import type { Route } from './route';
import type { Admission, Gate, RefusalCause, RpcCounts, RpcLimits } from './rpc-limits';
import { ServerConnection, type ConnectionParts } from './server-connection';
import { TurnShare } from './turn-share';

export type { RpcLimits };

const MAX_IDLE_POOL_BYTES = 16 * 1024 * 1024;
/** Only a stop waits for this, and polling keeps it off the path of every request. */
const ANSWERED_POLL_MS = 2;

const ignore = (): undefined => undefined;
const REFUSED: SocketEvents = { nextReadTarget: ignore, received: ignore, drained: ignore, closed: ignore };

export type RpcHooks = Partial<Pick<ConnectionParts, 'authenticate' | 'observer'>>;

/** Serves routes on the sockets of any number of listeners. */
export class RpcServer {
  private readonly connections = new Map<ServerConnection, Admission | undefined>();
  private readonly parts: ConnectionParts;
  private readonly gate: Gate | undefined;
  private readonly refusedCounts: Record<RefusalCause, number> = {
    'max.connections': 0,
    'max.connections.per.ip': 0,
    'max.connection.creation.rate': 0,
    connection_creation_rate: 0,
    ulimit: 0,
  };
  private serving = false;

  constructor(
    routes: readonly Route[],
    limits: RpcLimits,
    { clock, logger }: Pick<Host, 'clock' | 'logger'>,
    { authenticate = () => withoutLogin(() => ANONYMOUS), observer }: RpcHooks = {},
  ) {
    this.gate = limits.gate;
    this.parts = {
      maxRequestBytes: limits.maxRequestBytes,
      maxIdleMs: limits.maxIdleMs,
      maxLoginBytes: limits.maxLoginBytes ?? Infinity,
      maxLoginMs: limits.maxLoginMs ?? Infinity,
      peerListenerName: limits.peerListenerName,
      throttle: limits.throttle,
      decoder: new RequestDecoder(routes),
      outbox: new Outbox(),
      pool: new BufferPool(MAX_IDLE_POOL_BYTES),
      budget: new MemoryBudget(limits.maxBufferedBytes ?? Infinity, limits.maxStallMs ?? Infinity, clock),
      longReads: new LongReads(limits.maxBufferedBytes ?? Infinity),
      turns: new TurnShare(clock),
      clock,
      logger: floodProof(logger, clock),
      observer,
      closedCounts: { idle: 0, stalled: 0, memory: 0, 'login-timeout': 0, displaced: 0 },
      authenticate,
      isServing: () => this.serving,
      ended: (connection) => {
        this.connections.get(connection)?.release();
        this.connections.delete(connection);
        this.parts.budget.remove(connection.memory);
      },
    };
  }

  get counts(): RpcCounts {
    const { budget, closedCounts } = this.parts;
    return {
      bufferedBytes: budget.usedBytes,
      budgetBytes: budget.limitBytes,
      waitingConnections: budget.waitingCount,
      refusedConnections: { ...this.refusedCounts },
      closedConnections: { ...closedCounts },
    };
  }

  accept(socket: Socket, listenerName: string): SocketEvents {
    this.parts.turns.accepted();
    const admission = this.gate?.admit(listenerName, socket.remoteHost);
    if (typeof admission === 'string') {
      this.countRefusal(admission);
      const fields = { client: socket.remoteHost, listener: listenerName, limit: admission };
      this.parts.logger.warn('Refused a connection', fields);
      socket.close();
      return REFUSED;
    }
    if (admission?.displaces) this.displaceIdlest();
    const connection = new ServerConnection(socket, listenerName, this.parts);
    this.connections.set(connection, admission);
    if (admission !== undefined && admission.delayMs > 0) connection.mute(admission.delayMs);
    return connection;
  }

  countRefusal(cause: RefusalCause): void {
    this.refusedCounts[cause]++;
  }

  /** Until this call, requests wait. */
  serve(): void {
    this.serving = true;
    for (const connection of this.connections.keys()) connection.resume();
  }

  /** Resolves at a moment when no connection waits for a reply, which `close` brings about too. */
  async whenAnswered(): Promise<void> {
    while (![...this.connections.keys()].every((connection) => connection.isAnswered)) {
      await new Promise<void>((resolve) => this.parts.clock.after(ANSWERED_POLL_MS, resolve));
    }
  }

  close(): void {
    for (const connection of this.connections.keys()) connection.drop();
  }

  private displaceIdlest(): void {
    let idlest: ServerConnection | undefined;
    for (const connection of this.connections.keys()) {
      if (!connection.memory.isPeer && connection.lastActiveMs < (idlest?.lastActiveMs ?? Infinity))
        idlest = connection;
    }
    idlest?.evict('displaced', 'max.connections is reached, and the inter-broker listener needs its place');
  }
}
