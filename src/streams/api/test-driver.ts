import type { HeadersToSend, Optional } from '../../client/api/common';
import type { Deserializer, Serializer } from '../../client/api/serde';
import type { ProcessingOptions } from './processing';
import type { StreamRecord } from './processors';
import type { Stores } from './stores';

export type TestDriverOptions = ProcessingOptions &
  Optional<{
    /** 'test' by default. */
    applicationId: string;
    /** Where the driver's wall clock starts. By default, now. */
    wallClockTimeMs: number;
  }>;

export interface TestInputTopic<Key, Value> {
  /** Returns once the record has gone through the whole topology, up to any async step. */
  pipeInput(
    key: Key | null,
    value: Value | null,
    options?: Optional<{ timestamp: number; headers: HeadersToSend }>,
  ): void;
}

export interface TestOutputTopic<Key, Value> {
  /** Those written since the last call. */
  readRecords(): StreamRecord<Key | null, Value | null>[];
  readKeyValues(): [key: Key | null, value: Value | null][];
}

/** Runs a topology with no broker, as if each topic had one partition. Every update is emitted, and stores are in memory. */
export interface TopologyTestDriver extends Stores, AsyncDisposable {
  createInputTopic<Key = string | Uint8Array, Value = string | Uint8Array>(
    topic: string,
    serdes?: Optional<{ key: Serializer<Key>; value: Serializer<Value> }>,
  ): TestInputTopic<Key, Value>;
  createOutputTopic<Key = Buffer, Value = Buffer>(
    topic: string,
    serdes?: Optional<{ key: Deserializer<Key>; value: Deserializer<Value> }>,
  ): TestOutputTopic<Key, Value>;
  /** Fires the wall-clock punctuations and idle timeouts that come due. */
  advanceWallClockTime(durationMs: number): void;
  /** Resolves when every async step has ended and its results have gone through. */
  settle(): Promise<void>;
  close(): void;
}
