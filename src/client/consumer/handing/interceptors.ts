import type { Logger } from '../../../ports/logger';
import type { ConsumerRecord, PartitionOffset } from '../../api/common';
import type { ConsumerInterceptor } from '../../api/consumer';
import { checkArray, checkMethods, isObject } from '../../arguments';
import { ignore, isThenable } from '../../thenable';
import { textOf } from './thrown';

export class Interceptors<Key, Value> {
  private readonly chain: readonly ConsumerInterceptor<Key, Value>[];

  constructor(
    caller: string,
    given: readonly ConsumerInterceptor<Key, Value>[],
    private readonly logger: Logger,
  ) {
    this.chain = [...checkArray(caller, 'interceptors', given)];
    for (const interceptor of this.chain)
      checkMethods(caller, 'an interceptor', interceptor, ['onConsume', 'onCommit']);
  }

  onConsume(decoded: ConsumerRecord<Key, Value>): ConsumerRecord<Key, Value> {
    let record = decoded;
    if (this.chain.length === 0) return record;
    for (const interceptor of this.chain) {
      try {
        const changed: unknown = interceptor.onConsume?.(record);
        if (isThenable(changed)) {
          changed.then(ignore, ignore);
          this.complain('onConsume must return the record, and not a promise');
        } else if (isObject(changed)) {
          record = changed as unknown as ConsumerRecord<Key, Value>;
        }
      } catch (error) {
        this.complain(error);
      }
    }
    return record;
  }

  onCommit(offsets: readonly PartitionOffset[]): void {
    for (const interceptor of this.chain) {
      // This catches a rejection as well as a throw.
      new Promise((resolve) => resolve(interceptor.onCommit?.(offsets))).catch(this.complain);
    }
  }

  private readonly complain = (error: unknown): void => {
    this.logger.warn('A consumer interceptor failed', { cause: textOf(error) });
  };
}
