import type { Crc32c } from '../ports/checksum';
import { progressFromWords, progressToWords, type CleaningProgress } from './compaction/progress';
import { MAX_RELATIVE_OFFSET, type SegmentSummary } from './segment';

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
/** Index entries hold positions in 31 bits. */
const MAX_FILE_BYTES = 2 ** 31 - 1;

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
  const checkpoint = {
    hasProducers: producers === WITH_PRODUCERS,
    highWatermark: Number(highWatermark),
    uncommittedBytes: Number(uncommittedBytes),
    cleaning: progressFromWords(cleaning),
    segments: rows.map(decodeRow),
  };
  return isCoherent(checkpoint) ? checkpoint : undefined;
}

/** A checksum shows only that the text is as it was written, and a script or a person may have written it. */
function isCoherent({ highWatermark, uncommittedBytes, segments }: Checkpoint): boolean {
  const isWithin = (value: number, least: number, most: number): boolean =>
    Number.isSafeInteger(value) && value >= least && value <= most;
  let lastEndOffset = 0;
  for (const segment of segments) {
    const { baseOffset, endOffset, sizeBytes, offsetIndexBytes, timeIndexBytes, abortIndexBytes } = segment;
    const isSound =
      COLUMNS.every((column) => Number.isInteger(segment[column])) &&
      isWithin(baseOffset, lastEndOffset, Infinity) &&
      isWithin(endOffset, baseOffset, baseOffset + MAX_RELATIVE_OFFSET + 1) &&
      isWithin(segment.lastIndexedPosition, 0, sizeBytes) &&
      isWithin(segment.maxTimestampOffset, -1, endOffset) &&
      [sizeBytes, offsetIndexBytes, timeIndexBytes, abortIndexBytes].every((bytes) =>
        isWithin(bytes, 0, MAX_FILE_BYTES),
      );
    if (!isSound) return false;
    lastEndOffset = endOffset;
  }
  return isWithin(highWatermark, 0, lastEndOffset) && Number.isSafeInteger(uncommittedBytes);
}

function decodeRow(row: string): SegmentSummary {
  const values = row.split(' ');
  const entries = COLUMNS.map((column, index) => [column, Number(values[index])]);
  return Object.fromEntries(entries) as Record<(typeof COLUMNS)[number], number>;
}
