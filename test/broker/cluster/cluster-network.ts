import type { Address, Network, Socket, SocketEvents } from '../../../src/ports/network';

type Accept = (socket: Socket) => SocketEvents;

/** One end of a connection in memory. */
class MemorySocket implements Socket {
  readonly remotePort = 1;
  readonly backlogBytes = 0;
  isConnecting = false;
  peer: MemorySocket | undefined;
  events: SocketEvents | undefined;
  isClosed = false;

  constructor(
    readonly localHost: string,
    readonly remoteHost: string,
    private readonly network: MemoryNetwork,
    readonly connectionNumber: number,
  ) {}

  send(buffer: Buffer, start: number, end: number) {
    if (this.isClosed) return;
    const bytes = Buffer.from(buffer.subarray(start, end));
    this.network.carry(this, bytes.length, () => {
      if (this.peer?.isClosed === false) this.peer.events!.received(bytes, bytes.length);
    });
  }

  sendRegion() {
    throw new Error('No files travel here');
  }

  pauseReading() {}
  resumeReading() {}

  close() {
    if (this.isClosed) return;
    this.isClosed = true;
    queueMicrotask(() => this.events!.closed());
    this.network.carry(this, 0, () => this.peer?.close());
  }
}

/** Hosts by name, each with one listener. What a muted host sends is held until it is unmuted. */
export class MemoryNetwork {
  /** By sender. */
  readonly sentBytes = new Map<string, number>();
  private readonly listeners = new Map<string, Accept>();
  private readonly held = new Map<string, { deliveries: (() => void)[]; upToConnection: number }>();
  private connectionCount = 0;

  listen(host: string, accept: Accept): () => void {
    this.listeners.set(host, accept);
    return () => this.listeners.get(host) === accept && this.listeners.delete(host);
  }

  mute(from: string, to: string, { sparingNewConnections = false } = {}) {
    this.held.set(`${from}>${to}`, {
      deliveries: [],
      upToConnection: sparingNewConnections ? this.connectionCount : Infinity,
    });
  }

  unmute(from: string, to: string) {
    const deliveries = this.held.get(`${from}>${to}`)?.deliveries ?? [];
    this.held.delete(`${from}>${to}`);
    for (const deliver of deliveries) queueMicrotask(deliver);
  }

  carry({ localHost: from, remoteHost: to, connectionNumber }: MemorySocket, byteCount: number, deliver: () => void) {
    this.sentBytes.set(from, (this.sentBytes.get(from) ?? 0) + byteCount);
    const held = this.held.get(`${from}>${to}`);
    if (held && connectionNumber <= held.upToConnection) held.deliveries.push(deliver);
    else queueMicrotask(deliver);
  }

  seenFrom(host: string): Network {
    return {
      connect: (address, events) => this.connect(host, address, events),
      listen: () => Promise.reject(new Error('Use MemoryNetwork.listen')),
    };
  }

  private connect(from: string, { host: to }: Address, events: SocketEvents): Socket {
    const socket = new MemorySocket(from, to, this, ++this.connectionCount);
    socket.events = events;
    const accept = this.listeners.get(to);
    if (accept === undefined) {
      socket.isConnecting = true;
      queueMicrotask(() => socket.close());
      return socket;
    }
    socket.peer = new MemorySocket(to, from, this, socket.connectionNumber);
    socket.peer.peer = socket;
    socket.peer.events = accept(socket.peer);
    return socket;
  }
}
