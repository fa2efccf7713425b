// These files name none of Node's types, so that they check without @types/node.

export interface TopicToCreate {
  readonly topic: string;
  /** By default the brokers' `num.partitions`. */
  readonly partitionCount?: number | undefined;
  /** By default the brokers' `default.replication.factor`. */
  readonly replicationFactor?: number | undefined;
  /** In the place of those two: each partition's brokers, with its leader first. */
  readonly replicaAssignment?: readonly (readonly number[])[] | undefined;
  /** By Kafka's dotted names, such as `{ 'cleanup.policy': 'compact' }`. */
  readonly configs?: Readonly<Record<string, string | number | boolean>> | undefined;
}

export interface RecordToSend {
  readonly topic: string;
  readonly key?: string | Uint8Array | null | undefined;
  /** Null makes a tombstone. */
  readonly value: string | Uint8Array | null;
  readonly headers?: Readonly<Record<string, string | Uint8Array | null>> | undefined;
  /** Left out, a key goes where Java's client and kafkajs put it. */
  readonly partition?: number | undefined;
  /** Milliseconds since 1970. Left out, it is the time on the cluster's clock. */
  readonly timestamp?: number | undefined;
}

export interface SentRecord {
  readonly topic: string;
  readonly partition: number;
  readonly offset: number;
  readonly timestamp: number;
}

export interface TestRecord<Key = string, Value = string> extends SentRecord {
  readonly key: Key | null;
  /** Null in a tombstone. */
  readonly value: Value | null;
  /** As text. Of a key that repeats, the last. */
  readonly headers: Readonly<Record<string, string | null>>;
}

export interface WaitOptions {
  /** By default the cluster's `waitTimeoutMs`. `Infinity` waits for good. */
  readonly timeoutMs?: number | undefined;
  readonly signal?: AbortSignal | undefined;
}

/** The client's `serdes` fit. It is given a Buffer, and never null. */
export interface Deserializer<Value> {
  deserialize(bytes: Uint8Array, topic: string): Value | PromiseLike<Value>;
}

export interface ReadOptions<Key = string, Value = string> extends WaitOptions {
  /** Without them, keys and values are read as UTF-8. */
  readonly key?: Deserializer<Key> | undefined;
  readonly value?: Deserializer<Value> | undefined;
  /** `read_committed` by default. */
  readonly isolationLevel?: 'read_committed' | 'read_uncommitted' | undefined;
}

export interface RecordWaitOptions<Key = string, Value = string> extends ReadOptions<Key, Value> {
  /** How many must match. 1 by default. */
  readonly count?: number | undefined;
  /** By default every record matches. */
  readonly where?: ((record: TestRecord<Key, Value>) => unknown) | undefined;
}
