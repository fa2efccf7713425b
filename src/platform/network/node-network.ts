import { once } from 'node:events';
import { createServer, type AddressInfo, type Socket as Stream } from 'node:net';
import { BufferPool } from '../../base/buffer-pool';
import { messageOf, MillraceError } from '../../base/millrace-error';
import type { Logger } from '../../ports/logger';
import type {
  Address,
  Listener,
  ListenOptions,
  Network,
  Socket,
  SocketBuffers,
  SocketEvents,
} from '../../ports/network';
import type { TlsContext } from '../../ports/tls';
import type { SystemCalls } from '../system-calls';
import { KEEP_ALIVE_DELAY_MS, NodeSocket, type SocketParts } from './node-socket';
import { descriptorOf, supportsDirectAccess } from './socket-handle';

/** Holds many small requests, yet little of a large one, whose start must be copied out of it. */
const SHARED_READ_BYTES = 128 * 1024;
const MAX_IDLE_POOL_BYTES = 8 * 1024 * 1024;
const RESERVED_SHARE = 1 / 16;

interface NodeNetworkOptions {
  /** Read into reused buffers and write to the descriptor, where this Node allows it. */
  readonly tuned: boolean;
  readonly systemCalls: SystemCalls | undefined;
  readonly logger: Logger;
  /** On all listeners together. */
  readonly maxConnections: number;
}

export class NodeNetwork implements Network {
  private readonly pool = new BufferPool(MAX_IDLE_POOL_BYTES);
  private readonly unsent = { bytes: 0 };
  private sharedReadBuffer: Buffer | undefined;
  private connectionCount = 0;
  private warnedOfConnections = false;
  private warnedOfBufferSizes = false;

  constructor(private readonly options: NodeNetworkOptions) {}

  connect(address: Address, events: SocketEvents, _buffers?: SocketBuffers, tls?: TlsContext): Socket {
    const socket = NodeSocket.connect(address, this.socketParts(this.options.tuned), tls);
    socket.start(events);
    return socket;
  }

  async listen(options: ListenOptions, accept: (socket: Socket) => SocketEvents): Promise<Listener> {
    const { tuned, systemCalls, logger } = this.options;
    const server = createServer({
      pauseOnConnect: true,
      noDelay: true,
      keepAlive: true,
      keepAliveInitialDelay: KEEP_ALIVE_DELAY_MS,
    });
    const { host, port, maxWaitingConnections: backlog } = options;
    try {
      await once(server.listen({ host: host || undefined, port, backlog, exclusive: true }), 'listening');
    } catch (error) {
      throw listenFailure(error, options);
    }
    server.on('error', (error) => logger.warn('Could not accept a connection', { cause: error.message }));

    const direct = tuned && supportsDirectAccess(server);
    const zeroCopy = direct && systemCalls !== undefined;
    if (!zeroCopy) this.warnOfBufferSizes(options);
    const parts = this.socketParts(direct);
    const sockets = new Set<NodeSocket>();
    const early = new Set<Stream>();
    const open = (accepted: Stream): void => {
      const socket = NodeSocket.accept(accepted, parts, options.tls);
      sockets.add(socket);
      void socket.closed.then(() => {
        sockets.delete(socket);
        this.connectionCount--;
      });
      this.setBufferSizes(socket.descriptor ?? (direct ? descriptorOf(accepted) : undefined), options);
      socket.start(accept(socket));
    };
    server.on('connection', (accepted) => {
      const settling = options.tls?.settling;
      if (!this.admits(options)) {
        options.onRefused?.();
        accepted.destroy();
      } else if (settling === undefined) {
        open(accepted);
      } else {
        early.add(accepted);
        void settling.then(() => early.delete(accepted) && open(accepted));
      }
    });
    return {
      port: (server.address() as AddressInfo).port,
      dataPath: options.tls ? 'TLS' : zeroCopy ? 'tuned' : direct ? 'tuned, without sendfile' : 'portable',
      close: async () => {
        const stopped = new Promise((resolve) => server.close(resolve));
        for (const accepted of early) accepted.destroy();
        this.connectionCount -= early.size;
        early.clear();
        for (const socket of sockets) socket.abort();
        await Promise.all([stopped, ...[...sockets].map((socket) => socket.closed)]);
      },
    };
  }

  private socketParts(readsDirectly: boolean): SocketParts {
    const sharedReadBuffer = readsDirectly
      ? (this.sharedReadBuffer ??= Buffer.allocUnsafeSlow(SHARED_READ_BYTES))
      : undefined;
    return { sharedReadBuffer, systemCalls: this.options.systemCalls, pool: this.pool, unsent: this.unsent };
  }

  /** Counts the connection, if there is room for it. A flood gets one warning. */
  private admits({ leavesRoom = false }: ListenOptions): boolean {
    const { maxConnections, logger } = this.options;
    if (this.connectionCount < maxConnections * (leavesRoom ? 1 - RESERVED_SHARE : 1)) {
      if (++this.connectionCount <= maxConnections / 2) this.warnedOfConnections = false;
      return true;
    }
    if (!this.warnedOfConnections) {
      logger.warn('Refusing new connections. Raise the limit on open files (ulimit -n)', { maxConnections });
    }
    this.warnedOfConnections = true;
    return false;
  }

  private setBufferSizes(descriptor: number | undefined, { sendBufferBytes, receiveBufferBytes }: ListenOptions): void {
    const { systemCalls } = this.options;
    if (descriptor === undefined || systemCalls === undefined) return;
    if (sendBufferBytes !== -1) systemCalls.setSocketBuffer(descriptor, 'send', sendBufferBytes);
    if (receiveBufferBytes !== -1) systemCalls.setSocketBuffer(descriptor, 'receive', receiveBufferBytes);
  }

  private warnOfBufferSizes({ sendBufferBytes, receiveBufferBytes }: ListenOptions): void {
    if (this.warnedOfBufferSizes || (sendBufferBytes === -1 && receiveBufferBytes === -1)) return;
    this.warnedOfBufferSizes = true;
    this.options.logger.warn(
      'socket.send.buffer.bytes and socket.receive.buffer.bytes need the tuned data path; the system chooses the sizes',
    );
  }
}

const LISTEN_ADVICE: Readonly<Record<string, string>> = {
  EADDRINUSE: 'the port is in use. Stop the program that has it, or choose another port in "listeners".',
  EACCES: 'this user may not use that port. Choose one above 1023 in "listeners".',
  EADDRNOTAVAIL: 'this machine has no such address. Put one of its own in "listeners".',
  ENOTFOUND: 'that host name is unknown. Check "listeners".',
};

function listenFailure(cause: unknown, { host, port }: ListenOptions): MillraceError {
  const advice = LISTEN_ADVICE[(cause as NodeJS.ErrnoException).code ?? ''] ?? messageOf(cause);
  const address = `${host.includes(':') ? `[${host}]` : host}:${port}`;
  return new MillraceError('LISTEN_FAILED', `Can't listen on ${address}: ${advice}`, { cause });
}
