import type { ReadOnlyFile } from './read-only-file';
import type { Report } from './report';

export interface IndexEntry {
  /** Its position in the index. */
  readonly at: number;
  readonly offset: bigint;
  /** A position in the segment, or a timestamp. */
  readonly value: bigint;
}

export interface IndexFormat {
  readonly type: string;
  readonly valueName: string;
  readonly entryBytes: number;
  read(bytes: Buffer, at: number): readonly [relativeOffset: number, value: bigint];
  lineOf(entry: IndexEntry): string;
}

export const OFFSET_INDEX: IndexFormat = {
  type: 'offset-index',
  valueName: 'position',
  entryBytes: 8,
  read: (bytes, at) => [bytes.readInt32BE(at), BigInt(bytes.readInt32BE(at + 4))],
  lineOf: ({ offset, value }) => `offset: ${offset} position: ${value}`,
};

export const TIME_INDEX: IndexFormat = {
  type: 'time-index',
  valueName: 'timestamp',
  entryBytes: 12,
  read: (bytes, at) => [bytes.readInt32BE(at + 8), bytes.readBigInt64BE(at)],
  lineOf: ({ offset, value }) => `timestamp: ${value} offset: ${offset}`,
};

/** Without the zeros that Kafka sets aside for more. It reports what is wrong with the length or the order. */
export async function entriesOf(
  file: ReadOnlyFile,
  format: IndexFormat,
  baseOffset: bigint,
  report: Report,
): Promise<IndexEntry[]> {
  const bytes = await file.readAll();
  const { entryBytes, valueName } = format;
  const entries: IndexEntry[] = [];
  let previous = { offset: baseOffset - 1n, value: -1n };
  for (const at of entryPositions(bytes, entryBytes, report)) {
    const [relativeOffset, value] = format.read(bytes, at);
    // Timestamp 0 at the first offset is a true entry, if it is the only one.
    if (relativeOffset === 0 && value === 0n && bytes.length > entryBytes) {
      if (await file.isZeroFrom(at)) break;
      if (at > 0) {
        report.damage(at, 'an entry is all zeros, and those after it are not read');
        break;
      }
    }
    const entry = { at, offset: baseOffset + BigInt(relativeOffset), value };
    if (entry.offset <= previous.offset || value <= previous.value) {
      report.damage(at, `the entry with offset ${entry.offset} and ${valueName} ${value} is out of order`);
    }
    entries.push((previous = entry));
  }
  return entries;
}

/** Of the whole entries. A part of one at the end is reported. */
export function* entryPositions(bytes: Buffer, entryBytes: number, report: Report): Generator<number> {
  const partBytes = bytes.length % entryBytes;
  const end = bytes.length - partBytes;
  if (partBytes > 0) report.damage(end, `the last entry has only ${partBytes} of its ${entryBytes} bytes`);
  for (let at = 0; at < end; at += entryBytes) yield at;
}
