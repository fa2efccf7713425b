import { once } from 'node:events';
import { connect, type Socket } from 'node:net';
import { type BodyFormat, readResponseHeader, writeRequestHeader } from '../../src/protocol/headers';
import type { Api, RequestInputOf, ResponseOf } from '../../src/protocol/schema/api';
import { Reader } from '../../src/protocol/wire/reader';
import { Writer } from '../../src/protocol/wire/writer';

export class ConnectionClosedError extends Error {
  override readonly name = 'ConnectionClosedError';
}

/** A whole frame: size, header, and whatever `writeBody` writes. */
export function requestFrame(
  format: BodyFormat,
  writeBody: (writer: Writer) => void,
  correlationId = 0,
  clientId: string | null = 'wire-client',
): Buffer {
  const writer = new Writer();
  writer.reserve(4);
  writeRequestHeader(writer, format, correlationId, clientId);
  writeBody(writer);
  writer.int32At(0, writer.length - 4);
  return writer.buffer.subarray(0, writer.length);
}

/** One loopback connection that sends exactly what it is told to. Requests may be pipelined. */
export class WireClient {
  readonly closed: Promise<void>;
  private readonly waiting: { resolve(frame: Buffer): void; reject(error: Error): void }[] = [];
  private readonly unclaimedFrames: Buffer[] = [];
  private chunks: Buffer[] = [];
  private bufferedBytes = 0;
  private neededBytes = 4;
  private nextCorrelationId = 1;
  private isClosed = false;

  private constructor(
    readonly socket: Socket,
    private readonly clientId: string | null,
  ) {
    socket.on('data', (chunk) => this.receive(chunk));
    // A reset is one more way for the broker to close, and 'close' follows it.
    socket.on('error', () => {});
    this.closed = new Promise((resolve) => {
      socket.on('close', () => {
        this.isClosed = true;
        for (const waiter of this.waiting.splice(0)) waiter.reject(new ConnectionClosedError('Closed with no reply'));
        resolve();
      });
    });
  }

  static async connect(port: number, clientId: string | null = 'wire-client'): Promise<WireClient> {
    const socket = connect({ host: '127.0.0.1', port, noDelay: true });
    await once(socket, 'connect');
    return new WireClient(socket, clientId);
  }

  /** Rejects with ConnectionClosedError when the connection closes first. A reply must be in order, with no spare bytes. */
  async send<A extends Api>(api: A, version: number, request: RequestInputOf<A>): Promise<ResponseOf<A>> {
    const codec = api.codec(version);
    const sentId = this.sendWithoutReply(api, version, request);
    const reader = new Reader(Infinity).reset(await this.nextFrame());
    const repliedId = readResponseHeader(reader, codec);
    if (repliedId !== sentId) throw new Error(`Expected the reply to request ${sentId}, but got that to ${repliedId}`);
    const response = codec.decodeResponse(reader);
    if (reader.remaining > 0) throw new Error(`${reader.remaining} bytes follow the ${api.name} v${version} reply`);
    return response as ResponseOf<A>;
  }

  /** For a Produce with acks=0. Returns the correlation id. */
  sendWithoutReply<A extends Api>(api: A, version: number, request: RequestInputOf<A>): number {
    const codec = api.codec(version);
    const correlationId = this.nextCorrelationId++;
    this.writeRaw(requestFrame(codec, (writer) => codec.encodeRequest(writer, request), correlationId, this.clientId));
    return correlationId;
  }

  writeRaw(bytes: Buffer): void {
    this.socket.write(bytes);
  }

  /** The next reply that nothing waits for yet, without its size. */
  async nextFrame(): Promise<Buffer> {
    const frame = this.unclaimedFrames.shift();
    if (frame) return frame;
    if (this.isClosed) throw new ConnectionClosedError('Closed with no reply');
    return new Promise((resolve, reject) => this.waiting.push({ resolve, reject }));
  }

  close(): Promise<void> {
    this.socket.destroy();
    return this.closed;
  }

  private receive(chunk: Buffer) {
    this.chunks.push(chunk);
    this.bufferedBytes += chunk.length;
    if (this.bufferedBytes < this.neededBytes) return;
    let rest = Buffer.concat(this.chunks);
    while (true) {
      this.neededBytes = rest.length < 4 ? 4 : 4 + rest.readUInt32BE(0);
      if (rest.length < this.neededBytes) break;
      const frame = rest.subarray(4, this.neededBytes);
      const waiter = this.waiting.shift();
      if (waiter) waiter.resolve(frame);
      else this.unclaimedFrames.push(frame);
      rest = rest.subarray(this.neededBytes);
    }
    this.chunks = [rest];
    this.bufferedBytes = rest.length;
  }
}
