import type { Uuid } from '../base/uuid';
import { asDiskError, DiskError, type DiskFile } from '../ports/disk';
import { ErrorCode } from '../protocol/error-codes';
import { NO_LEADER_EPOCH, NO_PRODUCER_EPOCH } from '../protocol/records/batch-header';
import { refusedAppend, type AppendResult } from './append-result';
import { Appender } from './appender';
import { LogCompaction } from './compaction/log-compaction';
import type { EpochEnd } from './epoch-history';
import { Flusher } from './flusher';
import { UNKNOWN_TOPIC_CONFIG, type LogConfig } from './log-config';
import { emptyRead, LogReader, type ReadLimit, type ReadResult } from './log-reader';
import type { LogState } from './log-state';
import { LogTail } from './log-tail';
import { reportOffline } from './offline-report';
import type { ActiveProducer } from './producer-states';
import type { RecoveredLog } from './recovery';
import { Roller } from './roller';
import { spotCheck } from './spot-check';
import { ClosedError, LogDamageError } from './storage-errors';
import { TimeLookup, type TimeLookupResult } from './time-lookup';
import { Upkeep } from './upkeep';
import { Watermark } from './watermark';

export type { AppendResult, ReadResult };

export interface LogIdentity {
  readonly topic: string;
  readonly topicId: Uuid;
  readonly partition: number;
}

export interface LogOwner {
  /** For reads on the event loop, of `SEARCH_WINDOW_BYTES`. */
  readonly searchWindow: Buffer;
  onOffline(log: Log): void;
}

/**
 * One partition's records. Disk errors come back as error codes: KAFKA_STORAGE_ERROR,
 * or NOT_LEADER_OR_FOLLOWER once the log is closed or removed, and while it is being truncated.
 */
export class Log implements LogIdentity {
  readonly topic: string;
  readonly topicId: Uuid;
  readonly partition: number;
  /** The data folder that holds it. */
  readonly folder: string;
  /** Called when an fsync has moved `settledOffset`, or the watermark has moved late. */
  onSettled: () => void = () => undefined;
  /** It is offline because of bad bytes, rather than a failing disk. */
  isDamaged = false;
  /** For the store, which runs it on timers. */
  readonly upkeep: Upkeep;
  readonly compaction: LogCompaction;

  private status: 'open' | 'closing' | 'closed' | 'offline' = 'open';
  private lastCut: Promise<ErrorCode> | undefined;
  private readonly state: LogState;
  private readonly flusher: Flusher;
  private readonly appender: Appender;
  private readonly watermark: Watermark;
  private readonly reader: LogReader;

  constructor(
    identity: LogIdentity,
    { state, flushedOffset, saved }: RecoveredLog,
    private readonly owner: LogOwner,
  ) {
    this.topic = identity.topic;
    this.topicId = identity.topicId;
    this.partition = identity.partition;
    this.folder = state.context.folder.reserve.folder;
    this.state = state;
    const onError = (error: unknown): ErrorCode => this.fail(error);
    const onSettled = (): void => this.onSettled();
    const tail = new LogTail(state.endOffset, state.endByte);
    this.flusher = new Flusher(state, flushedOffset, { onSettled, onError });
    this.reader = new LogReader(state, tail, owner.searchWindow);
    this.watermark = new Watermark(state, tail, owner.searchWindow, { onMoved: onSettled, onError });
    const parts = { state, tail, flusher: this.flusher, roller: new Roller(state), onError };
    this.upkeep = new Upkeep(parts, saved);
    this.appender = new Appender(parts, this.upkeep);
    this.compaction = new LogCompaction(parts, this.upkeep, () => this.isUsable);
  }

  get config(): LogConfig {
    return this.state.context.config;
  }

  set config(config: LogConfig) {
    const old = this.config;
    this.state.context.config = config;
    // Only now can the flush policy be applied to what the recovery found.
    if (old === UNKNOWN_TOPIC_CONFIG && this.isUsable) this.flusher.admit(this.highWatermark);
    else this.flusher.applyNewConfig(old.flushMs);
  }

  /** After a disk error or damage, until the next start. */
  get isOffline(): boolean {
    return this.status === 'offline';
  }

  get sizeBytes(): number {
    return this.state.sizeBytes;
  }

  get logStartOffset(): number {
    return this.state.startOffset;
  }

  get logEndOffset(): number {
    return this.state.endOffset;
  }

  /** All below it has met the flush policy. */
  get settledOffset(): number {
    return this.flusher.settledOffset;
  }

  /** It opens where the last checkpoint saw it. */
  get highWatermark(): number {
    return this.state.committed.offset;
  }

  /** Grows by the bytes that pass the watermark. Only differences mean anything. */
  get committedBytes(): number {
    return this.state.committed.byte;
  }

  /** Every transaction that began below it has a marker below the watermark. */
  get lastStableOffset(): number {
    return this.state.lastStableOffset;
  }

  /** The same count, at the last stable offset. */
  get stableBytes(): number {
    return this.state.stableByte;
  }

  /** The same count, at the log end. */
  get appendedBytes(): number {
    return this.state.endByte;
  }

  /** −1 when there is none. */
  get latestEpoch(): number {
    return this.state.epochs.latestEpoch;
  }

  /** −1 for an empty log. Unlike `latestEpoch`, it is never one that has no records. */
  get lastBatchEpoch(): number {
    const { startOffset, endOffset, epochs } = this.state;
    return startOffset < endOffset ? epochs.epochAt(endOffset - 1) : NO_LEADER_EPOCH;
  }

  /**
   * To the end of the last batch that is wholly below the offset; never back. Far behind the log end it may have to
   * wait for the disk, and then moves later and calls `onSettled`.
   */
  advanceHighWatermark(offset: number): void {
    if (this.isUsable) this.watermark.advance(offset);
  }

  /** The log end, if a repair has left no batch from the offset on. Else the offset. */
  skipLostTail(offset: number): number {
    const { state } = this;
    const isInLog = offset >= state.startOffset && offset < state.endOffset;
    return isInLog && state.segmentFrom(offset) === undefined ? state.endOffset : offset;
  }

  /** In memory only: an epoch matters to a restart once it has records, and those carry it. */
  beginEpoch(leaderEpoch: number): void {
    this.state.epochs.begin(leaderEpoch, this.state.endOffset);
  }

  /** −1 when it isn't known. */
  epochAt(offset: number): number {
    return this.state.epochs.epochAt(offset);
  }

  endOffsetForEpoch(leaderEpoch: number): EpochEnd {
    return this.state.epochs.endOf(leaderEpoch, this.state.endOffset);
  }

  hasProducer(producerId: number): boolean {
    return this.state.producers.byId.has(producerId);
  }

  /** −1 for a producer that the log doesn't know. */
  producerEpochOf(producerId: number): number {
    return this.state.producers.byId.get(producerId)?.epoch ?? NO_PRODUCER_EPOCH;
  }

  /** Given an epoch, only while the producer is in that one. */
  hasOpenTransaction(producerId: number, producerEpoch = this.producerEpochOf(producerId)): boolean {
    return this.state.producers.hasOpenTransaction(producerId) && producerEpoch === this.producerEpochOf(producerId);
  }

  activeProducers(): ActiveProducer[] {
    return this.state.producers.active();
  }

  /** Never one with an open transaction. */
  forgetProducersIdleSince(cutoffMs: number): void {
    this.state.producers.forgetIdleSince(cutoffMs);
  }

  /** Takes exactly one valid batch, and stamps it in place. The buffer is free afterwards. */
  appendAsLeader(batch: Buffer, leaderEpoch: number): AppendResult {
    if (this.isUsable) return this.appender.asLeader(batch, leaderEpoch);
    return refusedAppend(this.unavailable(), "The partition's log is offline or closed");
  }

  /**
   * Takes the leader's bytes from the log end on, and ignores a part of a batch at their end. The batches before a bad
   * one are kept. That is CORRUPT_MESSAGE, or OFFSET_OUT_OF_RANGE if it begins below the log end.
   */
  appendAsFollower(batches: Buffer): ErrorCode {
    return this.isUsable ? this.appender.asFollower(batches) : this.unavailable();
  }

  /** Durably keeps the batches that are wholly below the offset. Below the log start, it restarts the log there. */
  truncateTo(offset: number): Promise<ErrorCode> {
    return this.cut(offset, () => this.upkeep.truncateTo(offset));
  }

  /** Durably empties the log. Its start, its end and its watermark are then the offset. */
  restartAt(offset: number): Promise<ErrorCode> {
    return this.cut(offset, () => this.upkeep.restartAt(offset));
  }

  /** Undefined when no truncation or restart is under way. Until then the log takes no append and serves no read. */
  whenSettled(): Promise<void> | undefined {
    return this.lastCut?.then(() => this.whenSettled());
  }

  /** From the batch that holds the offset, within one segment, and perhaps ending in part of a batch. */
  read(offset: number, maxBytes: number, atLeastOneBatch: boolean, upTo: ReadLimit): ReadResult | Promise<ReadResult> {
    if (!this.isUsable) return emptyRead(this.unavailable());
    try {
      const result = this.reader.read(offset, maxBytes, atLeastOneBatch, upTo);
      if (!(result instanceof Promise)) return result;
      const { truncationCount } = this.state;
      return result.catch((error: unknown) => {
        if (this.state.truncationCount !== truncationCount) return emptyRead(this.unavailable());
        if (error instanceof ClosedError) return this.read(offset, maxBytes, atLeastOneBatch, upTo);
        return emptyRead(this.fail(error));
      });
    } catch (error) {
      return emptyRead(this.fail(error));
    }
  }

  /** For a caller whose read of a region failed or came up short. A file that has since been cut is no fault. */
  readFailed(error: Error, file: DiskFile): void {
    if (!this.state.segments.some((segment) => segment.holdsOpen(file))) return;
    this.fail(error instanceof DiskError ? error : new DiskError('failed', error.message, { cause: error }));
  }

  /** For a batch that a reader couldn't use. The log stays online: pass what this finds to `fail`, or live with it. */
  async findDamageAround(offset: number): Promise<LogDamageError | undefined> {
    const { state } = this;
    const { truncationCount } = state;
    const segment = state.segmentFrom(offset);
    if (!this.isUsable || segment === undefined) return undefined;
    try {
      await spotCheck(segment, offset);
    } catch (error) {
      if (state.truncationCount !== truncationCount || !state.segments.includes(segment)) return undefined;
      if (error instanceof LogDamageError) return error;
      this.fail(error);
    }
    return undefined;
  }

  /** The first readable record at or after the time. */
  offsetForTimestamp(timestampMs: number): Promise<TimeLookupResult> {
    return this.lookUp((lookup) => lookup.firstAtOrAfter(timestampMs));
  }

  offsetOfMaxTimestamp(): Promise<TimeLookupResult> {
    return this.lookUp((lookup) => lookup.largest());
  }

  /** Durable before it resolves. It never goes back, and past the watermark it is OFFSET_OUT_OF_RANGE. */
  advanceLogStart(offset: number): Promise<ErrorCode> {
    if (this.status !== 'open') return Promise.resolve(this.unavailable());
    if (offset > this.highWatermark) return Promise.resolve(ErrorCode.OFFSET_OUT_OF_RANGE);
    return this.upkeep.advanceStart(offset);
  }

  /** Applies the flush policy to what a recovery found, before anyone may read it. */
  async settleRecovered(): Promise<void> {
    this.flusher.admit(this.state.startOffset);
    await this.flusher.whenIdle();
  }

  /** Leaves a checkpoint at the log end, so that the next start has nothing to scan. True when all is synced. */
  async close(): Promise<boolean> {
    if (this.status !== 'open') return false;
    this.status = 'closing';
    const errorCode = await this.upkeep.checkpoint();
    this.abandon();
    return errorCode === ErrorCode.NONE;
  }

  /** Lets go of the files at once, and writes nothing more. */
  abandon(): void {
    if (this.status !== 'offline') this.status = 'closed';
    this.flusher.close();
    this.state.close();
  }

  /** Deals with a disk error as its fault asks, and says what a client should hear. */
  fail(cause: unknown): ErrorCode {
    const error = asDiskError(cause);
    const { folder, host } = this.state.context;
    if (this.status === 'closed' || this.status === 'offline') return this.unavailable();
    if (error.fault === 'full') folder.reserve.release();
    else if (error.fault === 'exhausted') host.logger.warn('Out of open files or memory', { cause: error.message });
    else this.goOffline(error);
    return ErrorCode.KAFKA_STORAGE_ERROR;
  }

  private get isUsable(): boolean {
    return this.status === 'open' && this.lastCut === undefined;
  }

  private cut(offset: number, start: () => Promise<ErrorCode>): Promise<ErrorCode> {
    if (this.status !== 'open') return Promise.resolve(this.unavailable());
    if (offset < 0 || !Number.isSafeInteger(offset)) return Promise.resolve(ErrorCode.OFFSET_OUT_OF_RANGE);
    this.state.truncationCount++;
    const outcome = start().finally(() => {
      if (this.lastCut === outcome) this.lastCut = undefined;
    });
    return (this.lastCut = outcome);
  }

  private async lookUp(search: (lookup: TimeLookup) => Promise<TimeLookupResult>): Promise<TimeLookupResult> {
    const { truncationCount } = this.state;
    while (this.isUsable) {
      const [outcome] = await Promise.allSettled([search(new TimeLookup(this.state))]);
      if (this.state.truncationCount !== truncationCount) break;
      if (outcome.status === 'fulfilled') return outcome.value;
      // Otherwise retention or the cleaner took a segment from under the search.
      if (!(outcome.reason instanceof ClosedError)) return this.fail(outcome.reason);
    }
    return this.unavailable();
  }

  private unavailable(): ErrorCode {
    return this.status === 'offline' ? ErrorCode.KAFKA_STORAGE_ERROR : ErrorCode.NOT_LEADER_OR_FOLLOWER;
  }

  private goOffline(error: DiskError): void {
    reportOffline(this, error, this.state.context);
    this.isDamaged = error instanceof LogDamageError;
    this.status = 'offline';
    this.abandon();
    this.owner.onOffline(this);
  }
}
