import { closeSync, writeSync } from 'node:fs';
import type { Socket } from 'node:net';
import type { BufferPool } from '../../base/buffer-pool';
import { Queue } from '../../base/queue';
import { asDiskError, DiskError, type DiskFile, type FileRegion } from '../../ports/disk';
import { NodeFile } from '../disk/node-file';
import type { SystemCalls } from '../system-calls';

/** How much of a file is copied at a time where sendfile can't serve. */
const COPY_CHUNK_BYTES = 256 * 1024;
/** A large chunk wakes the reader less often. But we see progress only by whole chunks, so a slow one would seem stalled. */
const LARGE_CHUNK_BYTES = 1024 * 1024;
/** A fast reader has taken more than the system's buffers hold, with no write waiting long. */
const FAST_READER_BYTES = 16 * 1024 * 1024;
const LONG_WRITE_MS = 100;
/** Chunks are large only while all senders hold less than this. */
const ROOMY_BYTES = 3 * 1024 * 1024;
/** Each slow reader holds a chunk, so once all senders hold this much, chunks are small. */
const CROWDED_BYTES = 8 * 1024 * 1024;
const CROWDED_CHUNK_BYTES = 32 * 1024;
/** Node has no "writable" event for a descriptor, so we learn of room by handing it a little of the file to write. */
const WAKE_CHUNK_BYTES = 16 * 1024;
const MAX_GATHERED_PIECE_BYTES = 64 * 1024;
const MAX_SENDFILE_BYTES = 4 * 1024 * 1024;
/** What an entry of the backlog takes beside its buffer. */
const PENDING_BYTES = 128;

interface PendingBytes {
  readonly buffer: Buffer;
  readonly length: number;
}

interface PendingRegion {
  readonly file: DiskFile;
  readonly onReadFailure: FileRegion['onReadFailure'];
  position: number;
  length: number;
}

export interface SenderParts {
  readonly stream: Socket;
  /** The stream's own, on the tuned path. */
  readonly descriptor: number | undefined;
  readonly systemCalls: SystemCalls | undefined;
  readonly pool: BufferPool;
  /** The buffers that all senders hold. */
  readonly unsent: { bytes: number };
  /** Nothing leaves before `release`. */
  readonly isHeld: boolean;
  drained(): void;
}

function requireWhole({ file, position }: PendingRegion, length: number, readBytes: number): void {
  if (readBytes < length) throw new DiskError('failed', `${file.path} ends before byte ${position + length}`);
}

/**
 * Sends bytes and file regions in order. It writes to the descriptor itself while the kernel has room, and through the
 * stream to wait for more. At most one step is in flight, so the two never overtake each other.
 */
export class SocketSender {
  backlogBytes = 0;
  private readonly backlog = new Queue<PendingBytes | PendingRegion>();
  private stream: Socket;
  private inFlight: boolean;
  private bufferBytes = 0;
  /** Written to the stream since a write last waited long. */
  private promptBytes = 0;
  private isDiscarded = false;

  constructor(private readonly parts: SenderParts) {
    this.stream = parts.stream;
    this.inFlight = parts.isHeld;
  }

  /** From now on, bytes go to the stream that encrypts them. */
  release(stream: Socket): void {
    this.stream = stream;
    this.inFlight = false;
    this.pump();
  }

  get bufferedBytes(): number {
    return this.bufferBytes + this.backlog.length * PENDING_BYTES;
  }

  send(buffer: Buffer, start: number, end: number): void {
    if (this.stream.destroyed) return;
    const unsentStart = this.backlogBytes === 0 ? start + this.writeNow(buffer, start, end) : start;
    // In pieces, so that a slow reader of a long reply is seen to get on, and frees memory as it does.
    for (let at = unsentStart; at < end; at += COPY_CHUNK_BYTES) {
      const length = Math.min(end - at, COPY_CHUNK_BYTES);
      const copy = this.take(length, this.backlogBytes > 0);
      this.enqueue({ buffer: copy, length: buffer.copy(copy, 0, at, at + length) });
    }
  }

  sendRegion({ file, position, length, onReadFailure }: FileRegion): void {
    if (this.stream.destroyed || length === 0) return;
    file.retain();
    this.enqueue({ file, position, length, onReadFailure });
  }

  /** Call once the stream is destroyed. */
  discard(): void {
    this.isDiscarded = true;
    this.parts.unsent.bytes -= this.bufferBytes;
    for (let pending = this.backlog.shift(); pending !== undefined; pending = this.backlog.shift()) {
      if ('file' in pending) pending.file.release();
      else this.giveBack(pending.buffer);
    }
  }

  private get isCrowded(): boolean {
    return this.parts.unsent.bytes >= CROWDED_BYTES;
  }

  private get chunkBytes(): number {
    if (this.promptBytes >= FAST_READER_BYTES && this.parts.unsent.bytes < ROOMY_BYTES) return LARGE_CHUNK_BYTES;
    return this.isCrowded ? CROWDED_CHUNK_BYTES : COPY_CHUNK_BYTES;
  }

  private take(minBytes: number, isQueued = false): Buffer {
    const { pool } = this.parts;
    const buffer = isQueued || this.isCrowded ? pool.takeSnug(minBytes) : pool.take(minBytes);
    this.count(buffer.length);
    return buffer;
  }

  private count(bytes: number): void {
    this.bufferBytes += bytes;
    if (!this.isDiscarded) this.parts.unsent.bytes += bytes;
  }

  private giveBack(buffer: Buffer): void {
    this.count(-buffer.length);
    this.parts.pool.giveBack(buffer);
  }

  private enqueue(pending: PendingBytes | PendingRegion): void {
    this.backlog.push(pending);
    this.backlogBytes += pending.length;
    this.pump();
  }

  private pump(): void {
    // A destroyed stream's descriptor number may already belong to another connection.
    while (!this.inFlight && !this.stream.destroyed) {
      const next = this.backlog.first();
      if (next === undefined) return;
      if (this.mayGather(next) && this.backlog.length > 1) {
        this.gather();
      } else if ('file' in next) {
        this.stepRegion(next);
      } else {
        this.backlog.shift();
        this.writeAndWait(next.buffer, next.length);
      }
    }
  }

  private mayGather(pending: PendingBytes | PendingRegion): boolean {
    if (this.parts.descriptor !== undefined) return false;
    if (pending.length > Math.min(MAX_GATHERED_PIECE_BYTES, this.chunkBytes)) return false;
    try {
      return !('file' in pending) || pending.file.isCached(pending.position, pending.length);
    } catch {
      // Reading the region by itself reports it.
      return false;
    }
  }

  /** Each write to a stream costs a turn of the loop, and over TLS a record, so small pieces share one. */
  private gather(): void {
    const chunk = this.take(Math.min(this.backlogBytes, this.chunkBytes));
    let length = 0;
    for (let next = this.backlog.first(); next !== undefined; next = this.backlog.first()) {
      if (length + next.length > chunk.length || (length > 0 && !this.mayGather(next))) break;
      const pieceBytes = next.length;
      if ('file' in next) {
        try {
          requireWhole(next, pieceBytes, next.file.readSync(chunk, length, pieceBytes, next.position));
        } catch (error) {
          this.fail(next, error);
          return;
        }
        this.advance(next, pieceBytes);
      } else {
        next.buffer.copy(chunk, length, 0, pieceBytes);
        this.giveBack(next.buffer);
        this.backlog.shift();
      }
      length += pieceBytes;
    }
    this.writeAndWait(chunk, length);
  }

  private stepFinished(): void {
    this.inFlight = false;
    this.pump();
    if (this.backlogBytes === 0 && !this.stream.destroyed) this.parts.drained();
  }

  /** Returns the bytes that the kernel took. A real failure shows again when the stream writes the rest. */
  private writeNow(buffer: Buffer, start: number, end: number): number {
    const { descriptor } = this.parts;
    if (descriptor === undefined) return 0;
    try {
      return writeSync(descriptor, buffer, start, end - start);
    } catch {
      return 0;
    }
  }

  private writeAndWait(pooled: Buffer, length: number): void {
    this.inFlight = true;
    const startMs = performance.now();
    this.stream.write(pooled.subarray(0, length), () => {
      this.promptBytes = performance.now() - startMs < LONG_WRITE_MS ? this.promptBytes + length : 0;
      // The stream keeps the buffer that it was given, so only now may another reply use it.
      this.giveBack(pooled);
      this.backlogBytes -= length;
      this.stepFinished();
    });
  }

  private stepRegion(region: PendingRegion): void {
    const { descriptor, systemCalls } = this.parts;
    const { file, position } = region;
    try {
      if (descriptor === undefined || systemCalls === undefined || !(file instanceof NodeFile)) {
        this.copyChunk(region, this.chunkBytes);
        return;
      }
      const length = Math.min(region.length, MAX_SENDFILE_BYTES);
      const source = file.descriptor();
      if (file.isCached(position, length)) {
        this.afterSendfile(region, length, systemCalls.sendfile(descriptor, source, position, length));
        return;
      }
      // The connection may close while a pool thread still uses the descriptor, and numbers are reused.
      const duplicate = systemCalls.duplicate(descriptor);
      if (duplicate === undefined) {
        this.copyChunk(region, this.chunkBytes);
        return;
      }
      this.inFlight = true;
      file.pin();
      systemCalls.sendfileOffLoop(duplicate, source, position, length, (sent) => {
        closeSync(duplicate);
        file.unpin();
        this.sendfileReturned(region, length, sent);
      });
    } catch (error) {
      this.fail(region, error);
    }
  }

  private sendfileReturned(region: PendingRegion, asked: number, sent: number): void {
    if (this.stream.destroyed) return;
    this.afterSendfile(region, asked, sent);
    if (sent === asked) this.stepFinished();
  }

  /** A short send means a full socket or a failure. Copying the next bytes waits out the one and reports the other. */
  private afterSendfile(region: PendingRegion, asked: number, sent: number): void {
    this.backlogBytes -= sent;
    this.advance(region, sent);
    if (sent < asked) this.copyChunk(region, WAKE_CHUNK_BYTES);
  }

  private copyChunk(region: PendingRegion, maxBytes: number): void {
    const { file, position } = region;
    const length = Math.min(region.length, maxBytes);
    const chunk = this.take(length);
    const write = (readBytes: number): void => {
      if (this.stream.destroyed) return;
      requireWhole(region, length, readBytes);
      this.advance(region, length);
      this.writeAndWait(chunk, length);
    };
    this.inFlight = true;
    try {
      if (file.isCached(position, length)) write(file.readSync(chunk, 0, length, position));
      else
        file
          .read(chunk, 0, length, position)
          .then(write)
          .catch((error: unknown) => this.fail(region, error));
    } catch (error) {
      this.fail(region, error);
    }
  }

  private advance(region: PendingRegion, length: number): void {
    region.position += length;
    region.length -= length;
    if (region.length > 0) return;
    this.backlog.shift();
    region.file.release();
  }

  /** Part of the reply is on its way already, so closing is the only way to tell the client. */
  private fail(region: PendingRegion, error: unknown): void {
    const failure = asDiskError(error);
    this.stream.destroy();
    // Not at once: the report makes replies to other clients, and our caller may be halfway through sending one.
    queueMicrotask(() => region.onReadFailure?.(failure));
  }
}
