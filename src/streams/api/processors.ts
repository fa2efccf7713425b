import type { Header, HeadersToSend, Optional, TopicPartition } from '../../client/api/common';
import type { Stores } from './stores';

export interface StreamRecord<Key, Value> {
  readonly key: Key;
  readonly value: Value;
  /** Event time, in milliseconds since 1970. */
  readonly timestamp: number;
  readonly headers: readonly Header[];
}

/** Without a timestamp or headers it has those of the record being processed, or in a punctuation its time and none. */
export type RecordToForward<Key, Value> = { readonly key: Key; readonly value: Value } & Optional<{
  timestamp: number;
  headers: HeadersToSend;
}>;

export interface RecordPlace extends TopicPartition {
  readonly offset: number;
}

export type PunctuationType = 'stream-time' | 'wall-clock-time';

export interface ProcessorContext<Key, Value> extends Stores {
  readonly applicationId: string;
  /** The sub-topology and the partition, like `0_3`. */
  readonly taskId: string;
  /** Only while processing or punctuating. */
  forward(record: RecordToForward<Key, Value>): void;
  schedule(intervalMs: number, type: PunctuationType, punctuate: (timestamp: number) => void): { cancel(): void };
  /** Of the input being processed. Null in a punctuation, and for what a cache or a closing window gives out later. */
  recordMetadata(): RecordPlace | null;
  /** The greatest timestamp that the task has seen, or −1. */
  currentStreamTimeMs(): number;
  currentSystemTimeMs(): number;
  /** Asks for a commit soon. */
  commit(): void;
}

export interface Processor<Key, Value> {
  process(record: StreamRecord<Key, Value>): void;
  close?(): void;
}

/** Called for each task, once its stores are restored. */
export type ProcessorSupplier<KeyIn, ValueIn, KeyOut, ValueOut> = (
  context: ProcessorContext<KeyOut, ValueOut>,
) => Processor<KeyIn, ValueIn>;
