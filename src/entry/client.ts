import type { Client as ClientApi } from '../client/api/client';
import type { ClientOptions, Header } from '../client/api/common';
import { checkWhole, invalidArgument, isBytes, kindOf } from '../client/arguments';
import { CLIENT_CALLER, ClientCore } from '../client/client-core';
import { partitionOfKey } from '../client/producer/murmur2';
import { surroundingsOf } from './client-surroundings';

export type { Admin, Outcome } from '../client/api/admin';
export type * from '../client/api/admin-access';
export type * from '../client/api/admin-cluster';
export type * from '../client/api/admin-groups';
export type * from '../client/api/admin-topics';
export type * from '../client/api/admin-transactions';
export type {
  ClientOptions,
  ConnectionOptions,
  ConsumerRecord,
  Header,
  HeadersToSend,
  HeaderValue,
  IsolationLevel,
  PartitionOffset,
  TopicPartition,
  WaitOptions,
} from '../client/api/common';
export type {
  AssignedPartition,
  Consumer,
  ConsumerBatch,
  ConsumerHealth,
  ConsumerInterceptor,
  ConsumerOptions,
  FailurePolicy,
  HandlerContext,
  PartitionHealth,
  Progress,
  RebalanceCallback,
  RunOptions,
  StartingPoint,
} from '../client/api/consumer';
export type * from '../client/api/events';
export type {
  PartitionChoice,
  Partitioner,
  Producer,
  ProducerInterceptor,
  ProducerOptions,
  ProducerRecord,
  RecordMetadata,
  RecordSender,
  Transaction,
} from '../client/api/producer';
export type * from '../client/api/reading';
export type * from '../client/api/security';
export type { Deserializer, Serde, Serdes, Serializer } from '../client/api/serde';
export type { Logger } from '../ports/logger';
export { ItemsError, outcomesOf } from '../client/admin/outcomes';
export { ClientError, type ClientErrorCode } from '../client/client-error';
export { serdes } from '../client/serdes';

export type Client = ClientApi;

export const Client: new (options: ClientOptions) => Client = class Client extends ClientCore {
  constructor(options: ClientOptions) {
    super(options, ...surroundingsOf(CLIENT_CALLER, options));
  }
};

/** Where a producer puts this key, as Java's client does. */
export function partitionForKey(key: string | Uint8Array, partitionCount: number): number {
  if (typeof key !== 'string' && !isBytes(key)) {
    throw invalidArgument('partitionForKey', `key must be a string or bytes, got ${kindOf(key)}.`);
  }
  const bytes = Buffer.from(key);
  return partitionOfKey(bytes, bytes.length, checkWhole('partitionForKey', 'partitionCount', partitionCount, 1));
}

/** The last header with this key, as text. Undefined if there is none, or if its value is null. */
export function headerText(record: { readonly headers: readonly Header[] }, key: string): string | undefined {
  return record.headers.findLast((header) => header.key === key)?.value?.toString();
}
