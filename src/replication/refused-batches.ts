import { topicNameProblem } from '../protocol/topic-name';
import type { Clock } from '../ports/clock';
import { ErrorCode } from '../protocol/error-codes';
import {
  BATCH_HEADER_BYTES,
  BATCH_MAGIC,
  baseSequenceOf,
  magicOf,
  producerEpochOf,
  producerIdOf,
  SEQUENCE_MODULUS,
} from '../protocol/records/batch-header';
import type { LogIdentity } from '../storage/log';

/** Longer than any client's default delivery timeout, after which it has given the batch up. */
const REMEMBER_MS = 10 * 60_000;
const MAX_REMEMBERED = 100_000;
/** The most batches that an idempotent producer has in flight to a partition. */
const MAX_PIPELINED_BATCHES = 5;
/** They find no fault with the batch, so its producer sends it again. */
const PASSING_ERRORS: readonly ErrorCode[] = [
  ErrorCode.NOT_LEADER_OR_FOLLOWER,
  ErrorCode.NOT_ENOUGH_REPLICAS,
  ErrorCode.KAFKA_STORAGE_ERROR,
  ErrorCode.UNKNOWN_TOPIC_OR_PARTITION,
  ErrorCode.UNKNOWN_TOPIC_ID,
  ErrorCode.CONCURRENT_TRANSACTIONS,
];

interface Refusal {
  readonly epoch: number;
  readonly sequence: number;
  readonly expiresMs: number;
  /** The last passing error of this batch or one behind it, and how many more batches may be told the same. */
  echo?: { readonly errorCode: ErrorCode; count: number };
}

/**
 * A partition with no state for a producer accepts any sequence, since a live producer keeps counting when its topic is
 * recreated. But if we refused its batch A and then accept B, the retry of A is out of order for good, and some clients
 * take it for a duplicate. So we remember A, and turn B away until A is in.
 */
export class RefusedBatches {
  /** Oldest first. */
  private readonly refusals = new Map<string, Refusal>();

  constructor(private readonly clock: Clock) {}

  /** `topic` is a name or, where a request gave an id that we don't know, that id. The bytes may be garbage. */
  remember(topic: string, partition: number, records: Buffer | null, errorCode: ErrorCode): void {
    if (records === null || records.length < BATCH_HEADER_BYTES || topicNameProblem(topic) !== undefined) return;
    if (magicOf(records, 0) !== BATCH_MAGIC || producerIdOf(records, 0) < 0 || baseSequenceOf(records, 0) < 0) return;
    const refusal = this.refusalBefore(topic, partition, records) ?? this.add(topic, partition, records);
    if (refusal && PASSING_ERRORS.includes(errorCode)) refusal.echo = { errorCode, count: MAX_PIPELINED_BATCHES };
  }

  /**
   * The error for a batch that is out of order only because it was on its way when we refused one before it. Told that it
   * is out of order, librdkafka starts a new producer epoch, in which it doubles the batches that had timed out.
   * A producer that has given the earlier batch up soon hears the truth.
   */
  takeEcho({ topic, topicId, partition }: LogIdentity, batch: Buffer): ErrorCode | undefined {
    const echo = (this.refusalBefore(topic, partition, batch) ?? this.refusalBefore(topicId, partition, batch))?.echo;
    return echo !== undefined && echo.count-- > 0 ? echo.errorCode : undefined;
  }

  /** For a log that has no state for the batch's producer. */
  holdsBack({ topic, topicId, partition }: LogIdentity, batch: Buffer): boolean {
    if (this.refusals.size === 0) return false;
    return (this.refusalBefore(topic, partition, batch) ?? this.refusalBefore(topicId, partition, batch)) !== undefined;
  }

  /**
   * For a log that has no state for the batch's producer, and doesn't hold the batch back. We never hear of a batch A
   * that the former leader refused, or took with it. But a producer whose B is refused sends again from its oldest
   * batch, so a first batch in mid-sequence is safe once we have refused one.
   */
  mayHaveOvertaken({ topic, topicId, partition }: LogIdentity, batch: Buffer): boolean {
    if (producerIdOf(batch, 0) < 0 || baseSequenceOf(batch, 0) <= 0) return false;
    return (this.refusalOf(topic, partition, batch) ?? this.refusalOf(topicId, partition, batch)) === undefined;
  }

  /** The log has taken this batch, so its own state guards the producer's order from here on. */
  forget({ topic, topicId, partition }: LogIdentity, batch: Buffer): void {
    if (this.refusals.size === 0) return;
    this.refusals.delete(keyOf(topic, partition, batch));
    this.refusals.delete(keyOf(topicId, partition, batch));
    this.prune(this.clock.monotonicMs());
  }

  /** Undefined for a batch of an older epoch than the one remembered. */
  private add(topic: string, partition: number, batch: Buffer): Refusal | undefined {
    const key = keyOf(topic, partition, batch);
    const epoch = producerEpochOf(batch, 0);
    if (epoch < (this.refusals.get(key)?.epoch ?? 0)) return undefined;
    this.refusals.delete(key);
    const nowMs = this.clock.monotonicMs();
    const refusal = { epoch, sequence: baseSequenceOf(batch, 0), expiresMs: nowMs + REMEMBER_MS };
    this.refusals.set(key, refusal);
    this.prune(nowMs);
    return refusal;
  }

  private refusalOf(topic: string, partition: number, batch: Buffer): Refusal | undefined {
    const refusal = this.refusals.get(keyOf(topic, partition, batch));
    const isInForce = refusal?.epoch === producerEpochOf(batch, 0) && refusal.expiresMs > this.clock.monotonicMs();
    return isInForce ? refusal : undefined;
  }

  private refusalBefore(topic: string, partition: number, batch: Buffer): Refusal | undefined {
    const refusal = this.refusalOf(topic, partition, batch);
    if (refusal === undefined) return undefined;
    const distance = (baseSequenceOf(batch, 0) - refusal.sequence + SEQUENCE_MODULUS) % SEQUENCE_MODULUS;
    return distance > 0 && distance < SEQUENCE_MODULUS / 2 ? refusal : undefined;
  }

  private prune(nowMs: number): void {
    for (const [key, { expiresMs }] of this.refusals) {
      if (expiresMs > nowMs && this.refusals.size <= MAX_REMEMBERED) return;
      this.refusals.delete(key);
    }
  }
}

function keyOf(topic: string, partition: number, batch: Buffer): string {
  return `${producerIdOf(batch, 0)} ${partition} ${topic}`;
}
