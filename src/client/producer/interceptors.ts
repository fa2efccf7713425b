import { messageOf } from '../../base/millrace-error';
import type { Logger } from '../../ports/logger';
import type { ProducerInterceptor, ProducerRecord, RecordMetadata } from '../api/producer';
import { isObject } from '../arguments';
import { isThenable } from '../thenable';
import type { Receipt } from './receipts';

/** The user's interceptors, in order. What one throws, or rejects with, is only logged. */
export class Interceptors<Key, Value> {
  private readonly hasObservers: boolean;

  constructor(
    private readonly list: readonly ProducerInterceptor<Key, Value>[],
    private readonly logger: Logger,
  ) {
    this.hasObservers = list.some((interceptor) => interceptor.onAcknowledgement !== undefined);
  }

  /** If one returns a promise, so does this, and the record is refused: it mustn't leave without that change. */
  onSend(given: ProducerRecord<Key, Value>): ProducerRecord<Key, Value> {
    let record = given;
    for (const interceptor of this.list) {
      const changed = this.guarded(() => interceptor.onSend?.(record));
      if (isObject(changed)) record = changed;
      if (isThenable(changed)) break;
    }
    return record;
  }

  /** A receipt that lets them see the outcome first. */
  observing(record: ProducerRecord<Key, Value>, receipt: Receipt): Receipt {
    return this.hasObservers ? new ObservedReceipt(this, record, receipt) : receipt;
  }

  onAcknowledgement(outcome: RecordMetadata | Error, record: ProducerRecord<Key, Value>): void {
    for (const interceptor of this.list) this.guarded(() => interceptor.onAcknowledgement?.(outcome, record));
  }

  private guarded<Result>(call: () => Result): Result | undefined {
    try {
      const result = call();
      if (isThenable(result)) result.then(undefined, this.warn);
      return result;
    } catch (error) {
      this.warn(error);
      return undefined;
    }
  }

  private readonly warn = (error: unknown): void => {
    this.logger.warn('A producer interceptor threw', { cause: messageOf(error) });
  };
}

class ObservedReceipt<Key, Value> implements Receipt {
  constructor(
    private readonly interceptors: Interceptors<Key, Value>,
    private readonly record: ProducerRecord<Key, Value>,
    private readonly receipt: Receipt,
  ) {}

  succeed(metadata: RecordMetadata, index: number): void {
    this.interceptors.onAcknowledgement(metadata, this.record);
    this.receipt.succeed(metadata, index);
  }

  fail(error: Error, index: number): void {
    this.interceptors.onAcknowledgement(error, this.record);
    this.receipt.fail(error, index);
  }
}
