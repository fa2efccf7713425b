import { Socket as Stream, type SocketConstructorOpts } from 'node:net';
import type { TLSSocket } from 'node:tls';
import type { BufferPool } from '../../base/buffer-pool';
import type { FileRegion } from '../../ports/disk';
import type { Address, Socket, SocketEvents } from '../../ports/network';
import type { ListenerTls, TlsContext } from '../../ports/tls';
import type { SystemCalls } from '../system-calls';
import { secureConnected } from '../tls/client-handshake';
import type { Securing } from '../tls/handshake';
import { secureAccepted } from '../tls/server-handshake';
import { decryptInto, descriptorOf, takeOver, type DirectReads } from './socket-handle';
import { type SenderParts, SocketSender } from './socket-sender';

export const KEEP_ALIVE_DELAY_MS = 60_000;
/** A last reply, such as that to a failed login, may be this large and take this long to leave after a close. */
const MAX_LAST_BYTES = 64 * 1024;
const LAST_BYTES_LIMIT_MS = 1000;

export interface SocketParts {
  /** On the tuned path, where every socket reads into it: a read and its callback are one step. */
  readonly sharedReadBuffer: Buffer | undefined;
  readonly systemCalls: SystemCalls | undefined;
  readonly pool: BufferPool;
  readonly unsent: SenderParts['unsent'];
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
  readonly closed: Promise<void>;
  /** Where bytes may be written to it directly. */
  readonly descriptor: number | undefined;
  localHost: string;
  isConnecting = false;
  certifiedPrincipal: string | undefined;
  private stream: Stream;
  private readonly sender: SocketSender;
  private events: SocketEvents | undefined;
  private state: 'securing' | 'open' | 'closing';
  private isPaused = false;
  private failure: { readonly cause: string | undefined; readonly isRefusal: boolean } | undefined;
  private onClosed: (() => void) | undefined;

  /** `accepted` must be paused. */
  static accept(accepted: Stream, parts: SocketParts, tls?: ListenerTls): NodeSocket {
    const ends = {
      remoteHost: plainAddress(accepted.remoteAddress),
      remotePort: accepted.remotePort ?? 0,
      localHost: plainAddress(accepted.localAddress),
    };
    const open: OpenStream = (reads) => (reads ? takeOver(accepted, reads) : { stream: accepted });
    const socket = new NodeSocket(ends, open, parts, { isAccepted: true, usesTls: tls !== undefined });
    if (tls) secureAccepted(accepted, tls, socket.securing(parts), (cause) => tls.handshakeFailed(ends, cause));
    return socket;
  }

  static connect(
    { host, port }: Address,
    parts: SocketParts,
    tls: TlsContext | undefined,
    onConnect?: (descriptor: number | undefined) => void,
  ): NodeSocket {
    const open: OpenStream = (reads) => ({ stream: new Stream({ onread: reads } as SocketConstructorOpts) });
    const ends = { remoteHost: host, remotePort: port, localHost: '' };
    const socket = new NodeSocket(ends, open, parts, { isAccepted: false, usesTls: tls !== undefined });
    const { stream } = socket;
    socket.isConnecting = true;
    try {
      // This listener comes before that of any write, so no byte leaves while `isConnecting` holds.
      stream.connect({ host, port }, () => {
        socket.localHost = plainAddress(stream.localAddress);
        onConnect?.(descriptorOf(stream));
        if (tls) secureConnected(stream, host, tls, socket.securing(parts));
        else socket.isConnecting = false;
      });
      stream.setNoDelay(true).setKeepAlive(true, KEEP_ALIVE_DELAY_MS);
    } catch (error) {
      // Such as a port that is out of range, in an address that another broker registered.
      stream.destroy(error as Error);
    }
    return socket;
  }

  private constructor(
    ends: Ends,
    open: OpenStream,
    { sharedReadBuffer, systemCalls, pool, unsent }: SocketParts,
    private readonly kind: { readonly isAccepted: boolean; readonly usesTls: boolean },
  ) {
    this.remoteHost = ends.remoteHost;
    this.remotePort = ends.remotePort;
    this.localHost = ends.localHost;
    this.state = kind.usesTls ? 'securing' : 'open';
    const reads: DirectReads | undefined = sharedReadBuffer && {
      buffer: () => this.events?.nextReadTarget() ?? sharedReadBuffer,
      callback: (length, buffer) => this.deliver(buffer, length),
    };
    ({ stream: this.stream, descriptor: this.descriptor } = open(kind.usesTls ? undefined : reads));
    this.sender = new SocketSender({
      stream: this.stream,
      descriptor: this.descriptor,
      systemCalls,
      pool,
      unsent,
      isHeld: kind.usesTls,
      drained: () => (this.state === 'closing' ? this.abort() : this.events?.drained()),
    });
    this.closed = new Promise((resolve) => (this.onClosed = resolve));
    this.watch(this.stream, !kind.usesTls && reads === undefined);
  }

  get backlogBytes(): number {
    return this.sender.backlogBytes;
  }

  get bufferedBytes(): number {
    return this.sender.bufferedBytes;
  }

  start(events: SocketEvents): void {
    this.events = events;
    if (!this.isPaused) this.stream.resume();
  }

  send(buffer: Buffer, start: number, end: number): void {
    if (this.state !== 'closing') this.sender.send(buffer, start, end);
  }

  sendRegion(region: FileRegion): void {
    if (this.state !== 'closing') this.sender.sendRegion(region);
  }

  pauseReading(): void {
    this.isPaused = true;
    this.stream.pause();
  }

  resumeReading(): void {
    this.isPaused = false;
    this.stream.resume();
  }

  close(): void {
    if (this.state === 'closing') return;
    const { backlogBytes } = this.sender;
    if (!this.kind.isAccepted || this.state !== 'open' || backlogBytes === 0 || backlogBytes > MAX_LAST_BYTES) {
      this.abort();
      return;
    }
    this.state = 'closing';
    const timer = setTimeout(() => this.abort(), LAST_BYTES_LIMIT_MS).unref();
    void this.closed.then(() => clearTimeout(timer));
  }

  /** Closes, whatever is left to send. */
  abort(): void {
    this.state = 'closing';
    this.stream.destroy();
  }

  private deliver(buffer: Buffer, length: number): void {
    if (this.state === 'open') this.events?.received(buffer, length);
  }

  private watch(stream: Stream, emitsData: boolean): void {
    if (emitsData) stream.on('data', (chunk: Buffer) => this.deliver(chunk, chunk.length));
    // 'close' follows. When every address of a name has refused, the error has only a code.
    stream.on('error', (error: NodeJS.ErrnoException) => {
      this.failure ??= { cause: error.message || error.code, isRefusal: false };
    });
    stream.once('close', () => {
      if (stream !== this.stream) return;
      this.sender.discard();
      this.events?.closed(this.failure?.cause, this.failure?.isRefusal);
      this.onClosed?.();
    });
  }

  /** Node decrypts all that one read brought, even past a pause. Such bytes wait in the stream, and leave it as 'data'. */
  private deliverDecrypted(stream: TLSSocket, buffer: Buffer, length: number): boolean {
    if (this.isPaused || stream.readableLength > 0) return stream.push(Buffer.from(buffer.subarray(0, length)));
    this.deliver(buffer, length);
    return true;
  }

  private securing({ sharedReadBuffer: buffer }: SocketParts): Securing {
    return {
      adopt: (stream) => {
        this.stream = stream;
        this.watch(stream, true);
        if (buffer) decryptInto(stream, buffer, (length) => this.deliverDecrypted(stream, buffer, length));
        if (this.isPaused) stream.pause();
        else stream.resume();
      },
      succeed: (principal) => {
        if (this.state !== 'securing') return;
        this.state = 'open';
        this.isConnecting = false;
        this.certifiedPrincipal = principal;
        this.sender.release(this.stream);
      },
      fail: (cause, isRefusal = false) => {
        this.failure ??= { cause, isRefusal };
        this.abort();
      },
    };
  }
}
