import type { Crc32c } from '../ports/checksum';
import { NO_SEQUENCE, NO_TIMESTAMP, readInt64, writeInt64 } from '../protocol/records/batch-header';
import { writeClampedInt64 } from './int64';
import { ProducerStates, type ProducerState, type WrittenBatch } from './producer-states';
import { NO_MARKER, UnstableTransactions, type UnstableTransaction } from './transactions/unstable-transactions';

// Kafka's `.snapshot` layout. Kafka writes an entry per producer, and we write one per remembered batch, oldest first.
// After the entries, where Kafka's tools don't look, each producer has a `Note`. A log that has had a transaction
// ends the file with the offset of the last marker that it has forgotten, and its unstable transactions.

export const VERSION = 1;
export const Header = { version: 0, crc: 2, count: 6, bytes: 10 } as const;
export const Entry = {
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
const Note = { lastWriteMs: 0, markerOffset: 8, markerTimestamp: 16, bytes: 24 } as const;
const FORGOTTEN_MARKER_BYTES = 8;
const Unstable = { producerId: 0, firstOffset: 8, markerOffset: 16, position: 24, bytes: 28 } as const;

export function encodeSnapshot({ byId, transactions }: ProducerStates, crc32c: Crc32c): Buffer {
  let count = 0;
  for (const state of byId.values()) count += Math.max(1, state.batches.length);
  let at: number = Header.bytes;
  let noteAt = at + count * Entry.bytes;
  const transactionBytes = transactions ? FORGOTTEN_MARKER_BYTES + transactions.all.size * Unstable.bytes : 0;
  const buffer = Buffer.alloc(noteAt + byId.size * Note.bytes + transactionBytes);
  for (const [id, state] of byId) {
    const { epoch, lastMarker, lastWriteMs } = state;
    for (const batch of entriesOf(state)) {
      writeClampedInt64(buffer, at + Entry.producerId, id);
      buffer.writeInt16BE(epoch, at + Entry.epoch);
      buffer.writeInt32BE(batch.lastSequence, at + Entry.lastSequence);
      writeInt64(buffer, at + Entry.lastOffset, batch.lastOffset);
      buffer.writeInt32BE(batch.offsetDelta, at + Entry.offsetDelta);
      writeClampedInt64(buffer, at + Entry.timestamp, batch.timestamp);
      buffer.writeInt32BE(lastMarker?.coordinatorEpoch ?? -1, at + Entry.coordinatorEpoch);
      writeInt64(buffer, at + Entry.transactionStartOffset, transactions?.open.get(id)?.firstOffset ?? -1);
      at += Entry.bytes;
    }
    writeInt64(buffer, noteAt + Note.lastWriteMs, lastWriteMs);
    writeInt64(buffer, noteAt + Note.markerOffset, lastMarker?.offset ?? NO_MARKER);
    writeClampedInt64(buffer, noteAt + Note.markerTimestamp, lastMarker?.timestamp ?? NO_TIMESTAMP);
    noteAt += Note.bytes;
  }
  if (transactions) encodeTransactions(transactions, buffer.subarray(noteAt));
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
  if (entriesEnd > buffer.length) return undefined;
  const byId = new Map<number, ProducerState>();
  let noteAt = entriesEnd;
  for (let at: number = Header.bytes; at < entriesEnd; at += Entry.bytes) {
    const id = readInt64(buffer, at + Entry.producerId);
    let state = byId.get(id);
    if (state === undefined) {
      if (noteAt + Note.bytes > buffer.length) return undefined;
      state = decodeProducer(buffer, at, noteAt);
      byId.set(id, state);
      noteAt += Note.bytes;
    }
    const lastOffset = readInt64(buffer, at + Entry.lastOffset);
    if (lastOffset < 0) continue;
    state.batches.push({
      lastSequence: buffer.readInt32BE(at + Entry.lastSequence),
      lastOffset,
      offsetDelta: buffer.readInt32BE(at + Entry.offsetDelta),
      timestamp: readInt64(buffer, at + Entry.timestamp),
    });
  }
  if (noteAt === buffer.length) return new ProducerStates(byId);
  const transactions = decodeTransactions(buffer.subarray(noteAt));
  return transactions && new ProducerStates(byId, transactions);
}

/** A producer that has only a marker gets one entry, without a sequence or an offset. */
function entriesOf({ batches, lastMarker }: ProducerState): readonly WrittenBatch[] {
  if (batches.length > 0) return batches;
  const timestamp = lastMarker?.timestamp ?? NO_TIMESTAMP;
  return [{ lastSequence: NO_SEQUENCE, lastOffset: -1, offsetDelta: 0, timestamp }];
}

function decodeProducer(buffer: Buffer, entryAt: number, noteAt: number): ProducerState {
  const marker = {
    offset: readInt64(buffer, noteAt + Note.markerOffset),
    timestamp: readInt64(buffer, noteAt + Note.markerTimestamp),
    coordinatorEpoch: buffer.readInt32BE(entryAt + Entry.coordinatorEpoch),
  };
  return {
    epoch: buffer.readInt16BE(entryAt + Entry.epoch),
    lastWriteMs: readInt64(buffer, noteAt + Note.lastWriteMs),
    batches: [],
    lastMarker: marker.offset === NO_MARKER ? undefined : marker,
  };
}

function encodeTransactions({ all, forgottenMarkerOffset }: UnstableTransactions, buffer: Buffer): void {
  writeInt64(buffer, 0, forgottenMarkerOffset);
  let at = FORGOTTEN_MARKER_BYTES;
  for (const { producerId, firstOffset, markerOffset, position } of all) {
    writeClampedInt64(buffer, at + Unstable.producerId, producerId);
    writeInt64(buffer, at + Unstable.firstOffset, firstOffset);
    writeInt64(buffer, at + Unstable.markerOffset, markerOffset);
    buffer.writeUInt32BE(position, at + Unstable.position);
    at += Unstable.bytes;
  }
}

function decodeTransactions(buffer: Buffer): UnstableTransactions | undefined {
  if (buffer.length % Unstable.bytes !== FORGOTTEN_MARKER_BYTES) return undefined;
  const all: UnstableTransaction[] = [];
  for (let at = FORGOTTEN_MARKER_BYTES; at < buffer.length; at += Unstable.bytes) {
    all.push({
      producerId: readInt64(buffer, at + Unstable.producerId),
      firstOffset: readInt64(buffer, at + Unstable.firstOffset),
      position: buffer.readUInt32BE(at + Unstable.position),
      markerOffset: readInt64(buffer, at + Unstable.markerOffset),
    });
  }
  return new UnstableTransactions(all, readInt64(buffer, 0));
}
