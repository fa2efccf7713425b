import type { Socket } from '../ports/network';
import { writeResponseHeader } from '../protocol/headers';
import type { Api, Codec, ResponseInputOf } from '../protocol/schema/api';
import { Writer } from '../protocol/wire/writer';
import { SIZE_PREFIX_BYTES } from './frame-reader';

const BUFFER_BYTES = 384 * 1024;
/** Past this, gathering saves little, and it would hide a slow reader from the check on its backlog. */
const FLUSH_BYTES = 64 * 1024;

export interface ReplySink extends Pick<Socket, 'send' | 'sendRegion'> {
  /** It has been given all that was gathered for it. */
  flushed(): void;
}

/** Gathers replies to one socket at a time into one write. All connections share it, so an idle one holds no buffer. */
export class Outbox {
  private readonly buffer = Buffer.allocUnsafeSlow(BUFFER_BYTES);
  private readonly writer = new Writer(this.buffer);
  private socket: ReplySink | undefined;
  private flushQueued = false;

  /** Follow it with `flush` or `flushSoon`. If encoding throws, nothing of this reply is sent. */
  add(socket: ReplySink, codec: Codec, correlationId: number, response: ResponseInputOf<Api>): void {
    if (socket !== this.socket) this.flush();
    this.socket = socket;
    const { writer } = this;
    const start = writer.reserve(SIZE_PREFIX_BYTES);
    try {
      writeResponseHeader(writer, codec, correlationId);
      codec.encodeResponse(writer, response);
    } catch (error) {
      writer.length = start;
      writer.splices = [];
      this.flush();
      throw error;
    }
    writer.int32At(start, writer.length - start - SIZE_PREFIX_BYTES + writer.splicedBytes);
    // The handler may release its file regions as soon as it has replied.
    if (writer.splicedBytes > 0 || writer.length >= FLUSH_BYTES) this.flush();
  }

  flush(): void {
    const { socket, writer } = this;
    if (socket === undefined) return;
    this.socket = undefined;
    let sentLength = 0;
    for (const { position, region } of writer.splices) {
      socket.send(writer.buffer, sentLength, position);
      socket.sendRegion(region);
      sentLength = position;
    }
    if (sentLength < writer.length) socket.send(writer.buffer, sentLength, writer.length);
    writer.reset(this.buffer);
    socket.flushed();
  }

  /** Once the running code is done, since it may have more replies for the same socket. */
  flushSoon(): void {
    if (this.flushQueued || this.socket === undefined) return;
    this.flushQueued = true;
    queueMicrotask(this.queuedFlush);
  }

  private readonly queuedFlush = (): void => {
    this.flushQueued = false;
    this.flush();
  };
}
