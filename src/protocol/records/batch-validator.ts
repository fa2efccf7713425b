import { JobLimiter } from '../../base/job-limiter';
import { yieldTurn } from '../../ports/clock';
import type { Host } from '../../ports/host';
import { ErrorCode } from '../error-codes';
import { withPayload } from './batch-builder';
import {
  BATCH_HEADER_BYTES,
  batchSizeOf,
  codecOf,
  hasLogAppendTime,
  maxTimestampOf,
  NO_TIMESTAMP,
  payloadOf,
  recordCountOf,
  renewCrc,
  setMaxTimestamp,
  type BatchCodec,
} from './batch-header';
import { checkClaims, checkFraming, checkHeader, checkSize } from './header-checks';
import { RecordChecks } from './record-checks';
import { WALK_SLICE_BYTES } from './record-cursor';
import { inflateRecords, MAX_INFLATED_BYTES } from './record-reader';
import { renumbered } from './renumbering';
import { refusal, type Acceptance, type BatchRules, type Refusal, type Verdict } from './verdict';

export type { BatchRules, Verdict };

/** How large a batch's records may be once decompressed, unless `max.message.bytes` allows more. */
export const INFLATED_LIMIT_BYTES = 64 * 1024 * 1024;
/** Each holds a decompressed batch. Those that wait hold only bytes of a request that is still in progress. */
export const MAX_HEAVY_JOBS = 2;
/**
 * A heavy batch first gets room in proportion to its size, within these bounds. One that outgrows it is swollen: those
 * are decided one at a time, beside the others, so that a few bytes can't buy much of the time that the others need.
 */
const USUAL_EXPANSION = 16;
const MIN_USUAL_BYTES = 2 * 1024 * 1024;
const MAX_USUAL_BYTES = 16 * 1024 * 1024;
/** Of the swollen batches that wait, as they were sent. One is always let in. */
const MAX_SWOLLEN_BYTES = 16 * 1024 * 1024;
export const MAX_SWOLLEN_JOBS = 128;
/** One request can hold thousands of batches that are each light. Past this much in one turn, all count as heavy. */
export const INFLATED_BYTES_PER_TURN = 16 * 1024 * 1024;

/** Decides whether the bytes that a client produced to one partition may be appended, with Kafka's error codes. */
export class BatchValidator {
  private readonly heavyJobs = new JobLimiter(MAX_HEAVY_JOBS);
  private readonly swollenJobs = new JobLimiter(1);
  private readonly swollen = { count: 0, bytes: 0 };
  private inflatedThisTurnBytes = 0;
  private awaitsNextTurn = false;

  constructor(private readonly host: Pick<Host, 'clock' | 'compression' | 'crc32c'>) {}

  /**
   * A light batch is decided at once, and its header mended in place. A heavy one (large, slow to decompress or to be
   * rewritten) is copied and decided later. Either way `records` isn't read again once this returns.
   */
  validate(records: Buffer | null, rules: BatchRules, produceVersion: number): Verdict | Promise<Verdict> {
    if (records === null) return refusal(ErrorCode.INVALID_RECORD, "The partition's data is null.");
    const badFraming = checkFraming(records, produceVersion);
    if (badFraming !== undefined) return badFraming;
    const sizeBytes = batchSizeOf(records, 0);
    const batch = sizeBytes === records.length ? records : records.subarray(0, sizeBytes);
    const badHeader = checkHeader(batch, rules, this.host.crc32c);
    if (badHeader !== undefined) return badHeader;
    const codec = codecOf(batch, 0);
    if (codec === undefined) return refusal(ErrorCode.UNKNOWN_SERVER_ERROR, 'The batch names an unknown codec.');

    const verdict = checkClaims(batch) ?? this.decideNow(batch, codec, rules);
    if (verdict !== 'heavy') return verdict;
    return this.decideHeavy(Buffer.from(batch), codec, rules);
  }

  private async decideHeavy(batch: Buffer, codec: BatchCodec, rules: BatchRules): Promise<Verdict> {
    const usualBytes = Math.min(Math.max(batch.length * USUAL_EXPANSION, MIN_USUAL_BYTES), MAX_USUAL_BYTES);
    const verdict = await this.heavyJobs.run(() => this.decideLater(batch, codec, rules, usualBytes));
    if (verdict !== 'too-large') return verdict;
    const { swollen } = this;
    if (swollen.count >= MAX_SWOLLEN_JOBS || swollen.bytes >= MAX_SWOLLEN_BYTES) {
      const message = 'Too many batches that expand greatly are waiting to be decompressed. Send it again.';
      return refusal(ErrorCode.REQUEST_TIMED_OUT, message);
    }
    swollen.count++;
    swollen.bytes += batch.length;
    const last = await this.swollenJobs.run(() => this.decideLater(batch, codec, rules, inflatedLimit(rules)));
    swollen.count--;
    swollen.bytes -= batch.length;
    return last === 'too-large' ? unreadable(last, codec, rules) : last;
  }

  private decideNow(batch: Buffer, codec: BatchCodec, rules: BatchRules): Verdict | 'heavy' {
    if (storedCodec(codec, rules) !== codec || batch.length > WALK_SLICE_BYTES) return 'heavy';
    let bytes = batch;
    let start = BATCH_HEADER_BYTES;
    if (codec !== 'uncompressed') {
      if (this.inflatedThisTurnBytes >= INFLATED_BYTES_PER_TURN) return 'heavy';
      const inflated = this.host.compression.codec(codec).decompressSync(payloadOf(batch, 0), inflatedLimit(rules));
      // An attempt that failed may have done a whole slice of work.
      this.countInflated(typeof inflated === 'string' ? WALK_SLICE_BYTES : inflated.length);
      if (inflated === 'heavy') return inflated;
      if (typeof inflated === 'string') return unreadable(inflated, codec, rules);
      bytes = inflated;
      start = 0;
    }
    const checks = new RecordChecks(batch, bytes, start, rules, this.host.clock.nowMs());
    if (!checks.checkSlice()) return 'heavy';
    const refused = checks.refusal() ?? checkNumbering(checks, codec, rules);
    return refused ?? (checks.isMisnumbered ? 'heavy' : this.accept(batch, checks.maxTimestamp, rules));
  }

  private async decideLater(
    batch: Buffer,
    codec: BatchCodec,
    rules: BatchRules,
    limitBytes: number,
  ): Promise<Verdict | 'too-large'> {
    const { clock, compression } = this.host;
    await yieldTurn(clock);
    const recordBytes = await inflateRecords(batch, 0, compression, limitBytes);
    if (recordBytes === 'too-large') return recordBytes;
    if (recordBytes === 'corrupt') return unreadable(recordBytes, codec, rules);
    const verdict = await this.decideInflated(batch, recordBytes, codec, rules);
    if (codec !== 'uncompressed') compression.discard?.(recordBytes);
    return verdict;
  }

  private async decideInflated(
    batch: Buffer,
    inflated: Buffer,
    codec: BatchCodec,
    rules: BatchRules,
  ): Promise<Verdict> {
    const { clock, compression, crc32c } = this.host;
    const checks = new RecordChecks(batch, inflated, 0, rules, clock.nowMs());
    while (!checks.checkSlice()) await yieldTurn(clock);
    const refused = checks.refusal() ?? checkNumbering(checks, codec, rules);
    if (refused !== undefined) return refused;

    const target = storedCodec(codec, rules);
    if (target === codec && !checks.isMisnumbered) return this.accept(batch, checks.maxTimestamp, rules);
    const recordBytes = checks.isMisnumbered ? await renumbered(inflated, recordCountOf(batch, 0), clock) : inflated;
    const payload =
      target === 'uncompressed'
        ? recordBytes
        : await compression.codec(target).compress(recordBytes, rules.compressionLevel);
    const rewritten = withPayload(batch, target, payload, crc32c);
    return checkSize(rewritten, rules) ?? this.accept(rewritten, checks.maxTimestamp, rules);
  }

  /** The time index and retention trust the header's max timestamp, so it is made true here. */
  private accept(batch: Buffer, maxCreateTimeMs: number, rules: BatchRules): Acceptance {
    const stamps = rules.timestampType === 'LogAppendTime';
    const maxTimestamp = stamps ? this.host.clock.nowMs() : maxCreateTimeMs;
    if (maxTimestampOf(batch, 0) !== maxTimestamp || hasLogAppendTime(batch, 0) !== stamps) {
      setMaxTimestamp(batch, 0, maxTimestamp, stamps);
      renewCrc(batch, 0, this.host.crc32c);
    }
    return { batch, logAppendTimeMs: stamps ? maxTimestamp : NO_TIMESTAMP };
  }

  /** Small amounts are carried over into later turns, which spares most turns a callback. */
  private countInflated(bytes: number): void {
    this.inflatedThisTurnBytes += bytes;
    if (this.awaitsNextTurn || this.inflatedThisTurnBytes < WALK_SLICE_BYTES) return;
    this.awaitsNextTurn = true;
    this.host.clock.nextTurn(() => {
      this.awaitsNextTurn = false;
      this.inflatedThisTurnBytes = 0;
    });
  }
}

function storedCodec(produced: BatchCodec, { compressionType }: BatchRules): BatchCodec {
  return compressionType === 'producer' ? produced : compressionType;
}

/** Wrong offset deltas are mended wherever Kafka accepts them, and refused where it fails on them. */
function checkNumbering({ isMisnumbered }: RecordChecks, codec: BatchCodec, rules: BatchRules): Refusal | undefined {
  if (!isMisnumbered || codec === 'uncompressed' || storedCodec(codec, rules) !== codec) return undefined;
  return refusal(ErrorCode.UNKNOWN_SERVER_ERROR, "The offset deltas of the batch's records must count from 0.");
}

function inflatedLimit({ maxMessageBytes }: BatchRules): number {
  return Math.min(Math.max(INFLATED_LIMIT_BYTES, maxMessageBytes), MAX_INFLATED_BYTES);
}

function unreadable(failure: 'corrupt' | 'too-large', codec: BatchCodec, rules: BatchRules): Refusal {
  // The CRC matched, so the client made it this way: CORRUPT_MESSAGE would have it send the same bytes again.
  if (failure === 'corrupt') return refusal(ErrorCode.UNKNOWN_SERVER_ERROR, `The batch is not valid ${codec} data.`);
  const message = `The batch decompresses to more than ${inflatedLimit(rules)} bytes, or has too many blocks.`;
  return refusal(ErrorCode.MESSAGE_TOO_LARGE, message);
}
