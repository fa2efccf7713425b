import type { Crc32c } from '../ports/checksum';
import { readInt64, writeInt64 } from '../protocol/records/batch-header';
import { writeClampedInt64 } from './int64';
import { ProducerStates, type ProducerState } from './producer-states';

// Kafka's `.snapshot` layout. Kafka writes an entry per producer, and we write one per remembered batch, oldest first.
// After the entries, where Kafka's tools don't look, each producer has the time of its last write.

const VERSION = 1;
const Header = { version: 0, crc: 2, count: 6, bytes: 10 } as const;
const Entry = {
  producerId: 0,
  epoch: 8,
  lastSequence: 10,
  lastOffset: 14,
  offsetDelta: 22,
  timestamp: 26,
  coordinatorEpoch: 34,
  transactionStartOffset: 38,
  bytes: 46,
} as const;
const WRITE_TIME_BYTES = 8;

export function encodeSnapshot({ byId }: ProducerStates, crc32c: Crc32c): Buffer {
  let count = 0;
  for (const state of byId.values()) count += state.batches.length;
  let at: number = Header.bytes;
  let timeAt = at + count * Entry.bytes;
  const buffer = Buffer.alloc(timeAt + byId.size * WRITE_TIME_BYTES);
  for (const [id, state] of byId) {
    for (const batch of state.batches) {
      writeClampedInt64(buffer, at + Entry.producerId, id);
      buffer.writeInt16BE(state.epoch, at + Entry.epoch);
      buffer.writeInt32BE(batch.lastSequence, at + Entry.lastSequence);
      writeInt64(buffer, at + Entry.lastOffset, batch.lastOffset);
      buffer.writeInt32BE(batch.offsetDelta, at + Entry.offsetDelta);
      writeClampedInt64(buffer, at + Entry.timestamp, batch.timestamp);
      buffer.writeInt32BE(-1, at + Entry.coordinatorEpoch);
      writeInt64(buffer, at + Entry.transactionStartOffset, -1);
      at += Entry.bytes;
    }
    writeInt64(buffer, timeAt, state.lastWriteMs);
    timeAt += WRITE_TIME_BYTES;
  }
  buffer.writeInt16BE(VERSION, Header.version);
  buffer.writeInt32BE(count, Header.count);
  buffer.writeUInt32BE(crc32c(buffer.subarray(Header.count)), Header.crc);
  return buffer;
}

/** Undefined when it is damaged. */
export function decodeSnapshot(buffer: Buffer, crc32c: Crc32c): ProducerStates | undefined {
  if (buffer.length < Header.bytes || buffer.readInt16BE(Header.version) !== VERSION) return undefined;
  if (buffer.readUInt32BE(Header.crc) !== crc32c(buffer.subarray(Header.count))) return undefined;
  const entriesEnd = Header.bytes + buffer.readUInt32BE(Header.count) * Entry.bytes;
  const byId = new Map<number, ProducerState>();
  for (let at: number = Header.bytes; at < entriesEnd; at += Entry.bytes) {
    const id = readInt64(buffer, at + Entry.producerId);
    let state = byId.get(id);
    if (state === undefined) {
      const timeAt = entriesEnd + byId.size * WRITE_TIME_BYTES;
      if (timeAt + WRITE_TIME_BYTES > buffer.length) return undefined;
      state = { epoch: buffer.readInt16BE(at + Entry.epoch), lastWriteMs: readInt64(buffer, timeAt), batches: [] };
      byId.set(id, state);
    }
    state.batches.push({
      lastSequence: buffer.readInt32BE(at + Entry.lastSequence),
      lastOffset: readInt64(buffer, at + Entry.lastOffset),
      offsetDelta: buffer.readInt32BE(at + Entry.offsetDelta),
      timestamp: readInt64(buffer, at + Entry.timestamp),
    });
  }
  return new ProducerStates(byId);
}
