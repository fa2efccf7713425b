import { setImmediate as nextTurn, setTimeout as delay } from 'node:timers/promises';
import type { Producer, ProducerRecord, RecordMetadata } from '../../../client/api/producer';
import { RECORD_OVERHEAD_BYTES } from '../../../client/settings/producer-settings';
import { ignore } from '../../../client/thenable';
import { settled } from '../../records/stalls';
import type { PayloadAt } from './payloads';
import type { Scoreboard } from './scoreboard';

/** The producer writes and reads only between turns of the event loop, so a longer one would show as latency. */
const TURN_BYTES = 128 * 1024;
/** A long wait for the next record is cut up, so that a failure is noticed. */
const LONGEST_WAIT_MS = 1000;
/** The rest is for the batches' own overhead. A record that finds no room is copied, and then waits. */
const USED_SHARE_OF_MEMORY = 0.75;

export interface LoadPlan {
  readonly topic: string;
  readonly recordCount: number;
  readonly recordsPerSecond: number;
  readonly payloadAt: PayloadAt;
}

interface TimedRecord extends ProducerRecord {
  readonly index: number;
  readonly bytes: number;
  readonly sentAtMs: number;
}

/**
 * Sends the records at the planned rate, as far as the producer's memory lets it. The first failure ends it.
 * It learns of each outcome as the producer's interceptor, which costs much less than a promise for each record.
 */
export class Load {
  sentCount = 0;
  settledCount = 0;
  failedCount = 0;
  firstFailure: unknown;
  private freeBytes: number;
  private onSettled: (() => void) | undefined;
  private readonly startMs = performance.now();

  constructor(
    private readonly plan: LoadPlan,
    private readonly producer: Producer,
    bufferMemory: number,
    private readonly scoreboard: Scoreboard,
    private readonly stopSignal: AbortSignal,
  ) {
    this.freeBytes = bufferMemory * USED_SHARE_OF_MEMORY;
  }

  onAcknowledgement(outcome: RecordMetadata | Error, record: ProducerRecord): void {
    const { index, bytes, sentAtMs } = record as TimedRecord;
    this.freeBytes += bytes + RECORD_OVERHEAD_BYTES;
    this.settledCount++;
    this.onSettled?.();
    this.onSettled = undefined;
    if (outcome instanceof Error) {
      this.failedCount++;
      this.firstFailure ??= outcome;
    } else {
      this.scoreboard.noteAcknowledgement(index, sentAtMs, bytes);
    }
  }

  /** False once there is nothing more to send, or if the next record isn't due before the deadline. */
  async isNextDue(deadlineMs = Infinity): Promise<boolean> {
    const { stopSignal: signal } = this;
    while (this.sentCount < this.plan.recordCount && this.firstFailure === undefined && !signal.aborted) {
      const nowMs = performance.now();
      if (Math.max(nowMs, this.nextDueMs) >= deadlineMs) return false;
      if (nowMs >= this.nextDueMs) return true;
      await delay(Math.min(this.nextDueMs - nowMs, LONGEST_WAIT_MS), undefined, { signal }).catch(ignore);
    }
    return false;
  }

  /** For after `isNextDue`. Some of the records may still be unacknowledged when it resolves. */
  async sendFor(durationMs: number, sender: Pick<Producer, 'sendBatch'>): Promise<void> {
    const deadlineMs = performance.now() + durationMs;
    do {
      if (this.freeBytes >= 0) {
        const isFirst = this.sentCount === 0;
        // A transaction that has failed refuses records before any interceptor sees them.
        sender
          .sendBatch(this.dueRecords(isFirst ? 1 : TURN_BYTES))
          .catch((error: unknown) => (this.firstFailure ??= error));
        // The rest would only queue up behind the topic's metadata.
        if (isFirst) await settled(this.producer);
      } else {
        await new Promise<void>((resolve) => (this.onSettled = resolve));
      }
      await nextTurn();
    } while (await this.isNextDue(deadlineMs));
  }

  private get nextDueMs(): number {
    return this.startMs + (this.sentCount * 1000) / this.plan.recordsPerSecond;
  }

  private dueRecords(maxBytes: number): TimedRecord[] {
    const { topic, recordCount, payloadAt } = this.plan;
    const sentAtMs = performance.now();
    const keptBytes = Math.max(0, this.freeBytes - maxBytes);
    const records: TimedRecord[] = [];
    do {
      const index = this.sentCount++;
      const value = payloadAt(index);
      records.push({ topic, value, index, bytes: value.length, sentAtMs });
      this.scoreboard.noteSend(index, sentAtMs);
      this.freeBytes -= value.length + RECORD_OVERHEAD_BYTES;
    } while (this.freeBytes > keptBytes && this.sentCount < recordCount && sentAtMs >= this.nextDueMs);
    return records;
  }
}
