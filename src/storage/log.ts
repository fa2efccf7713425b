import type { Uuid } from '../base/uuid';
import { DiskError, type DiskFile } from '../ports/disk';
import { ErrorCode } from '../protocol/error-codes';
import { NO_LEADER_EPOCH, NO_PRODUCER_EPOCH } from '../protocol/records/batch-header';
import { refusedAppend, type AppendResult } from './append-result';
import { Appender } from './appender';
import { LogCompaction } from './compaction/log-compaction';
import type { EpochEnd } from './epoch-history';
import { Flusher } from './flusher';
import { UNKNOWN_TOPIC_CONFIG, type LogConfig } from './log-config';
import { LogHealth } from './log-health';
import { LogQueries } from './log-queries';
import { LogReader, type ReadLimit, type ReadResult } from './log-reader';
import type { LogState } from './log-state';
import { LogTail } from './log-tail';
import { reportOffline } from './offline-report';
import type { ActiveProducer } from './producer-states';
import type { RecoveredLog } from './recovery';
import { Roller } from './roller';
import { LogDamageError } from './storage-errors';
import type { TimeLookupResult } from './time-lookup';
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
  onRolled(log: Log): void;
  onOffline(log: Log): void;
  /** `evictedCount` of the log's producers have made way for them. */
  onProducersAdded?(log: Log, count: number, evictedCount: number): void;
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

  private readonly health: LogHealth;
  private readonly state: LogState;
  private readonly flusher: Flusher;
  private readonly appender: Appender;
  private readonly watermark: Watermark;
  private readonly queries: LogQueries;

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
    this.health = new LogHealth(state.context, (error) => {
      reportOffline(this, error, state.context);
      this.isDamaged = error instanceof LogDamageError;
      this.abandon();
      owner.onOffline(this);
    });
    const onError = (error: unknown): ErrorCode => this.fail(error);
    const onSettled = (): void => this.onSettled();
    const tail = new LogTail(state.endOffset, state.endByte);
    this.flusher = new Flusher(state, flushedOffset, { onSettled, onError });
    this.queries = new LogQueries(state, new LogReader(state, tail, owner.searchWindow), this.health);
    this.watermark = new Watermark(state, tail, owner.searchWindow, { onMoved: onSettled, onError });
    const parts = { state, tail, flusher: this.flusher, roller: new Roller(state), onError };
    this.upkeep = new Upkeep(parts, saved);
    this.appender = new Appender(parts, () => {
      void this.upkeep.checkpoint();
      owner.onRolled(this);
    });
    this.compaction = new LogCompaction(parts, this.upkeep, () => this.health.isUsable);
  }

  get config(): LogConfig {
    return this.state.context.config;
  }

  set config(config: LogConfig) {
    const old = this.config;
    this.state.context.config = config;
    // Only now can the flush policy be applied to what the recovery found.
    if (old === UNKNOWN_TOPIC_CONFIG && this.health.isUsable) this.flusher.admit(this.highWatermark);
    else this.flusher.applyNewConfig(old.flushMs);
  }

  /** After a disk error or damage, until the next start. */
  get isOffline(): boolean {
    return this.health.status === 'offline';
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
    if (this.health.isUsable) this.watermark.advance(offset);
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

  get producerCount(): number {
    return this.state.producers.byId.size;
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

  /** And those with an open transaction. */
  keepLatestProducers(count: number): void {
    this.state.producers.keepLatest(count);
  }

  /** Takes exactly one valid batch, and stamps it in place. The buffer is free afterwards. */
  appendAsLeader(batch: Buffer, leaderEpoch: number): AppendResult {
    if (!this.health.isUsable)
      return refusedAppend(this.health.unavailable(), "The partition's log is offline or closed");
    const { producerCount } = this;
    const { evictedCount } = this.state.producers;
    const result = this.appender.asLeader(batch, leaderEpoch);
    this.reportProducersSince(producerCount, evictedCount);
    return result;
  }

  /**
   * Validated batches, end to end. Those at the front that `appendAsLeader` would simply append share one write, and are
   * stamped in place. Returns their bytes.
   */
  appendRunAsLeader(batches: Buffer, leaderEpoch: number): number {
    return this.health.isUsable ? this.appender.runAsLeader(batches, leaderEpoch) : 0;
  }

  /**
   * Takes the leader's bytes from the log end on, and ignores a part of a batch at their end. The batches before a bad
   * one are kept. That is CORRUPT_MESSAGE, or OFFSET_OUT_OF_RANGE if it begins below the log end.
   */
  appendAsFollower(batches: Buffer): ErrorCode {
    if (!this.health.isUsable) return this.health.unavailable();
    const { producerCount } = this;
    const { evictedCount } = this.state.producers;
    const errorCode = this.appender.asFollower(batches);
    this.reportProducersSince(producerCount, evictedCount);
    return errorCode;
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
    return this.health.whenSettled();
  }

  /** From the batch that holds the offset, within one segment, and perhaps ending in part of a batch. */
  read(offset: number, maxBytes: number, atLeastOneBatch: boolean, upTo: ReadLimit): ReadResult | Promise<ReadResult> {
    return this.queries.read(offset, maxBytes, atLeastOneBatch, upTo);
  }

  /** For a caller whose read of a region failed or came up short. A file that has since been cut is no fault. */
  readFailed(error: Error, file: DiskFile): void {
    if (!this.state.segments.some((segment) => segment.holdsOpen(file))) return;
    this.fail(error instanceof DiskError ? error : new DiskError('failed', error.message, { cause: error }));
  }

  /** For a batch that a reader couldn't use. The log stays online: pass what this finds to `fail`, or live with it. */
  findDamageAround(offset: number): Promise<LogDamageError | undefined> {
    return this.queries.findDamageAround(offset);
  }

  /** The first readable record at or after the time. */
  offsetForTimestamp(timestampMs: number): Promise<TimeLookupResult> {
    return this.queries.lookUp((lookup) => lookup.firstAtOrAfter(timestampMs));
  }

  offsetOfMaxTimestamp(): Promise<TimeLookupResult> {
    return this.queries.lookUp((lookup) => lookup.largest());
  }

  /** Durable before it resolves. It never goes back, and past the watermark it is OFFSET_OUT_OF_RANGE. */
  advanceLogStart(offset: number): Promise<ErrorCode> {
    if (this.health.status !== 'open') return Promise.resolve(this.health.unavailable());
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
    if (this.health.status !== 'open') return false;
    this.health.status = 'closing';
    const errorCode = await this.upkeep.checkpoint();
    this.abandon();
    return errorCode === ErrorCode.NONE;
  }

  /** Lets go of the files at once, and writes nothing more. */
  abandon(): void {
    if (!this.isOffline) this.health.status = 'closed';
    this.flusher.close();
    this.state.close();
  }

  /** Deals with a disk error as its fault asks, and says what a client should hear. */
  fail(cause: unknown): ErrorCode {
    return this.health.fail(cause);
  }

  private cut(offset: number, start: () => Promise<ErrorCode>): Promise<ErrorCode> {
    if (this.health.status !== 'open') return Promise.resolve(this.health.unavailable());
    if (offset < 0 || !Number.isSafeInteger(offset)) return Promise.resolve(ErrorCode.OFFSET_OUT_OF_RANGE);
    this.state.truncationCount++;
    return this.health.pauseFor(start());
  }

  private reportProducersSince(countBefore: number, evictedBefore: number): void {
    const evictedCount = this.state.producers.evictedCount - evictedBefore;
    const addedCount = this.producerCount - countBefore + evictedCount;
    if (addedCount > 0) this.owner.onProducersAdded?.(this, addedCount, evictedCount);
  }
}
