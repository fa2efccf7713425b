import { MillraceError } from '../base/millrace-error';
import type { Admin } from '../client/api/admin';
import type { ClientOptions, ConnectionOptions, ConsumerRecord, Header, WaitOptions } from '../client/api/common';
import type { Consumer, ConsumerOptions } from '../client/api/consumer';
import type { Producer, ProducerOptions } from '../client/api/producer';
import type { FetchOptions, FetchResult, ReadOptions } from '../client/api/reading';
import { checkWhole, isObject } from '../client/arguments';
import { CLIENT_CALLER, ClientCore } from '../client/client-core';
import { ClientError } from '../client/client-error';
import { partitionOfKey } from '../client/producer/murmur2';
import { stderrLogger } from '../platform/logger';
import { nodeClientHost } from '../platform/node-client-host';
import { loggerOption, propertiesFileOption } from './common-options';

export type * from '../client/api/admin';
export type * from '../client/api/admin-cluster';
export type * from '../client/api/admin-groups';
export type * from '../client/api/admin-topics';
export type * from '../client/api/admin-transactions';
export type * from '../client/api/common';
export type * from '../client/api/consumer';
export type * from '../client/api/events';
export type * from '../client/api/producer';
export type * from '../client/api/reading';
export type * from '../client/api/serde';
export { ItemsError, outcomesOf } from '../client/admin/outcomes';
export { ClientError, type ClientErrorCode } from '../client/client-error';
export { serdes } from '../client/serdes';

/** Makes producers, consumers and admins for one cluster. Nothing connects until it is used. */
export class Client implements AsyncDisposable {
  private readonly core: ClientCore;

  constructor(options: ClientOptions) {
    const { logger, propertiesFile } = isObject(options) ? options : ({} as ClientOptions);
    try {
      const host = nodeClientHost(loggerOption(CLIENT_CALLER, logger) ?? stderrLogger('warn'));
      this.core = new ClientCore(options, propertiesFileOption(CLIENT_CALLER, propertiesFile), host);
    } catch (error) {
      throw error instanceof MillraceError
        ? new ClientError('INVALID_SETTING', error.message, { cause: error.cause })
        : error;
    }
  }

  producer<Key = string | Uint8Array, Value = string | Uint8Array>(
    options: ProducerOptions<Key, Value> = {},
  ): Producer<Key, Value> {
    return this.core.producer(options);
  }

  consumer<Key = Buffer, Value = Buffer>(options: ConsumerOptions<Key, Value>): Consumer<Key, Value> {
    return this.core.consumer(options);
  }

  admin(options: ConnectionOptions = {}): Admin {
    return this.core.admin(options);
  }

  /** The records of a topic, up to where it ends when the loop begins. They are in order within each partition. */
  read<Key = Buffer, Value = Buffer>(
    options: ReadOptions<Key, Value>,
  ): AsyncIterableIterator<ConsumerRecord<Key, Value>> {
    return this.core.read(options);
  }

  /** One fetch from one partition, at the offset given. */
  fetch<Key = Buffer, Value = Buffer>(options: FetchOptions<Key, Value>): Promise<FetchResult<Key, Value>> {
    return this.core.fetch(options);
  }

  /** Closes the consumers, and then all else that it made. It may be called from a handler, and twice. */
  close(options: WaitOptions = {}): Promise<void> {
    return this.core.close(options);
  }

  [Symbol.asyncDispose](): Promise<void> {
    return this.close();
  }
}

/** Where a producer puts this key, as Java's client does. */
export function partitionForKey(key: string | Uint8Array, partitionCount: number): number {
  const bytes = Buffer.from(key);
  return partitionOfKey(bytes, bytes.length, checkWhole('partitionForKey', 'partitionCount', partitionCount, 1));
}

/** The last header with this key, as text. Undefined if there is none, or if its value is null. */
export function headerText(record: { readonly headers: readonly Header[] }, key: string): string | undefined {
  return record.headers.findLast((header) => header.key === key)?.value?.toString();
}
