import {
  baseOffsetOf,
  BATCH_HEADER_BYTES,
  batchSizeOf,
  lastOffsetOf,
  recordCountOf,
} from '../protocol/records/batch-header';
import { isPlausibleHeader } from './batch-scan';
import type { Segment } from './segment';

/** The most that one look for a batch's header reads. */
export const SEARCH_WINDOW_BYTES = 32 * 1024;

export interface FoundBatch {
  readonly baseOffset: number;
  readonly position: number;
  readonly sizeBytes: number;
  readonly isEmpty: boolean;
}

interface Search {
  readonly segment: Segment;
  readonly offset: number;
  /** The batch starts at one of these positions or between them. */
  from: number;
  readonly to: number;
}

/**
 * The batch that holds the offset, or else the next one, which the segment must have. It throws, or rejects with,
 * a DiskError. `window` is for reads on the event loop, of `SEARCH_WINDOW_BYTES`.
 */
export function findBatch(segment: Segment, offset: number, window: Buffer): FoundBatch | Promise<FoundBatch> {
  if (segment.isIndexLoadedFor(offset)) return findFromIndex(segment, offset, window);
  return segment.loadIndex().then(() => findFromIndex(segment, offset, window));
}

function findFromIndex(segment: Segment, offset: number, window: Buffer): FoundBatch | Promise<FoundBatch> {
  const { file } = segment;
  const { from, to } = segment.positionsAround(offset);
  const search: Search = { segment, offset, from, to };
  while (true) {
    const length = windowBytes(search);
    if (!file.isCached(search.from, length)) return findOffLoop(search);
    const found = walkHeaders(search, window, file.readSync(window, 0, length, search.from));
    if (found !== undefined) return found;
  }
}

async function findOffLoop(search: Search): Promise<FoundBatch> {
  const window = Buffer.allocUnsafe(windowBytes(search));
  while (true) {
    const length = Math.min(window.length, windowBytes(search));
    const found = walkHeaders(search, window, await search.segment.file.read(window, 0, length, search.from));
    if (found !== undefined) return found;
  }
}

function windowBytes({ segment, from, to }: Search): number {
  const endPosition = Math.min(Math.max(from, to) + BATCH_HEADER_BYTES, segment.sizeBytes);
  return Math.min(SEARCH_WINDOW_BYTES, endPosition - from);
}

/** The window holds the bytes at `search.from`. Undefined, with that moved on, when the batch is further along. */
function walkHeaders(search: Search, window: Buffer, filledBytes: number): FoundBatch | undefined {
  const { segment } = search;
  if (filledBytes < BATCH_HEADER_BYTES) throw segment.damageAt(search.from, 'a batch is missing');
  for (let at = 0; at + BATCH_HEADER_BYTES <= filledBytes;) {
    const lastOffset = lastOffsetOf(window, at);
    const baseOffset = baseOffsetOf(window, at);
    const isInSegment = segment.spans(lastOffset) && (baseOffset >= segment.baseOffset || search.from === 0);
    if (!isInSegment || !isPlausibleHeader(window, at, segment.sizeBytes - search.from)) {
      throw segment.damageAt(search.from, "a batch's header makes no sense");
    }
    const sizeBytes = batchSizeOf(window, at);
    if (lastOffset >= search.offset)
      return { baseOffset, position: search.from, sizeBytes, isEmpty: recordCountOf(window, at) === 0 };
    at += sizeBytes;
    search.from += sizeBytes;
  }
  return undefined;
}
