import { ErrorCode } from '../protocol/error-codes';
import {
  baseSequenceOf,
  batchSizeOf,
  isControl,
  isTransactional,
  lastOffsetDeltaOf,
  lastOffsetOf,
  lastSequenceOf,
  maxTimestampOf,
  NO_SEQUENCE,
  NO_TIMESTAMP,
  producerEpochOf,
  producerIdOf,
  SEQUENCE_MODULUS,
} from '../protocol/records/batch-header';
import { markerOf } from '../protocol/records/control-batch';
import { refusedAppend, type AppendResult } from './append-result';
import type { AbortedTransaction } from './transactions/abort-index';
import { UnstableTransactions } from './transactions/unstable-transactions';

/** A producer has at most this many batches in flight, so a retry is one of them. */
export const REMEMBERED_BATCHES = 5;
export const MAX_PRODUCERS_PER_LOG = 10_000;
/** Their producers can't be evicted, so this leaves enough that can. */
export const MAX_OPEN_TRANSACTIONS_PER_LOG = MAX_PRODUCERS_PER_LOG / 2;
/** Many at once, which spreads the cost of sorting. */
const EVICTED_AT_ONCE = MAX_PRODUCERS_PER_LOG / 10;

export interface WrittenBatch {
  lastSequence: number;
  lastOffset: number;
  offsetDelta: number;
  timestamp: number;
}

interface WrittenMarker {
  readonly offset: number;
  readonly timestamp: number;
  readonly coordinatorEpoch: number;
}

export interface ProducerState {
  epoch: number;
  /** By the broker's clock: a producer that sends old timestamps is still alive. */
  lastWriteMs: number;
  /** Those of this epoch, oldest first. Empty when a marker began the epoch. */
  batches: WrittenBatch[];
  /** Of this epoch or an earlier one. */
  lastMarker: WrittenMarker | undefined;
}

/** Each number is −1 where there is none. */
export interface ActiveProducer {
  readonly producerId: number;
  readonly producerEpoch: number;
  readonly lastSequence: number;
  readonly lastTimestamp: number;
  readonly coordinatorEpoch: number;
  readonly currentTxnStartOffset: number;
}

/** What a log knows of its idempotent producers. It doesn't depend on their records still being there. */
export class ProducerStates {
  /** Those that a limit has pushed out before they expired. */
  evictedCount = 0;

  /** `transactions` is undefined until the log has had one. */
  constructor(
    readonly byId = new Map<number, ProducerState>(),
    public transactions?: UnstableTransactions,
  ) {}

  get isEmpty(): boolean {
    return this.byId.size === 0 && this.transactions === undefined;
  }

  hasOpenTransaction(id: number): boolean {
    return this.transactions?.open.has(id) === true;
  }

  active(): ActiveProducer[] {
    return Array.from(this.byId, ([producerId, { epoch, batches, lastMarker }]) => {
      const lastBatch = batches.at(-1);
      const last = (lastBatch?.lastOffset ?? -1) > (lastMarker?.offset ?? -1) ? lastBatch : lastMarker;
      return {
        producerId,
        producerEpoch: epoch,
        lastSequence: lastBatch?.lastSequence ?? NO_SEQUENCE,
        lastTimestamp: last?.timestamp ?? NO_TIMESTAMP,
        coordinatorEpoch: lastMarker?.coordinatorEpoch ?? -1,
        currentTxnStartOffset: this.transactions?.open.get(producerId)?.firstOffset ?? -1,
      };
    });
  }

  /** The answer for a batch that must not be written: a retry, or one that is fenced or out of turn. Changes nothing. */
  answerInsteadOfAppend(batch: Buffer): AppendResult | undefined {
    const id = producerIdOf(batch, 0);
    if (id < 0) return undefined;
    const state = this.byId.get(id);
    const epoch = producerEpochOf(batch, 0);
    if (state !== undefined && epoch < state.epoch) {
      const message = `Producer ${id} sent epoch ${epoch}, but has already written in epoch ${state.epoch}`;
      return refusedAppend(ErrorCode.INVALID_PRODUCER_EPOCH, message);
    }
    if (isControl(batch, 0)) return answerMarker(batch, state?.lastMarker);
    // The coordinators write offsets for a transaction without sequences.
    const isSequenced = state !== undefined && (baseSequenceOf(batch, 0) !== NO_SEQUENCE || !isTransactional(batch, 0));
    return (isSequenced ? answerBySequence(batch, id, state) : undefined) ?? this.answerByTransaction(batch, id);
  }

  /**
   * How far the batches need no answer of their own, if all before them are written: each has no producer, or is the next
   * in a known producer's sequence, and is outside transactions. Changes nothing.
   */
  routineBytesOf(batches: Buffer): number {
    const nextSequences = new Map<number, number>();
    let at = 0;
    for (; at < batches.length; at += batchSizeOf(batches, at)) {
      if (isTransactional(batches, at) || isControl(batches, at)) break;
      const id = producerIdOf(batches, at);
      if (id < 0) continue;
      const state = this.byId.get(id);
      if (state?.epoch !== producerEpochOf(batches, at) || this.hasOpenTransaction(id)) break;
      if (baseSequenceOf(batches, at) !== (nextSequences.get(id) ?? nextSequenceOf(state))) break;
      nextSequences.set(id, sequenceAfter(lastSequenceOf(batches, at)));
    }
    return at;
  }

  /** Takes note of a batch that is in the log. If that aborts a transaction, returns its entry for the index. */
  addBatch(buffer: Buffer, at: number, position: number, nowMs: number): AbortedTransaction | undefined {
    const id = producerIdOf(buffer, at);
    if (id < 0) return undefined;
    const epoch = producerEpochOf(buffer, at);
    let state = this.byId.get(id);
    if (state?.epoch !== epoch) {
      if (state === undefined && this.byId.size >= MAX_PRODUCERS_PER_LOG) this.evictIdlest(EVICTED_AT_ONCE);
      state = { epoch, lastWriteMs: nowMs, batches: [], lastMarker: state?.lastMarker };
      this.byId.set(id, state);
    }
    state.lastWriteMs = nowMs;
    if (isControl(buffer, at)) rememberMarker(state, buffer, at);
    else rememberBatch(state, buffer, at);
    if (!isTransactional(buffer, at)) return undefined;
    return (this.transactions ??= new UnstableTransactions()).addBatch(buffer, at, position);
  }

  forgetIdleSince(cutoffMs: number): void {
    for (const [id, state] of this.byId) {
      if (state.lastWriteMs <= cutoffMs && !this.hasOpenTransaction(id)) this.byId.delete(id);
    }
  }

  keepLatest(count: number): void {
    if (this.byId.size > count) this.evictIdlest(this.byId.size - count);
  }

  private answerByTransaction(batch: Buffer, id: number): AppendResult | undefined {
    const open = this.transactions?.open;
    if (open === undefined) return undefined;
    if (!isTransactional(batch, 0)) {
      if (!open.has(id)) return undefined;
      const message = `Producer ${id} has an open transaction here, and sent a batch that isn't transactional`;
      return refusedAppend(ErrorCode.INVALID_TXN_STATE, message);
    }
    if (open.size < MAX_OPEN_TRANSACTIONS_PER_LOG || open.has(id)) return undefined;
    const message = `The partition has ${open.size} open transactions, which is the most that it takes`;
    return refusedAppend(ErrorCode.POLICY_VIOLATION, message);
  }

  private evictIdlest(count: number): void {
    const lastOffset = ({ batches, lastMarker }: ProducerState): number =>
      Math.max(batches.at(-1)?.lastOffset ?? -1, lastMarker?.offset ?? -1);
    const idlestFirst = [...this.byId]
      .filter(([id]) => !this.hasOpenTransaction(id))
      .sort(([, left], [, right]) => lastOffset(left) - lastOffset(right));
    for (const [id] of idlestFirst.slice(0, count)) this.byId.delete(id);
    this.evictedCount += Math.min(count, idlestFirst.length);
  }
}

function answerMarker(batch: Buffer, last: WrittenMarker | undefined): AppendResult | undefined {
  const epoch = markerOf(batch, 0)?.coordinatorEpoch;
  if (last === undefined || epoch === undefined || epoch >= last.coordinatorEpoch) return undefined;
  const message = `The marker is from coordinator epoch ${epoch}, but epoch ${last.coordinatorEpoch} has written one`;
  return refusedAppend(ErrorCode.TRANSACTION_COORDINATOR_FENCED, message);
}

function answerBySequence(batch: Buffer, id: number, state: ProducerState): AppendResult | undefined {
  const epoch = producerEpochOf(batch, 0);
  let expectedSequence = 0;
  if (epoch === state.epoch) {
    const lastSequence = lastSequenceOf(batch, 0);
    const offsetDelta = lastOffsetDeltaOf(batch, 0);
    for (const written of state.batches) {
      if (written.lastSequence === lastSequence && written.offsetDelta === offsetDelta) return firstAnswer(written);
    }
    expectedSequence = nextSequenceOf(state);
  }
  const sequence = baseSequenceOf(batch, 0);
  if (sequence === expectedSequence) return undefined;
  const message = `Producer ${id} sent sequence ${sequence} in epoch ${epoch}, where ${expectedSequence} comes next`;
  return refusedAppend(ErrorCode.OUT_OF_ORDER_SEQUENCE_NUMBER, message);
}

function nextSequenceOf({ batches }: ProducerState): number {
  return sequenceAfter(batches.at(-1)?.lastSequence ?? NO_SEQUENCE);
}

function sequenceAfter(sequence: number): number {
  return (sequence + 1) % SEQUENCE_MODULUS;
}

function firstAnswer({ lastOffset, offsetDelta, timestamp }: WrittenBatch): AppendResult {
  const baseOffset = lastOffset - offsetDelta;
  return { errorCode: ErrorCode.NONE, errorMessage: null, baseOffset, lastOffset, logAppendTimeMs: timestamp };
}

function rememberBatch({ batches }: ProducerState, buffer: Buffer, at: number): void {
  const oldest = batches.length === REMEMBERED_BATCHES ? batches.shift() : undefined;
  const written = oldest ?? { lastSequence: 0, lastOffset: 0, offsetDelta: 0, timestamp: 0 };
  written.lastSequence = lastSequenceOf(buffer, at);
  written.lastOffset = lastOffsetOf(buffer, at);
  written.offsetDelta = lastOffsetDeltaOf(buffer, at);
  written.timestamp = maxTimestampOf(buffer, at);
  batches.push(written);
}

function rememberMarker(state: ProducerState, buffer: Buffer, at: number): void {
  state.lastMarker = {
    offset: lastOffsetOf(buffer, at),
    timestamp: maxTimestampOf(buffer, at),
    // One that the cleaner has emptied no longer names its coordinator.
    coordinatorEpoch: markerOf(buffer, at)?.coordinatorEpoch ?? state.lastMarker?.coordinatorEpoch ?? -1,
  };
}
