import type { Uuid } from '../base/uuid';
import { asDiskError, DiskError } from '../ports/disk';
import { ErrorCode } from '../protocol/error-codes';
import { hasLogAppendTime, maxTimestampOf, stampBatch } from '../protocol/records/batch-header';
import { refusedAppend, type AppendResult } from './append-result';
import type { EpochEnd } from './epoch-history';
import { SYNC_FAILED_FILE } from './file-names';
import { Flusher } from './flusher';
import type { LogConfig } from './log-config';
import { emptyRead, LogReader, type ReadLimit, type ReadResult } from './log-reader';
import type { LogState } from './log-state';
import { LogTail } from './log-tail';
import type { RecoveredLog } from './recovery';
import { Roller } from './roller';
import { ClosedError, hasFault, LogDamageError, SyncFailedError } from './storage-errors';
import { TimeLookup, type TimeLookupResult } from './time-lookup';
import { Upkeep } from './upkeep';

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
 * or NOT_LEADER_OR_FOLLOWER once the log is closed or removed.
 */
export class Log implements LogIdentity {
  readonly topic: string;
  readonly topicId: Uuid;
  readonly partition: number;
  /** The data folder that holds it. */
  readonly folder: string;
  /** Called when an fsync has moved `settledOffset`. */
  onSettled: () => void = () => undefined;
  /** For the store, which runs it on timers. */
  readonly upkeep: Upkeep;

  private status: 'open' | 'closing' | 'closed' | 'offline' = 'open';
  private readonly state: LogState;
  private readonly tail: LogTail;
  private readonly flusher: Flusher;
  private readonly roller: Roller;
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
    this.tail = new LogTail(state.endOffset, state.endByte);
    this.flusher = new Flusher(state, flushedOffset, { onSettled: () => this.onSettled(), onError });
    this.roller = new Roller(state);
    this.reader = new LogReader(state, this.tail, owner.searchWindow);
    this.upkeep = new Upkeep({ state, tail: this.tail, flusher: this.flusher, roller: this.roller, onError }, saved);
  }

  get config(): LogConfig {
    return this.state.context.config;
  }

  set config(config: LogConfig) {
    const { flushMs } = this.config;
    this.state.context.config = config;
    this.flusher.applyNewConfig(flushMs);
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

  /** It starts at the log end. */
  get highWatermark(): number {
    return this.tail.highWatermark;
  }

  /** Grows by the bytes that pass the watermark. Only differences mean anything. */
  get committedBytes(): number {
    return this.tail.highWatermarkByte;
  }

  /** −1 when there is none. */
  get latestEpoch(): number {
    return this.state.epochs.latestEpoch;
  }

  advanceHighWatermark(offset: number): void {
    this.tail.advanceHighWatermark(offset);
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

  forgetProducersIdleSince(cutoffMs: number): void {
    this.state.producers.forgetIdleSince(cutoffMs);
  }

  /** Takes exactly one valid batch, and stamps it in place. The buffer is free afterwards. */
  appendAsLeader(batch: Buffer, leaderEpoch: number): AppendResult {
    const { state } = this;
    const { config, folder, host } = state.context;
    if (this.status !== 'open') return refusedAppend(this.unavailable(), "The partition's log is offline or closed");
    if (batch.length > config.segmentBytes) {
      const message = `The batch has ${batch.length} bytes, and segment.bytes allows ${config.segmentBytes}`;
      return refusedAppend(ErrorCode.RECORD_LIST_TOO_LARGE, message);
    }
    const answer = state.producers.answerInsteadOfAppend(batch);
    if (answer !== undefined) return answer;
    if (folder.reserve.isSpent) return refusedAppend(ErrorCode.KAFKA_STORAGE_ERROR, "The broker's disk is full");

    const baseOffset = state.endOffset;
    const nowMs = host.clock.nowMs();
    stampBatch(batch, 0, baseOffset, leaderEpoch);
    try {
      if (this.roller.isDueBefore(batch, nowMs)) {
        this.roller.roll();
        void this.upkeep.checkpoint();
      }
      this.write(batch);
    } catch (error) {
      const message = hasFault(error, 'full') ? "The broker's disk is full" : "The broker can't write to its disk";
      return refusedAppend(this.fail(error), message);
    }
    state.addBatch(batch, 0, nowMs);
    this.tail.addBatch(state.endOffset, state.endByte);
    this.flusher.admit(baseOffset);
    const lastOffset = state.endOffset - 1;
    const logAppendTimeMs = hasLogAppendTime(batch, 0) ? maxTimestampOf(batch, 0) : -1;
    return { errorCode: ErrorCode.NONE, errorMessage: null, baseOffset, lastOffset, logAppendTimeMs };
  }

  /** From the batch that holds the offset, within one segment, and perhaps ending in part of a batch. */
  read(offset: number, maxBytes: number, atLeastOneBatch: boolean, upTo: ReadLimit): ReadResult | Promise<ReadResult> {
    if (this.status !== 'open') return emptyRead(this.unavailable());
    try {
      const result = this.reader.read(offset, maxBytes, atLeastOneBatch, upTo);
      if (!(result instanceof Promise)) return result;
      return result.catch((error: unknown) =>
        error instanceof ClosedError ? this.read(offset, maxBytes, atLeastOneBatch, upTo) : emptyRead(this.fail(error)),
      );
    } catch (error) {
      return emptyRead(this.fail(error));
    }
  }

  /** For a caller whose read of a region failed or came up short. */
  readFailed(error: Error): void {
    this.fail(error instanceof DiskError ? error : new DiskError('failed', error.message, { cause: error }));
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

  /** Leaves a checkpoint at the log end, so that the next start has nothing to scan. */
  async close(): Promise<void> {
    if (this.status !== 'open') return;
    this.status = 'closing';
    await this.upkeep.checkpoint();
    this.abandon();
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

  private write(batch: Buffer): void {
    const { file, sizeBytes } = this.state.active;
    try {
      file.writeSync(batch, 0, batch.length, sizeBytes);
    } catch (error) {
      if (hasFault(error, 'full')) file.truncate(sizeBytes);
      throw error;
    }
  }

  private async lookUp(search: (lookup: TimeLookup) => Promise<TimeLookupResult>): Promise<TimeLookupResult> {
    while (this.status === 'open') {
      try {
        return await search(new TimeLookup(this.state, this.tail));
      } catch (error) {
        // Otherwise retention took a segment from under the search.
        if (!(error instanceof ClosedError)) return this.fail(error);
      }
    }
    return this.unavailable();
  }

  private unavailable(): ErrorCode {
    return this.status === 'offline' ? ErrorCode.KAFKA_STORAGE_ERROR : ErrorCode.NOT_LEADER_OR_FOLLOWER;
  }

  private goOffline(error: DiskError): void {
    const { folder, host } = this.state.context;
    const { topic, partition } = this;
    if (error instanceof LogDamageError) {
      const fields = { topic, partition, file: error.file, position: error.position, cause: error.reason };
      host.logger.error('A log is damaged, and is offline. Stop the broker and run `millrace repair-log`', fields);
    } else {
      const fields = { topic, partition, cause: error.message };
      host.logger.error('A log is offline after a disk error. Mend the disk and restart the broker', fields);
    }
    try {
      if (error instanceof SyncFailedError) folder.create(SYNC_FAILED_FILE).close();
    } catch (cause) {
      host.logger.warn("Can't note the failed sync: reboot before the next start", {
        cause: asDiskError(cause).message,
      });
    }
    this.status = 'offline';
    this.abandon();
    this.owner.onOffline(this);
  }
}
