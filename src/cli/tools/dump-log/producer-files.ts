import { crc32c } from '../../../platform/checksum';
import { SEQUENCE_MODULUS } from '../../../protocol/records/batch-header';
import { Entry as SnapshotEntry, Header, VERSION } from '../../../storage/producer-snapshot';
import { Entry as AbortEntry } from '../../../storage/transactions/abort-index';
import { optionalLong } from './batch-summary';
import { entryPositions } from './index-entries';
import type { ReadOnlyFile } from './read-only-file';
import type { Report } from './report';

export async function dumpAborts(file: ReadOnlyFile, report: Report): Promise<void> {
  const bytes = await file.readAll();
  for (const at of entryPositions(bytes, AbortEntry.bytes, report)) {
    const abort = {
      version: bytes.readInt16BE(at + AbortEntry.version),
      producerId: bytes.readBigInt64BE(at + AbortEntry.producerId),
      firstOffset: bytes.readBigInt64BE(at + AbortEntry.firstOffset),
      lastOffset: bytes.readBigInt64BE(at + AbortEntry.lastOffset),
      lastStableOffset: bytes.readBigInt64BE(at + AbortEntry.lastStableOffset),
    };
    report.show('abort', abort, labelled);
    if (abort.version !== 0) report.damage(at, `an entry has the unknown version ${abort.version}`);
    else if (abort.firstOffset > abort.lastOffset) report.damage(at, 'a transaction ends before it begins');
    if (report.isFull) await report.flush();
  }
}

export async function dumpSnapshot(file: ReadOnlyFile, report: Report): Promise<void> {
  const bytes = await file.readAll();
  const problem = snapshotProblem(bytes);
  if (problem !== undefined) {
    report.damage(0, `the snapshot ${problem}`);
    return;
  }
  for (let index = 0; index < bytes.readUInt32BE(Header.count); index++) {
    showProducer(bytes.subarray(Header.bytes + index * SnapshotEntry.bytes), report);
    if (report.isFull) await report.flush();
  }
}

function snapshotProblem(bytes: Buffer): string | undefined {
  if (bytes.length < Header.bytes) return `has ${bytes.length} bytes, which is less than its header`;
  const version = bytes.readInt16BE(Header.version);
  if (version !== VERSION) return `has the unknown version ${version}`;
  if (bytes.readUInt32BE(Header.crc) !== crc32c(bytes.subarray(Header.count))) return "doesn't match its checksum";
  const count = bytes.readUInt32BE(Header.count);
  return Header.bytes + count * SnapshotEntry.bytes > bytes.length
    ? `is too short for its ${count} entries`
    : undefined;
}

function showProducer(entry: Buffer, report: Report): void {
  const transactionStart = entry.readBigInt64BE(SnapshotEntry.transactionStartOffset);
  const timestamp = entry.readBigInt64BE(SnapshotEntry.timestamp);
  const producer = {
    producerId: entry.readBigInt64BE(SnapshotEntry.producerId),
    producerEpoch: entry.readInt16BE(SnapshotEntry.epoch),
    coordinatorEpoch: entry.readInt32BE(SnapshotEntry.coordinatorEpoch),
    currentTxnFirstOffset: transactionStart < 0 ? null : transactionStart,
    lastTimestamp: timestamp,
  };
  const lastSequence = entry.readInt32BE(SnapshotEntry.lastSequence);
  const lastOffset = entry.readBigInt64BE(SnapshotEntry.lastOffset);
  const offsetDelta = entry.readInt32BE(SnapshotEntry.offsetDelta);
  const firstSequence = (lastSequence - offsetDelta + SEQUENCE_MODULUS) % SEQUENCE_MODULUS;
  const batch = lastOffset < 0 ? null : { firstSequence, lastSequence, lastOffset, offsetDelta, timestamp };
  report.show('producer', { ...producer, batch }, () => {
    const start = labelled({ ...producer, currentTxnFirstOffset: optionalLong(producer.currentTxnFirstOffset) });
    return `${start} ${labelled(batch ?? {})}`;
  });
}

function labelled(fields: Readonly<Record<string, string | number | bigint>>): string {
  return Object.entries(fields)
    .map(([name, value]) => `${name}: ${value}`)
    .join(' ');
}
