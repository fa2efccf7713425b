import type { ErrorCode } from '../protocol/error-codes';
import type { Marker } from '../protocol/records/control-batch';

/** A partition of an internal topic, for as long as this broker leads it in one epoch. */
export interface CoordinatorLog {
  /** The leader epoch. */
  readonly epoch: number;
  readonly startOffset: number;
  readonly endOffset: number;
  readonly maxBatchBytes: number;
  /**
   * Whole batches from the one that holds `offset`, about `maxBytes` and at least one, committed or not.
   * The caller owns the buffer. Rejects if the log fails.
   */
  read(offset: number, maxBytes: number): Promise<Buffer>;
  /** What was read there made no sense. If the bytes are damaged and another replica can lead, our leadership ends. */
  suspectDamageAt(offset: number): void;
  /**
   * Appends one uncompressed batch now and moves `endOffset`, or returns why not. A refusal that leaves `endOffset`
   * alone promises that nothing of the batch will ever be read. The buffer is free afterwards.
   */
  append(batch: Buffer): ErrorCode;
  /** Markers are the only batches that others append. The one listener hears of each right after its append. */
  onMarker(listener: (marker: Marker) => void): void;
  /**
   * Calls back once, perhaps at once: with NONE when all below `endOffset` is committed, or with why it may not be.
   * After REQUEST_TIMED_OUT and NOT_ENOUGH_REPLICAS_AFTER_APPEND the log still holds the records, and may commit them yet.
   */
  whenCommitted(endOffset: number, timeoutMs: number, done: (errorCode: ErrorCode) => void): void;
}
