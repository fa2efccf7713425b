import type { FileRegion } from '../ports/disk';
import { ErrorCode } from '../protocol/error-codes';
import { baseOffsetOf, BATCH_HEADER_BYTES, batchSizeOf, lastOffsetOf } from '../protocol/records/batch-header';
import { isPlausibleHeader } from './batch-scan';
import type { LogState } from './log-state';
import type { LogTail } from './log-tail';
import type { Segment } from './segment';

/** The most that one look for a batch's header reads. */
export const SEARCH_WINDOW_BYTES = 32 * 1024;

export type ReadLimit = 'high-watermark' | 'log-end';

export interface ReadResult {
  readonly errorCode: ErrorCode;
  /** Already retained: the caller releases its file. Null when there is nothing to read, or no batch fits. */
  readonly region: FileRegion | null;
  /** Readable bytes follow the region, in its segment or the next. */
  readonly hasMore: boolean;
}

export function emptyRead(errorCode: ErrorCode): ReadResult {
  return { errorCode, region: null, hasMore: false };
}

const CAUGHT_UP = emptyRead(ErrorCode.NONE);
const NO_ROOM: ReadResult = { ...CAUGHT_UP, hasMore: true };

/** One read, with the bounds that held when it began. */
interface Search {
  readonly segment: Segment;
  readonly offset: number;
  readonly maxBytes: number;
  readonly atLeastOneBatch: boolean;
  /** Where the readable bytes end, counted from the start of the segment. It may lie in a later one. */
  readonly limitPosition: number;
  /** The batch starts at one of these positions or between them. */
  from: number;
  to: number;
}

/** Finds the bytes that answer a fetch. It throws, or rejects with, a DiskError. */
export class LogReader {
  /** `window` is shared by all logs, for reads on the event loop. */
  constructor(
    private readonly state: LogState,
    private readonly tail: LogTail,
    private readonly window: Buffer,
  ) {}

  read(offset: number, maxBytes: number, atLeastOneBatch: boolean, upTo: ReadLimit): ReadResult | Promise<ReadResult> {
    const { state, tail } = this;
    if (offset < state.startOffset || offset > state.endOffset) return emptyRead(ErrorCode.OFFSET_OUT_OF_RANGE);
    if (offset >= (upTo === 'log-end' ? state.endOffset : tail.highWatermark)) return CAUGHT_UP;
    const segment = state.segmentFrom(offset);
    if (segment === undefined) return CAUGHT_UP;
    const limitPosition = (upTo === 'log-end' ? state.endByte : tail.highWatermarkByte) - segment.startByte;
    if (limitPosition <= 0) return CAUGHT_UP;
    if (maxBytes < BATCH_HEADER_BYTES && !atLeastOneBatch) return NO_ROOM;

    const search: Search = { segment, offset, maxBytes, atLeastOneBatch, limitPosition, from: 0, to: 0 };
    const recent = tail.batchHolding(offset);
    if (recent !== undefined) return answer(search, recent.startByte - segment.startByte, recent.sizeBytes);
    if (!segment.isIndexLoadedFor(offset)) return segment.loadIndex().then(() => this.find(search));
    return this.find(search);
  }

  private find(search: Search): ReadResult | Promise<ReadResult> {
    const { file } = search.segment;
    ({ from: search.from, to: search.to } = search.segment.positionsAround(search.offset));
    while (true) {
      const length = windowBytes(search);
      if (!file.isCached(search.from, length)) return findOffLoop(search);
      const result = walkHeaders(search, this.window, file.readSync(this.window, 0, length, search.from));
      if (result !== undefined) return result;
    }
  }
}

async function findOffLoop(search: Search): Promise<ReadResult> {
  const window = Buffer.allocUnsafe(windowBytes(search));
  while (true) {
    const length = Math.min(window.length, windowBytes(search));
    const result = walkHeaders(search, window, await search.segment.file.read(window, 0, length, search.from));
    if (result !== undefined) return result;
  }
}

function windowBytes({ segment, from, to }: Search): number {
  const endPosition = Math.min(Math.max(from, to) + BATCH_HEADER_BYTES, segment.sizeBytes);
  return Math.min(SEARCH_WINDOW_BYTES, endPosition - from);
}

/** The window holds the bytes at `search.from`. Undefined, with that moved on, when the batch is further along. */
function walkHeaders(search: Search, window: Buffer, filledBytes: number): ReadResult | undefined {
  const { segment } = search;
  if (filledBytes < BATCH_HEADER_BYTES) throw segment.damageAt(search.from, 'a batch is missing');
  for (let at = 0; at + BATCH_HEADER_BYTES <= filledBytes;) {
    const lastOffset = lastOffsetOf(window, at);
    const isInSegment = baseOffsetOf(window, at) >= segment.baseOffset && lastOffset < segment.endOffset;
    if (!isInSegment || !isPlausibleHeader(window, at, segment.sizeBytes - search.from)) {
      throw segment.damageAt(search.from, "a batch's header makes no sense");
    }
    const sizeBytes = batchSizeOf(window, at);
    if (lastOffset >= search.offset) return answer(search, search.from, sizeBytes);
    at += sizeBytes;
    search.from += sizeBytes;
  }
  return undefined;
}

function answer(
  { segment, maxBytes, atLeastOneBatch, limitPosition }: Search,
  position: number,
  firstBatchBytes: number,
): ReadResult {
  if (position >= limitPosition) return CAUGHT_UP;
  if (firstBatchBytes > maxBytes && !atLeastOneBatch) return NO_ROOM;
  const end = Math.min(position + Math.max(maxBytes, firstBatchBytes), segment.sizeBytes, limitPosition);
  const { file } = segment;
  file.retain();
  const region = { file, position, length: end - position };
  return { errorCode: ErrorCode.NONE, region, hasMore: end < limitPosition };
}
