import type { Crc32c } from '../ports/checksum';
import type { DiskFile } from '../ports/disk';
import { baseOffsetOf, BATCH_HEADER_BYTES, batchSizeOf, lastOffsetOf } from '../protocol/records/batch-header';
import { isPlausibleHeader, scanBatches } from './batch-scan';

const SEARCH_BYTES = 64 * 1024;

/** From `from` up to, and not including, `to`. */
export interface Span {
  readonly from: number;
  to: number;
}

export interface Salvage {
  readonly wholeBytes: Span[];
  readonly damagedBytes: Span[];
  readonly wholeOffsets: Span[];
}

/** The parts of `all` that none of the spans, which are in order, covers. */
export function gapsIn(all: Span, spans: readonly Span[]): Span[] {
  const gaps: Span[] = [];
  let from = all.from;
  for (const span of [...spans, { from: all.to, to: all.to }]) {
    if (span.from > from) gaps.push({ from, to: span.from });
    from = Math.max(from, span.to);
  }
  return gaps;
}

/**
 * Finds every whole batch in a segment's file, those after damage too. `offsets` are those that it may hold,
 * but the first batch of a log's first segment may begin below them.
 */
export async function salvageSegment(
  file: DiskFile,
  offsets: Span,
  isFirstSegment: boolean,
  crc32c: Crc32c,
): Promise<Salvage> {
  const fileBytes = file.size();
  const wholeBytes: Span[] = [];
  const wholeOffsets: Span[] = [];
  let nextOffset = offsets.from;

  const fits = (buffer: Buffer, at: number, position: number): boolean =>
    (isFirstSegment && position === 0 ? lastOffsetOf(buffer, at) : baseOffsetOf(buffer, at)) >= nextOffset &&
    lastOffsetOf(buffer, at) < offsets.to;

  /** The first position, from the given one to `last`, where a batch that fits seems to start. */
  const findHeader = async (first: number, last: number): Promise<{ position: number; offset: number } | undefined> => {
    const buffer = Buffer.allocUnsafe(Math.min(SEARCH_BYTES, last - first + 1) + BATCH_HEADER_BYTES - 1);
    for (let start = first; start <= last; start += SEARCH_BYTES) {
      const filledBytes = await file.read(buffer, 0, buffer.length, start);
      for (let at = 0; at + BATCH_HEADER_BYTES <= filledBytes; at++) {
        if (!isPlausibleHeader(buffer, at, fileBytes - start - at) || !fits(buffer, at, start + at)) continue;
        return { position: start + at, offset: baseOffsetOf(buffer, at) };
      }
    }
    return undefined;
  };

  const take = async (buffer: Buffer, at: number, position: number): Promise<boolean> => {
    if (!fits(buffer, at, position)) return false;
    const batchOffsets = { from: baseOffsetOf(buffer, at), to: lastOffsetOf(buffer, at) + 1 };
    const batchBytes = { from: position, to: position + batchSizeOf(buffer, at) };
    // The CRC doesn't cover the offset. One that was damaged upwards shows by overtaking the next batch's.
    const following = batchOffsets.from > nextOffset ? await findHeader(batchBytes.to, batchBytes.to) : undefined;
    if (following !== undefined && following.offset < batchOffsets.to) return false;
    extend(wholeOffsets, batchOffsets);
    extend(wholeBytes, batchBytes);
    nextOffset = batchOffsets.to;
    return true;
  };

  for (let from = 0; from < fileBytes;) {
    const { position } = await scanBatches({ file }, { from, to: fileBytes }, crc32c, take);
    from = (await findHeader(position + 1, fileBytes))?.position ?? fileBytes;
  }
  return { wholeBytes, wholeOffsets, damagedBytes: gapsIn({ from: 0, to: fileBytes }, wholeBytes) };
}

function extend(spans: Span[], span: Span): void {
  const last = spans.at(-1);
  if (last?.to === span.from) last.to = span.to;
  else spans.push(span);
}
