import type { Admin } from './admin';
import type { ConnectionOptions, ConsumerRecord, WaitOptions } from './common';
import type { Consumer, ConsumerOptions } from './consumer';
import type { Producer, ProducerOptions } from './producer';
import type { FetchOptions, FetchResult, ReadOptions } from './reading';

/** Makes producers, consumers and admins for one cluster. Nothing connects until it is used. */
export interface Client extends AsyncDisposable {
  producer<Key = string | Uint8Array, Value = string | Uint8Array>(
    options?: ProducerOptions<Key, Value>,
  ): Producer<Key, Value>;
  consumer<Key = Buffer, Value = Buffer>(options: ConsumerOptions<Key, Value>): Consumer<Key, Value>;
  admin(options?: ConnectionOptions): Admin;
  /** The records of a topic, up to where it ends when the loop begins. They are in order within each partition. */
  read<Key = Buffer, Value = Buffer>(
    options: ReadOptions<Key, Value>,
  ): AsyncIterableIterator<ConsumerRecord<Key, Value>>;
  /** One fetch from one partition, at the offset given. */
  fetch<Key = Buffer, Value = Buffer>(options: FetchOptions<Key, Value>): Promise<FetchResult<Key, Value>>;
  /** Closes the consumers, and then all else that it made. It may be called from a handler, and twice. */
  close(options?: WaitOptions): Promise<void>;
}
