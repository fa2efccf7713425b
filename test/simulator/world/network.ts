import type { Address, Listener, Network, Socket, SocketEvents } from '../../../src/ports/network';
import type { Chance } from './chance';
import type { Links, Pipe } from './links';
import type { Process } from './process';
import { Signal } from './signal';
import { SimulatedSocket } from './socket';

const FIRST_FREE_PORT = 32_768;

type Accept = (socket: Socket) => SocketEvents;

/** A port that a process listens on. */
class OpenPort implements Listener {
  readonly dataPath = 'simulated';
  private socketCount = 0;
  private onIdle: (() => void) | undefined;

  constructor(
    readonly port: number,
    readonly process: Process,
    private readonly accept: Accept,
    private readonly unbind: () => void,
  ) {}

  admit(socket: SimulatedSocket) {
    this.socketCount++;
    this.process.deliver(() => {
      if (this.onIdle) socket.close();
      else socket.events = this.accept(socket);
    });
  }

  socketClosed() {
    if (--this.socketCount === 0) this.onIdle?.();
  }

  close() {
    this.unbind();
    return new Promise<void>((resolve) => {
      this.onIdle = resolve;
      if (this.socketCount === 0) resolve();
    });
  }
}

/** TCP between simulated processes. No real socket is ever opened. */
export class SimulatedNetwork {
  /** Sees every send. `isRequest` says that it comes from the end which made the connection. */
  readonly sent = new Signal<[socket: SimulatedSocket, bytes: Buffer, isRequest: boolean]>();
  private readonly ports = new Map<string, OpenPort>();
  private readonly sockets = new Map<SimulatedSocket, Process>();
  private nextFreePort = FIRST_FREE_PORT;

  constructor(
    private readonly links: Links,
    private readonly chance: Chance,
  ) {}

  portFor(process: Process): Network {
    process.onEnd((ending) => {
      for (const socket of this.socketsOf(process)) {
        this.sockets.delete(socket);
        if (ending === 'power') socket.shut();
        else socket.close();
      }
    });
    return {
      connect: (address, events) => this.connect(process, address, events),
      listen: async ({ port }, accept) => this.listen(process, port, accept),
    };
  }

  socketsOf(process: Process) {
    return [...this.sockets.keys()].filter((socket) => this.sockets.get(socket) === process);
  }

  private listen(process: Process, port: number, accept: Accept) {
    const name = `${process.hostName}:${port}`;
    const openPort = new OpenPort(port, process, accept, () => process.isAlive && this.ports.delete(name));
    if (process.isAlive) this.ports.set(name, openPort);
    return openPort;
  }

  private connect(process: Process, address: Address, events: SocketEvents) {
    const local = { host: process.hostName, port: this.nextFreePort++ };
    const [there, back] = [this.links.pipe(local.host, address.host), this.links.pipe(address.host, local.host)];
    const socket = this.openSocket(process, address, there);
    socket.events = events;
    socket.isConnecting = true;
    if (!process.isAlive) return socket;
    there.send(() => {
      // Whoever gives up before this has been told that nothing was sent.
      if (!socket.isOpen) return;
      const port = this.ports.get(`${address.host}:${address.port}`);
      if (!port?.process.isAlive) return back.send(() => socket.shut('the connection was refused'));
      socket.isConnecting = false;
      socket.peer = this.openSocket(port.process, local, back, port);
      socket.peer.peer = socket;
      port.admit(socket.peer);
    });
    return socket;
  }

  private openSocket(process: Process, remote: Address, outgoing: Pipe, acceptedOn?: OpenPort) {
    const socket: SimulatedSocket = new SimulatedSocket({
      process,
      remote,
      outgoing,
      chance: this.chance,
      onSend: (bytes) => this.sent.emit(socket, bytes, acceptedOn === undefined),
      onClose: () => {
        this.sockets.delete(socket);
        acceptedOn?.socketClosed();
      },
    });
    if (process.isAlive) this.sockets.set(socket, process);
    else socket.shut();
    return socket;
  }
}
