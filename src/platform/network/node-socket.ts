import type { Socket as Stream } from 'node:net';
import type { BufferPool } from '../../base/buffer-pool';
import type { FileRegion } from '../../ports/disk';
import type { Socket, SocketEvents } from '../../ports/network';
import type { SystemCalls } from '../system-calls';
import { takeOver } from './socket-handle';
import { SocketSender } from './socket-sender';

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

export class NodeSocket implements Socket {
  readonly remoteHost: string;
  readonly remotePort: number;
  readonly localHost: string;
  readonly descriptor: number | undefined;
  readonly closed: Promise<void>;
  private readonly stream: Stream;
  private readonly sender: SocketSender;
  private events: SocketEvents | undefined;

  /** `accepted` must be paused. */
  constructor(accepted: Stream, { sharedReadBuffer, systemCalls, pool }: SocketParts) {
    this.remoteHost = plainAddress(accepted.remoteAddress);
    this.remotePort = accepted.remotePort ?? 0;
    this.localHost = plainAddress(accepted.localAddress);
    if (sharedReadBuffer === undefined) {
      this.stream = accepted.on('data', (chunk: Buffer) => this.events?.received(chunk, chunk.length));
    } else {
      ({ stream: this.stream, descriptor: this.descriptor } = takeOver(accepted, {
        buffer: () => this.events?.nextReadTarget() ?? sharedReadBuffer,
        callback: (length, buffer) => this.events?.received(buffer, length),
      }));
    }
    this.sender = new SocketSender({
      stream: this.stream,
      descriptor: this.descriptor,
      systemCalls,
      pool,
      drained: () => this.events?.drained(),
    });
    // A reset is an ordinary way for a client to leave, and 'close' follows it.
    this.stream.on('error', () => undefined);
    this.closed = new Promise((resolve) => {
      this.stream.once('close', () => {
        this.sender.discard();
        this.events?.closed();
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
