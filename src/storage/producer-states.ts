import { ErrorCode } from '../protocol/error-codes';
import {
  baseSequenceOf,
  lastOffsetDeltaOf,
  lastOffsetOf,
  lastSequenceOf,
  maxTimestampOf,
  producerEpochOf,
  producerIdOf,
} from '../protocol/records/batch-header';
import { refusedAppend, type AppendResult } from './append-result';

/** A producer has at most this many batches in flight, so a retry is one of them. */
export const REMEMBERED_BATCHES = 5;
const MAX_SEQUENCE = 2 ** 31 - 1;
export const MAX_PRODUCERS_PER_LOG = 10_000;
/** Many at once, which spreads the cost of sorting. */
const EVICTED_AT_ONCE = MAX_PRODUCERS_PER_LOG / 10;

export interface WrittenBatch {
  lastSequence: number;
  lastOffset: number;
  offsetDelta: number;
  timestamp: number;
}

export interface ProducerState {
  epoch: number;
  /** By the broker's clock: a producer that sends old timestamps is still alive. */
  lastWriteMs: number;
  /** Oldest first, and never empty. */
  batches: WrittenBatch[];
}

/** What a log knows of its idempotent producers. It doesn't depend on their records still being there. */
export class ProducerStates {
  constructor(readonly byId = new Map<number, ProducerState>()) {}

  /** The answer for a batch that must not be written: a retry, or one out of turn. Changes nothing. */
  answerInsteadOfAppend(batch: Buffer): AppendResult | undefined {
    const id = producerIdOf(batch, 0);
    const state = id < 0 ? undefined : this.byId.get(id);
    if (state === undefined) return undefined;
    const epoch = producerEpochOf(batch, 0);
    if (epoch < state.epoch) {
      const message = `Producer ${id} sent epoch ${epoch}, but has already written in epoch ${state.epoch}`;
      return refusedAppend(ErrorCode.INVALID_PRODUCER_EPOCH, message);
    }
    let expectedSequence = 0;
    if (epoch === state.epoch) {
      const lastSequence = lastSequenceOf(batch, 0);
      const offsetDelta = lastOffsetDeltaOf(batch, 0);
      for (const written of state.batches) {
        if (written.lastSequence === lastSequence && written.offsetDelta === offsetDelta) return firstAnswer(written);
        expectedSequence = written.lastSequence === MAX_SEQUENCE ? 0 : written.lastSequence + 1;
      }
    }
    const sequence = baseSequenceOf(batch, 0);
    if (sequence === expectedSequence) return undefined;
    const message = `Producer ${id} sent sequence ${sequence} in epoch ${epoch}, where ${expectedSequence} comes next`;
    return refusedAppend(ErrorCode.OUT_OF_ORDER_SEQUENCE_NUMBER, message);
  }

  /** Takes note of a batch that is in the log. */
  addBatch(buffer: Buffer, at: number, nowMs: number): void {
    const id = producerIdOf(buffer, at);
    if (id < 0) return;
    const epoch = producerEpochOf(buffer, at);
    let state = this.byId.get(id);
    if (state?.epoch !== epoch) {
      if (state === undefined && this.byId.size >= MAX_PRODUCERS_PER_LOG) this.evictIdlest();
      state = { epoch, lastWriteMs: nowMs, batches: [] };
      this.byId.set(id, state);
    }
    const oldest = state.batches.length === REMEMBERED_BATCHES ? state.batches.shift() : undefined;
    const written = oldest ?? { lastSequence: 0, lastOffset: 0, offsetDelta: 0, timestamp: 0 };
    written.lastSequence = lastSequenceOf(buffer, at);
    written.lastOffset = lastOffsetOf(buffer, at);
    written.offsetDelta = lastOffsetDeltaOf(buffer, at);
    written.timestamp = maxTimestampOf(buffer, at);
    state.batches.push(written);
    state.lastWriteMs = nowMs;
  }

  forgetIdleSince(cutoffMs: number): void {
    for (const [id, state] of this.byId) if (state.lastWriteMs <= cutoffMs) this.byId.delete(id);
  }

  private evictIdlest(): void {
    const lastOffset = (state: ProducerState): number => state.batches.at(-1)?.lastOffset ?? -1;
    const idlestFirst = [...this.byId].sort(([, left], [, right]) => lastOffset(left) - lastOffset(right));
    for (const [id] of idlestFirst.slice(0, EVICTED_AT_ONCE)) this.byId.delete(id);
  }
}

function firstAnswer({ lastOffset, offsetDelta, timestamp }: WrittenBatch): AppendResult {
  const baseOffset = lastOffset - offsetDelta;
  return { errorCode: ErrorCode.NONE, errorMessage: null, baseOffset, lastOffset, logAppendTimeMs: timestamp };
}
