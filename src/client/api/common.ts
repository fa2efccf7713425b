/// <reference lib="esnext.disposable" preserve="true" />
/// <reference types="node" preserve="true" />
import type { Logger } from '../../ports/logger';
import type { Optional } from './optional';
import type { SecurityOptions } from './security';

export type { Optional };

export interface TopicPartition {
  readonly topic: string;
  readonly partition: number;
}

/** `offset` is that of the next record to read: the last one handled, plus 1. */
export interface PartitionOffset extends TopicPartition {
  readonly offset: number;
  /** Of the record before `offset`. It lets the next reader notice a truncation. */
  readonly leaderEpoch?: number | undefined;
  readonly metadata?: string | undefined;
}

export interface Header {
  readonly key: string;
  readonly value: Buffer | null;
}

export type HeaderValue = string | Uint8Array | null;

/** An object, or a list if a key repeats. */
export type HeadersToSend =
  Readonly<Record<string, HeaderValue | undefined>> | readonly { readonly key: string; readonly value: HeaderValue }[];

export interface ConsumerRecord<Key = Buffer, Value = Buffer> extends TopicPartition {
  readonly offset: number;
  /** Milliseconds since 1970. */
  readonly timestamp: number;
  readonly key: Key | null;
  /** Null in a tombstone. */
  readonly value: Value | null;
  readonly headers: readonly Header[];
}

export type WaitOptions = Optional<{
  /** `Infinity` waits for good. */
  timeoutMs: number;
  signal: AbortSignal;
}>;

export type IsolationLevel = 'read_uncommitted' | 'read_committed';

/** Given to the client for all that it makes, or to one producer, consumer or admin. docs/client-settings.md has the defaults. */
export type ConnectionOptions = Optional<{
  /** Each as `host:port`. */
  bootstrapServers: readonly string[] | string;
  clientId: string;
  requestTimeoutMs: number;
  defaultApiTimeoutMs: number;
  socketConnectionSetupTimeoutMs: number;
  metadataMaxAgeMs: number;
  connectionsMaxIdleMs: number;
  reconnectBackoffMs: number;
  reconnectBackoffMaxMs: number;
  retryBackoffMs: number;
  retryBackoffMaxMs: number;
  sendBufferBytes: number;
  receiveBufferBytes: number;
}>;

export type ClientOptions = ConnectionOptions &
  SecurityOptions &
  Optional<{
    /** Settings by Kafka's dotted names, for the client and all that it makes. Options in code win. */
    propertiesFile: string;
    /** `console` fits. By default, warnings and errors go to stderr. */
    logger: Logger;
  }>;
