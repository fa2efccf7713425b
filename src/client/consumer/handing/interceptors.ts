import { messageOf } from '../../../base/millrace-error';
import type { Logger } from '../../../ports/logger';
import type { ConsumerRecord, PartitionOffset } from '../../api/common';
import type { ConsumerInterceptor } from '../../api/consumer';
import { checkArray, checkMethods, isObject } from '../../arguments';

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
    if (this.chain.length === 0) return decoded;
    let record = decoded;
    this.each((interceptor) => {
      const changed = interceptor.onConsume?.(record);
      if (isObject(changed)) record = changed;
    });
    return record;
  }

  onCommit(offsets: readonly PartitionOffset[]): void {
    this.each((interceptor) => interceptor.onCommit?.(offsets));
  }

  private each(call: (interceptor: ConsumerInterceptor<Key, Value>) => void): void {
    for (const interceptor of this.chain) {
      try {
        call(interceptor);
      } catch (error) {
        this.logger.warn('A consumer interceptor threw', { cause: messageOf(error) });
      }
    }
  }
}
