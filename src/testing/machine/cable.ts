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
import { HeldPort } from './held-port';
import { Line } from './line';

/** One run's use of the network. */
export class Cable implements Network {
  private readonly lines = new Set<Line>();
  private isCut = false;
  private listenerCount = 0;

  constructor(
    private readonly network: Network,
    /** The machine's, in the order of its listeners. Its first run adds them. */
    private readonly ports: HeldPort[],
  ) {}

  connect(address: Address, events: SocketEvents, buffers?: SocketBuffers, tls?: TlsContext): Socket {
    const line = this.newLine();
    line.events = events;
    if (!line.isCut) line.socket = this.network.connect(address, line, buffers, tls);
    return line;
  }

  async listen(options: ListenOptions, accept: (socket: Socket) => SocketEvents): Promise<Listener> {
    const held = (this.ports[this.listenerCount++] ??= new HeldPort());
    const { port, dataPath } = await held.bind(this.network, options);
    const accepted = new WeakSet<Line>();
    held.accept = (socket) => {
      const line = this.newLine();
      accepted.add(line);
      line.socket = socket;
      line.events = accept(line);
      return line;
    };
    const close = (): Promise<void> => {
      held.accept = undefined;
      for (const line of this.lines) if (accepted.has(line)) line.close();
      return Promise.resolve();
    };
    return { port, dataPath, close };
  }

  /** Connections go silent, and so do those that are made from now on. */
  cut(): void {
    this.isCut = true;
    for (const line of this.lines) line.isCut = true;
  }

  /** The connections that went silent have lost bytes, so they are closed. */
  mend(): void {
    this.isCut = false;
    for (const line of this.lines) line.close();
  }

  /** Closes every connection without a word to the broker. */
  end(): void {
    this.cut();
    for (const port of this.ports) port.accept = undefined;
    for (const line of this.lines) {
      line.events = undefined;
      line.close();
    }
  }

  private newLine(): Line {
    const line = new Line(this.isCut, (closed) => this.lines.delete(closed));
    this.lines.add(line);
    return line;
  }
}
