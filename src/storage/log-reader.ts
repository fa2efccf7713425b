import type { FileRegion } from '../ports/disk';
import { ErrorCode } from '../protocol/error-codes';
import { BATCH_HEADER_BYTES } from '../protocol/records/batch-header';
import { findBatch, type FoundBatch } from './batch-search';
import { offsetPastEmptyBatches } from './empty-skip';
import type { LogState } from './log-state';
import type { LogTail } from './log-tail';
import type { Segment } from './segment';
import { spotCheck } from './spot-check';
import { ClosedError } from './storage-errors';
import type { AbortedTransaction } from './transactions/abort-index';
import { abortedBetween } from './transactions/aborted-between';

export type ReadLimit = 'last-stable' | 'high-watermark' | 'log-end';

export interface ReadResult {
  readonly errorCode: ErrorCode;
  /** Already retained: the caller releases its file. Null when there is nothing to read, or no batch fits. */
  readonly region: FileRegion | null;
  /** Readable bytes follow the region, in its segment or the next. */
  readonly hasMore: boolean;
  /** With a region that ends by the last stable offset: at least the aborted transactions that overlap it. */
  readonly aborted?: readonly AbortedTransaction[];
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

interface ReadRequest {
  readonly maxBytes: number;
  readonly atLeastOneBatch: boolean;
  readonly upTo: ReadLimit;
  /** For consumers: some take a reply with only empty batches for no reply, and would ask for it for ever. */
  readonly skipsEmpty: boolean;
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
    return this.readFrom(offset, { maxBytes, atLeastOneBatch, upTo, skipsEmpty: upTo !== 'log-end' });
  }

  private readFrom(offset: number, request: ReadRequest): ReadResult | Promise<ReadResult> {
    const { state } = this;
    const { upTo } = request;
    if (offset < state.startOffset || offset > state.endOffset) return emptyRead(ErrorCode.OFFSET_OUT_OF_RANGE);
    if (upTo === 'last-stable') return this.readStable(offset, request);
    if (offset >= (upTo === 'log-end' ? state.endOffset : state.committed.offset)) return CAUGHT_UP;
    return this.readBelow(upTo === 'log-end' ? state.endByte : state.committed.byte, offset, request);
  }

  /** The records and the aborted transactions share one bound, taken before either leaves the loop. */
  private readStable(offset: number, request: ReadRequest): ReadResult | Promise<ReadResult> {
    const { state } = this;
    const { lastStableOffset } = state;
    const segment = offset < lastStableOffset ? state.segmentFrom(offset) : undefined;
    if (segment === undefined) return CAUGHT_UP;
    const offsets = { from: offset, to: Math.min(lastStableOffset, segment.endOffset) };
    const result = this.readBelow(state.stableByte, offset, request);
    if (result instanceof Promise) return result.then((settled) => this.withAborted(settled, segment, offsets));
    return this.withAborted(result, segment, offsets);
  }

  private withAborted(
    result: ReadResult,
    segment: Segment,
    offsets: { readonly from: number; readonly to: number },
  ): ReadResult | Promise<ReadResult> {
    const { state } = this;
    const { region } = result;
    // One that skipped empty batches is a read of its own.
    if (region === null || result.aborted !== undefined) return result;
    const { truncationCount } = state;
    const complete = (aborted: readonly AbortedTransaction[]): ReadResult => {
      // Once the cleaner has replaced the region's segment, the indexes needn't cover what that held.
      if (segment.holdsOpen(region.file) && state.truncationCount === truncationCount) return { ...result, aborted };
      return giveUp(new ClosedError(segment.fileName));
    };
    const giveUp = (error: unknown): never => {
      region.file.release();
      throw error;
    };
    const to = Math.min(offsets.to, segment.index.offsetAfter(region.position + region.length));
    const aborted = abortedBetween(state.segments, offsets.from, to);
    return aborted instanceof Promise ? aborted.then(complete, giveUp) : complete(aborted);
  }

  private readBelow(limitByte: number, offset: number, request: ReadRequest): ReadResult | Promise<ReadResult> {
    const { state, tail } = this;
    const { maxBytes, atLeastOneBatch } = request;
    const segment = state.segmentFrom(offset);
    if (segment === undefined) return CAUGHT_UP;
    const limitPosition = limitByte - segment.startByte;
    if (limitPosition <= 0) return CAUGHT_UP;
    if (maxBytes < BATCH_HEADER_BYTES && !atLeastOneBatch) return NO_ROOM;

    const bounds: ReadBounds = { segment, maxBytes, atLeastOneBatch, limitPosition };
    const recent = tail.batchHolding(offset);
    if (recent !== undefined) return answer(bounds, recent.startByte - segment.startByte, recent.sizeBytes);
    const found = withGapChecked(findBatch(segment, offset, this.window), segment, offset);
    const { truncationCount } = state;
    const answerFrom = ({ position, sizeBytes, isEmpty }: FoundBatch): ReadResult | Promise<ReadResult> => {
      if (state.truncationCount !== truncationCount) return emptyRead(ErrorCode.NOT_LEADER_OR_FOLLOWER);
      if (!isEmpty || !request.skipsEmpty) return answer(bounds, position, sizeBytes);
      const endOffset = request.upTo === 'last-stable' ? state.lastStableOffset : state.committed.offset;
      return offsetPastEmptyBatches(state, { segment, position }, endOffset).then((laterOffset) =>
        state.truncationCount === truncationCount
          ? this.readFrom(Math.max(offset, laterOffset), { ...request, skipsEmpty: false })
          : emptyRead(ErrorCode.NOT_LEADER_OR_FOLLOWER),
      );
    };
    return found instanceof Promise ? found.then(answerFrom) : answerFrom(found);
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
