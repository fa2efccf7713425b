import type { FileRegion } from '../ports/disk';
import { ErrorCode } from '../protocol/error-codes';
import { BATCH_HEADER_BYTES } from '../protocol/records/batch-header';
import { findBatch, type FoundBatch } from './batch-search';
import type { LogState } from './log-state';
import type { LogTail } from './log-tail';
import type { Segment } from './segment';
import { spotCheck } from './spot-check';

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

/** Those that held when the read began. */
interface ReadBounds {
  readonly segment: Segment;
  readonly maxBytes: number;
  readonly atLeastOneBatch: boolean;
  /** Where the readable bytes end, counted from the start of the segment. It may lie in a later one. */
  readonly limitPosition: number;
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
    if (offset >= (upTo === 'log-end' ? state.endOffset : state.committed.offset)) return CAUGHT_UP;
    const segment = state.segmentFrom(offset);
    if (segment === undefined) return CAUGHT_UP;
    const limitPosition = (upTo === 'log-end' ? state.endByte : state.committed.byte) - segment.startByte;
    if (limitPosition <= 0) return CAUGHT_UP;
    if (maxBytes < BATCH_HEADER_BYTES && !atLeastOneBatch) return NO_ROOM;

    const bounds: ReadBounds = { segment, maxBytes, atLeastOneBatch, limitPosition };
    const recent = tail.batchHolding(offset);
    if (recent !== undefined) return answer(bounds, recent.startByte - segment.startByte, recent.sizeBytes);
    const found = withGapChecked(findBatch(segment, offset, this.window), segment, offset);
    if (!(found instanceof Promise)) return answer(bounds, found.position, found.sizeBytes);
    const { truncationCount } = state;
    return found.then(({ position, sizeBytes }) =>
      state.truncationCount === truncationCount
        ? answer(bounds, position, sizeBytes)
        : emptyRead(ErrorCode.NOT_LEADER_OR_FOLLOWER),
    );
  }
}

/** A repair leaves gaps, but so does a flipped bit in a batch's offset, and the reader would then skip records. */
function withGapChecked(
  found: FoundBatch | Promise<FoundBatch>,
  segment: Segment,
  offset: number,
): FoundBatch | Promise<FoundBatch> {
  if (found instanceof Promise) return found.then((batch) => withGapChecked(batch, segment, offset));
  return found.baseOffset <= offset ? found : spotCheck(segment, offset).then(() => found);
}

function answer(
  { segment, maxBytes, atLeastOneBatch, limitPosition }: ReadBounds,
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
