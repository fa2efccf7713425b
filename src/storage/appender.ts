import { ErrorCode } from '../protocol/error-codes';
import {
  baseOffsetOf,
  BATCH_HEADER_BYTES,
  batchSizeOf,
  hasValidCrc,
  lastOffsetOf,
  leaderEpochOf,
  recordCountOf,
  stampBatch,
} from '../protocol/records/batch-header';
import { trimLeadingFiller } from '../protocol/records/empty-batch';
import { acceptedAppend, refusedAppend, type AppendResult } from './append-result';
import { isPlausibleHeader } from './batch-scan';
import type { LogParts } from './log-parts';
import { hasFault } from './storage-errors';

const DISK_FULL = "The broker's disk is full";

/** Puts batches at the end of an open log. What the log knows changes only after the write. */
export class Appender {
  /** Of the last batch that was left for another fetch because of its epoch. */
  private doubtedOffset = -1;

  constructor(
    private readonly parts: LogParts,
    private readonly onRolled: () => void,
  ) {}

  asLeader(batch: Buffer, leaderEpoch: number): AppendResult {
    const { state, onError } = this.parts;
    const { config, folder, host } = state.context;
    if (batch.length > config.segmentBytes) {
      const message = `The batch has ${batch.length} bytes, and segment.bytes allows ${config.segmentBytes}`;
      return refusedAppend(ErrorCode.RECORD_LIST_TOO_LARGE, message);
    }
    const answer = state.producers.answerInsteadOfAppend(batch);
    if (answer !== undefined) return answer;
    if (folder.reserve.isSpent) return refusedAppend(ErrorCode.KAFKA_STORAGE_ERROR, DISK_FULL);

    const nowMs = host.clock.nowMs();
    stampBatch(batch, 0, state.endOffset, leaderEpoch);
    try {
      this.rollIfDue(batch, 0, nowMs);
      this.append(batch, 0, batch.length, nowMs);
    } catch (error) {
      return refusedAppend(onError(error), hasFault(error, 'full') ? DISK_FULL : "The broker can't write to its disk");
    }
    return acceptedAppend(batch);
  }

  /** Returns the bytes that it appended. Whatever needs a decision, a refusal included, is left for `asLeader`. */
  runAsLeader(batches: Buffer, leaderEpoch: number): number {
    const { state, roller, onError } = this.parts;
    const { config, folder, host } = state.context;
    if (folder.reserve.isSpent) return 0;
    const nowMs = host.clock.nowMs();
    const routineBytes = state.producers.routineBytesOf(batches);
    let end = 0;
    for (let offset = state.endOffset; end < routineBytes; end += batchSizeOf(batches, end)) {
      stampBatch(batches, end, offset, leaderEpoch);
      if (batchSizeOf(batches, end) > config.segmentBytes || roller.isDueBefore(batches, 0, end, nowMs)) break;
      offset = lastOffsetOf(batches, end) + 1;
    }
    try {
      if (end > 0) this.append(batches, 0, end, nowMs);
      return end;
    } catch (error) {
      // The first few may still fit.
      if (!hasFault(error, 'full')) onError(error);
      return 0;
    }
  }

  /** No rule of the leader's is applied again: whatever it holds, we must. */
  asFollower(batches: Buffer): ErrorCode {
    const { state, onError } = this.parts;
    const { folder, host } = state.context;
    trimLeadingFiller(batches, state.endOffset, host.crc32c);
    const { soundBytes, errorCode } = this.check(batches);
    if (soundBytes > 0 && folder.reserve.isSpent) return ErrorCode.KAFKA_STORAGE_ERROR;
    const nowMs = host.clock.nowMs();
    try {
      for (let from = 0; from < soundBytes;) {
        this.rollIfDue(batches, from, nowMs);
        const to = this.endOfRun(batches, from, soundBytes, nowMs);
        this.append(batches, from, to, nowMs);
        from = to;
      }
    } catch (error) {
      return onError(error);
    }
    return errorCode;
  }

  /** How many of the bytes are whole batches that may follow the log end, and what is wrong with the next. */
  private check(batches: Buffer): { soundBytes: number; errorCode: ErrorCode } {
    const { state } = this.parts;
    let nextOffset = state.endOffset;
    let epoch = state.epochs.epochAt(nextOffset - 1);
    let at = 0;
    for (; at + BATCH_HEADER_BYTES <= batches.length; at += batchSizeOf(batches, at)) {
      if (!isPlausibleHeader(batches, at, Infinity)) return { soundBytes: at, errorCode: ErrorCode.CORRUPT_MESSAGE };
      if (at + batchSizeOf(batches, at) > batches.length) break;
      const endOffset = lastOffsetOf(batches, at) + 1;
      if (
        !hasValidCrc(batches, at, state.context.host.crc32c) ||
        !Number.isSafeInteger(endOffset) ||
        baseOffsetOf(batches, at) < 0
      ) {
        return { soundBytes: at, errorCode: ErrorCode.CORRUPT_MESSAGE };
      }
      if (baseOffsetOf(batches, at) < nextOffset && !(at === 0 && state.isFirstBatch(batches, at))) {
        return { soundBytes: at, errorCode: ErrorCode.OFFSET_OUT_OF_RANGE };
      }
      if (at > 0 && baseOffsetOf(batches, at) > nextOffset && !isBorneOutByNext(batches, at)) break;
      if (leaderEpochOf(batches, at) < epoch && !this.isSeenAgain(baseOffsetOf(batches, at))) break;
      nextOffset = endOffset;
      epoch = leaderEpochOf(batches, at);
    }
    return { soundBytes: at, errorCode: ErrorCode.NONE };
  }

  /**
   * An epoch that goes back may be zeros from a cut (see `cutFile`), which no second reply repeats.
   * It can also be real, after metadata was restored from a backup.
   */
  private isSeenAgain(baseOffset: number): boolean {
    const wasDoubted = this.doubtedOffset === baseOffset;
    this.doubtedOffset = baseOffset;
    return wasDoubted;
  }

  /** The end of the batches that can share one write with the one at `from`. */
  private endOfRun(batches: Buffer, from: number, soundBytes: number, nowMs: number): number {
    for (let at = from; ;) {
      const nextOffset = lastOffsetOf(batches, at) + 1;
      at += batchSizeOf(batches, at);
      if (at === soundBytes || baseOffsetOf(batches, at) !== nextOffset) return at;
      if (this.parts.roller.isDueBefore(batches, from, at, nowMs)) return at;
    }
  }

  private rollIfDue(buffer: Buffer, at: number, nowMs: number): void {
    const { state, roller } = this.parts;
    const baseOffset = baseOffsetOf(buffer, at);
    if (baseOffset <= state.endOffset && !roller.isDueBefore(buffer, at, at, nowMs)) return;
    roller.roll(baseOffset);
    this.onRolled();
  }

  private append(buffer: Buffer, from: number, to: number, nowMs: number): void {
    const { state, tail, flusher } = this.parts;
    const { file, sizeBytes, endOffset } = state.active;
    try {
      file.writeSync(buffer, from, to - from, sizeBytes);
    } catch (error) {
      if (hasFault(error, 'full')) file.truncate(sizeBytes);
      throw error;
    }
    for (let at = from; at < to; at += batchSizeOf(buffer, at)) {
      state.addBatch(buffer, at, nowMs);
      // A consumer's read must see that a batch is empty, which the tail doesn't tell.
      if (recordCountOf(buffer, at) === 0) tail.restartAt(state.endOffset, state.endByte);
      else tail.addBatch(state.endOffset, state.endByte);
    }
    flusher.admit(endOffset);
  }
}

/**
 * No checksum covers a batch's offset, so a gap before it may be damage. If the next batch doesn't show otherwise, it is
 * left for a fetch that begins there, which the leader checks.
 */
function isBorneOutByNext(batches: Buffer, at: number): boolean {
  const nextAt = at + batchSizeOf(batches, at);
  return nextAt + BATCH_HEADER_BYTES <= batches.length && baseOffsetOf(batches, nextAt) > lastOffsetOf(batches, at);
}
