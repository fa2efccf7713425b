import type { Crc32c } from '../ports/checksum';
import { progressFromWords, progressToWords, type CleaningProgress } from './compaction/progress';
import type { SegmentSummary } from './segment';

/** A log as it was at its recovery point: the end of the last of these segments. All of it was synced. */
export interface Checkpoint {
  /** Then there is a snapshot, named by the recovery point. */
  readonly hasProducers: boolean;
  readonly highWatermark: number;
  /** How many of the segments' last bytes are above the watermark. */
  readonly uncommittedBytes: number;
  readonly cleaning: CleaningProgress;
  readonly segments: readonly SegmentSummary[];
}

const COLUMNS = [
  'baseOffset',
  'endOffset',
  'sizeBytes',
  'firstTimestamp',
  'maxTimestamp',
  'maxTimestampOffset',
  'lastIndexedPosition',
  'offsetIndexBytes',
  'offsetIndexCrc',
  'timeIndexBytes',
  'timeIndexCrc',
  'abortIndexBytes',
  'abortIndexCrc',
  'firstAbortedOffset',
] as const satisfies readonly (keyof SegmentSummary)[];

const WITH_PRODUCERS = 'producers';

/** Lines of text: the CRC of the rest; producers, watermark and cleaning; and the columns of each segment. */
export function encodeCheckpoint(checkpoint: Checkpoint, crc32c: Crc32c): Buffer {
  const { hasProducers, highWatermark, uncommittedBytes, cleaning, segments } = checkpoint;
  const rows = segments.map((segment) => COLUMNS.map((column) => segment[column]).join(' '));
  const producers = hasProducers ? WITH_PRODUCERS : 'no-producers';
  const head = [producers, highWatermark, uncommittedBytes, ...progressToWords(cleaning)].join(' ');
  const body = `${head}\n${rows.join('\n')}\n`;
  return Buffer.from(`${crc32c(Buffer.from(body))}\n${body}`);
}

/** Undefined when it is damaged. */
export function decodeCheckpoint(content: Buffer, crc32c: Crc32c): Checkpoint | undefined {
  const [crc, head = '', ...rows] = content.toString('latin1').trimEnd().split('\n');
  if (rows.length === 0 || crc !== String(crc32c(content.subarray(content.indexOf('\n') + 1)))) return undefined;
  const [producers, highWatermark = 0, uncommittedBytes = 0, ...cleaning] = head.split(' ');
  return {
    hasProducers: producers === WITH_PRODUCERS,
    highWatermark: Number(highWatermark),
    uncommittedBytes: Number(uncommittedBytes),
    cleaning: progressFromWords(cleaning),
    segments: rows.map(decodeRow),
  };
}

function decodeRow(row: string): SegmentSummary {
  const values = row.split(' ');
  const entries = COLUMNS.map((column, index) => [column, Number(values[index])]);
  return Object.fromEntries(entries) as Record<(typeof COLUMNS)[number], number>;
}
