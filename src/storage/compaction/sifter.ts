import {
  baseOffsetOf,
  clearTransactional,
  deleteHorizonOf,
  isControl,
  isTransactional,
  lastOffsetOf,
  producerIdOf,
  recordCountOf,
  renewCrc,
} from '../../protocol/records/batch-header';
import { withoutRecords } from '../../protocol/records/empty-batch';
import type { LogState } from '../log-state';
import { AbortWindow } from './abort-window';
import { rewriteBatch, type Selection } from './batch-rewrite';
import type { KeyMap } from './key-map';
import { KeyedRecords, UnreadableBatch } from './keyed-records';
import type { Pacer } from './pacer';
import { NO_PURGE, type Purge } from './progress';

interface SiftingRules {
  readonly keys: KeyMap;
  /** The map has every dirty key below it. */
  readonly mappedOffset: number;
  readonly clearanceOffset: number;
}

/** Decides what is left of each batch, in one walk up a log's stable part. */
export class Sifter {
  /** Of what it has left. */
  nextPurge: Purge = NO_PURGE;

  private readonly aborts: AbortWindow;

  constructor(
    private readonly state: LogState,
    private readonly rules: SiftingRules,
    private readonly pacer: Pacer,
  ) {
    this.aborts = new AbortWindow(state);
  }

  /** The same buffer when nothing changes, and undefined when a filler can stand for the batch. */
  async sift(batch: Buffer): Promise<Buffer | undefined> {
    if (recordCountOf(batch, 0) === 0) return this.isRemembered(batch) ? batch : undefined;
    if (isControl(batch, 0)) return this.siftMarker(batch);
    const left = (await this.aborts.isAborted(batch, 0)) ? undefined : await this.siftRecords(batch);
    const { crc32c } = this.state.context.host;
    if (left === undefined) return this.isRemembered(batch) ? withoutRecords(batch, 0, crc32c) : undefined;
    if (!isTransactional(left, 0)) return left;
    // A committed record then needs no marker, however long it stays.
    const plain = left === batch ? Buffer.from(batch) : left;
    clearTransactional(plain, 0);
    renewCrc(plain, 0, crc32c);
    return plain;
  }

  private async siftMarker(batch: Buffer): Promise<Buffer | undefined> {
    // It is all that tells a new replica of the producer's epoch, and of its coordinator's.
    const isLast = this.state.producers.byId.get(producerIdOf(batch, 0))?.lastMarker?.offset === lastOffsetOf(batch, 0);
    if (isLast) return batch;
    if (this.isExpired(batch)) return undefined;
    const horizonMs = this.awaitHorizon(batch);
    if (horizonMs === undefined) return batch;
    const records = await KeyedRecords.of(batch, 0, this.state.context.host.compression, this.pacer);
    return this.rewrite(batch, { records, stays: Uint8Array.of(1), count: 1, bytes: records.bytes.length }, horizonMs);
  }

  private async siftRecords(batch: Buffer): Promise<Buffer | undefined> {
    const { pacer, rules } = this;
    const records = await KeyedRecords.of(batch, 0, this.state.context.host.compression, this.pacer);
    const stays = new Uint8Array(Math.max(0, Math.min(recordCountOf(batch, 0), records.bytes.length)));
    const keepsTombstones = !this.isExpired(batch);
    let index = 0;
    let count = 0;
    let bytes = 0;
    let hasTombstone = false;
    for (; records.next(); index++) {
      const { hasKey, hasValue, keyStart, keyEnd, offset } = records;
      const recordBytes = records.end - records.start;
      if (hasKey && (hasValue || keepsTombstones) && !rules.keys.hasLater(records.bytes, keyStart, keyEnd, offset)) {
        stays[index] = 1;
        count++;
        bytes += recordBytes;
        hasTombstone ||= !hasValue;
      }
      if (pacer.work(recordBytes)) await pacer.rest();
    }
    if (index !== recordCountOf(batch, 0)) throw new UnreadableBatch(baseOffsetOf(batch, 0), 'miscounted');
    if (count === 0) return undefined;
    const horizonMs = hasTombstone ? this.awaitHorizon(batch) : undefined;
    if (count === index && horizonMs === undefined) return batch;
    return this.rewrite(batch, { records, stays, count, bytes }, horizonMs);
  }

  private rewrite(batch: Buffer, selection: Selection, newHorizonMs: number | undefined): Promise<Buffer> {
    return rewriteBatch(batch, selection, newHorizonMs, { pacer: this.pacer, host: this.state.context.host });
  }

  /** A producer may send such a batch again, also to a replica that has only our copy of the log. */
  private isRemembered(batch: Buffer): boolean {
    const offset = lastOffsetOf(batch, 0);
    const producer = this.state.producers.byId.get(producerIdOf(batch, 0));
    return producer?.batches.some((written) => written.lastOffset === offset) === true;
  }

  private isExpired(batch: Buffer): boolean {
    const horizonMs = deleteHorizonOf(batch, 0) ?? Infinity;
    return lastOffsetOf(batch, 0) < this.rules.clearanceOffset && horizonMs <= this.state.context.host.clock.nowMs();
  }

  /** For a batch that keeps a tombstone or a marker. Returns its horizon, if it is to get one now. */
  private awaitHorizon(batch: Buffer): number | undefined {
    const offset = lastOffsetOf(batch, 0);
    // Older values of its keys may be left.
    if (offset >= this.rules.mappedOffset) return undefined;
    const { config, host } = this.state.context;
    const stampedMs = deleteHorizonOf(batch, 0);
    const nowMs = host.clock.nowMs();
    const horizonMs = stampedMs ?? Math.min(nowMs + config.deleteRetentionMs, Number.MAX_SAFE_INTEGER);
    // Of those whose horizon has passed, the first is the first that all replicas will have cleaned past.
    const isSooner = Math.max(horizonMs, nowMs) < this.nextPurge.horizonMs;
    if (isSooner) this.nextPurge = { offset, horizonMs, firstOffset: Math.min(offset, this.nextPurge.firstOffset) };
    return stampedMs === undefined ? horizonMs : undefined;
  }
}
