import { Socket as Stream, type SocketConstructorOpts } from 'node:net';
import type { BufferPool } from '../../base/buffer-pool';
import type { FileRegion } from '../../ports/disk';
import type { Address, Socket, SocketEvents } from '../../ports/network';
import type { SystemCalls } from '../system-calls';
import { descriptorOf, takeOver, type DirectReads } from './socket-handle';
import { SocketSender } from './socket-sender';

export const KEEP_ALIVE_DELAY_MS = 60_000;

export interface SocketParts {
  /** On the tuned path, where every socket reads into it: a read and its callback are one step. */
  readonly sharedReadBuffer: Buffer | undefined;
  readonly systemCalls: SystemCalls | undefined;
  readonly pool: BufferPool;
}

/** A listener on `::` sees IPv4 peers in their mapped form, which clients don't expect to be told. */
function plainAddress(address: string | undefined): string {
  return (address ?? '').replace(/^::ffff:(?=\d+\.)/, '');
}

type Ends = Pick<Socket, 'remoteHost' | 'remotePort' | 'localHost'>;

/** Without `reads`, the stream must emit its bytes as 'data'. */
type OpenStream = (reads: DirectReads | undefined) => { stream: Stream; descriptor?: number };

export class NodeSocket implements Socket {
  readonly remoteHost: string;
  readonly remotePort: number;
  readonly descriptor: number | undefined;
  readonly closed: Promise<void>;
  localHost: string;
  isConnecting = false;
  private readonly stream: Stream;
  private readonly sender: SocketSender;
  private events: SocketEvents | undefined;

  /** `accepted` must be paused. */
  static accept(accepted: Stream, parts: SocketParts): NodeSocket {
    const ends = {
      remoteHost: plainAddress(accepted.remoteAddress),
      remotePort: accepted.remotePort ?? 0,
      localHost: plainAddress(accepted.localAddress),
    };
    return new NodeSocket(ends, (reads) => (reads ? takeOver(accepted, reads) : { stream: accepted }), parts);
  }

  static connect(
    { host, port }: Address,
    parts: SocketParts,
    onConnect?: (descriptor: number | undefined) => void,
  ): NodeSocket {
    const open: OpenStream = (reads) => ({ stream: new Stream({ onread: reads } as SocketConstructorOpts) });
    const socket = new NodeSocket({ remoteHost: host, remotePort: port, localHost: '' }, open, parts);
    const { stream } = socket;
    socket.isConnecting = true;
    try {
      // This listener comes before that of any write, so no byte leaves while `isConnecting` holds.
      stream.connect({ host, port }, () => {
        socket.isConnecting = false;
        socket.localHost = plainAddress(stream.localAddress);
        onConnect?.(descriptorOf(stream));
      });
      stream.setNoDelay(true).setKeepAlive(true, KEEP_ALIVE_DELAY_MS);
    } catch (error) {
      // Such as a port that is out of range, in an address that another broker registered.
      stream.destroy(error as Error);
    }
    return socket;
  }

  private constructor(ends: Ends, open: OpenStream, { sharedReadBuffer, systemCalls, pool }: SocketParts) {
    this.remoteHost = ends.remoteHost;
    this.remotePort = ends.remotePort;
    this.localHost = ends.localHost;
    const reads: DirectReads | undefined = sharedReadBuffer && {
      buffer: () => this.events?.nextReadTarget() ?? sharedReadBuffer,
      callback: (length, buffer) => this.events?.received(buffer, length),
    };
    ({ stream: this.stream, descriptor: this.descriptor } = open(reads));
    if (reads === undefined) this.stream.on('data', (chunk: Buffer) => this.events?.received(chunk, chunk.length));
    this.sender = new SocketSender({
      stream: this.stream,
      descriptor: this.descriptor,
      systemCalls,
      pool,
      drained: () => this.events?.drained(),
    });
    let cause: string | undefined;
    // 'close' follows. When every address of a name has refused, the error has only a code.
    this.stream.on('error', (error: NodeJS.ErrnoException) => (cause ??= error.message || error.code));
    this.closed = new Promise((resolve) => {
      this.stream.once('close', () => {
        this.sender.discard();
        this.events?.closed(cause);
        resolve();
      });
    });
  }

  get backlogBytes(): number {
    return this.sender.backlogBytes;
  }

  start(events: SocketEvents): void {
    this.events = events;
    this.stream.resume();
  }

  send(buffer: Buffer, start: number, end: number): void {
    this.sender.send(buffer, start, end);
  }

  sendRegion(region: FileRegion): void {
    this.sender.sendRegion(region);
  }

  pauseReading(): void {
    this.stream.pause();
  }

  resumeReading(): void {
    this.stream.resume();
  }

  close(): void {
    this.stream.destroy();
  }
}
