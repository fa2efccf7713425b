import type { ConsumerRecord, Optional } from '../../client/api/common';
import type { Serde, Serializer } from '../../client/api/serde';
import type { ProcessorSupplier } from './processors';
import type { Storage, StoreDefinition } from './stores';
import type { EmitStrategy, JoinWindows, SessionWindows, SlidingWindows, TimeWindows, Windowed } from './windows';

/** Each is needed only where it can't be known from the steps before. Null never reaches a serde. */
export type RecordSerdes<Key, Value> = Optional<{ key: Serde<Key, NoInfer<Key>>; value: Serde<Value, NoInfer<Value>> }>;
type SerdesFor<Key, Value> = RecordSerdes<NoInfer<NonNullable<Key>>, NoInfer<NonNullable<Value>>>;

/** Without serdes, keys and values are Buffers. */
export type Consumed<Key, Value> = RecordSerdes<Key, Value> &
  Optional<{
    /** The event time. By default the record's own timestamp. */
    timestampExtractor: (record: ConsumerRecord<NoInfer<Key>, NoInfer<Value>>) => number;
  }>;

export type StoreOptions = Optional<{
  /** Names the store and its changelog topic, and lets it be queried. */
  name: string;
  /** 'disk' by default. */
  storage: Storage;
  /** Whether a key's updates between two commits go downstream as one. True by default. */
  caching: boolean;
}>;

export type Materialized<Key, Value> = SerdesFor<Key, Value> & StoreOptions;

/** `retentionMs` keeps closed windows for queries. It counts from a window's start or a session's end. */
type Retained = Optional<{ retentionMs: number }>;

export type WindowMaterialized<Key, Value> = Materialized<Key, Value> & Retained;

/** The serde has a say in the aggregate's type, so that an initializer like `() => []` needs no annotation. */
type Aggregated<Key, Result> = RecordSerdes<NoInfer<Key>, Result> & StoreOptions;

/** `name` names the repartition topic, if one is needed. */
export type Grouped<Key, Value> = SerdesFor<Key, Value> & Optional<{ name: string }>;

export type StreamJoined<Key, Value, Other> = Grouped<Key, Value> &
  Optional<{ otherValue: Serde<NoInfer<NonNullable<Other>>>; storage: Storage }>;

export type Produced<Key, Value> = Optional<{
  key: Serializer<NonNullable<Key>>;
  value: Serializer<NonNullable<Value>>;
  /** Undefined leaves the choice to the default. */
  partitioner: (key: Key, value: Value, partitionCount: number) => number | undefined;
}>;

export type AsyncOptions = Optional<{
  /** How many calls one task may have running. Those of one key take turns. 16 by default. */
  concurrency: number;
}>;

type Pair<Key, Value> = readonly [key: Key, value: Value];
type Predicate<Key, Value> = (key: Key, value: Value) => boolean;
type Joiner<Key, Left, Right, Result> = (left: Left, right: Right, key: Key) => Result;
type Aggregator<Key, Value, Result> = (key: Key, value: Value, aggregate: Result) => Result;
type Reducer<Value> = (aggregate: Value, value: Value) => Value;
type Some<Value> = NonNullable<Value>;

export interface StreamsBuilder {
  stream<Key = Buffer, Value = Buffer>(
    topics: string | readonly string[],
    options?: Consumed<Key, Value>,
  ): KStream<Key, Value>;
  /** The latest value of each key. A null value deletes its key. */
  table<Key = Buffer, Value = Buffer>(topic: string, options?: Consumed<Key, Value> & StoreOptions): KTable<Key, Value>;
  /** Each instance has all of it, so a stream can look up any key. */
  globalTable<Key = Buffer, Value = Buffer>(
    topic: string,
    options?: RecordSerdes<Key, Value> & Omit<StoreOptions, 'caching'>,
  ): GlobalKTable<Key, Value>;
  addStateStore<Key, Value>(definition: StoreDefinition<Key, Value>): this;
  build(): Topology;
}

export interface Topology {
  describe(format?: 'text' | 'mermaid'): string;
}

export interface KStream<Key, Value> {
  filter<Kept extends Value>(predicate: (key: Key, value: Value) => value is Kept): KStream<Key, Kept>;
  filter(predicate: Predicate<Key, Value>): KStream<Key, Value>;
  filterNot(predicate: Predicate<Key, Value>): KStream<Key, Value>;
  map<K, V>(mapper: (key: Key, value: Value) => Pair<K, V>): KStream<K, V>;
  mapValues<V>(mapper: (value: Value, key: Key) => V): KStream<Key, V>;
  flatMap<K, V>(mapper: (key: Key, value: Value) => Iterable<Pair<K, V>>): KStream<K, V>;
  flatMapValues<V>(mapper: (value: Value, key: Key) => Iterable<V>): KStream<Key, V>;
  selectKey<K>(mapper: (key: Key, value: Value) => K): KStream<K, Value>;
  peek(action: (key: Key, value: Value) => void): KStream<Key, Value>;
  foreach(action: (key: Key, value: Value) => void): void;

  /** The async steps give their results in the order of their input. */
  mapAsync<K, V>(mapper: (key: Key, value: Value) => PromiseLike<Pair<K, V>>, options?: AsyncOptions): KStream<K, V>;
  mapValuesAsync<V>(mapper: (value: Value, key: Key) => PromiseLike<V>, options?: AsyncOptions): KStream<Key, V>;
  flatMapValuesAsync<V>(
    mapper: (value: Value, key: Key) => PromiseLike<Iterable<V>>,
    options?: AsyncOptions,
  ): KStream<Key, V>;
  filterAsync(predicate: (key: Key, value: Value) => PromiseLike<boolean>, options?: AsyncOptions): KStream<Key, Value>;
  foreachAsync(action: (key: Key, value: Value) => PromiseLike<unknown>, options?: AsyncOptions): void;

  split(): BranchedKStream<Key, Value, never>;
  merge(other: KStream<Key, Value>): KStream<Key, Value>;
  repartition(options?: Grouped<Key, Value> & Optional<{ partitionCount: number }>): KStream<Key, Value>;
  to(topic: string | ((key: Key, value: Value) => string), options?: Produced<Key, Value>): void;
  toTable(options?: Materialized<Key, Value>): KTable<Some<Key>, Some<Value>>;

  groupByKey(options?: Grouped<Key, Value>): KGroupedStream<Some<Key>, Value>;
  groupBy<K>(selector: (key: Key, value: Value) => K, options?: Grouped<K, Value>): KGroupedStream<Some<K>, Value>;

  join<Other, Result>(
    other: KStream<Key, Other>,
    joiner: Joiner<Key, Some<Value>, Some<Other>, Result>,
    windows: JoinWindows,
    options?: StreamJoined<Key, Value, Other>,
  ): KStream<Key, Result>;
  join<Other, Result>(
    table: KTable<Some<Key>, Other>,
    joiner: Joiner<Key, Some<Value>, Other, Result>,
    options?: Grouped<Key, Value>,
  ): KStream<Key, Result>;
  join<OtherKey, Other, Result>(
    table: GlobalKTable<OtherKey, Other>,
    keySelector: (key: Key, value: Some<Value>) => OtherKey | null,
    joiner: Joiner<Key, Some<Value>, Other, Result>,
  ): KStream<Key, Result>;

  leftJoin<Other, Result>(
    other: KStream<Key, Other>,
    joiner: Joiner<Key, Some<Value>, Other | null, Result>,
    windows: JoinWindows,
    options?: StreamJoined<Key, Value, Other>,
  ): KStream<Key, Result>;
  leftJoin<Other, Result>(
    table: KTable<Some<Key>, Other>,
    joiner: Joiner<Key, Some<Value>, Other | null, Result>,
    options?: Grouped<Key, Value>,
  ): KStream<Key, Result>;
  leftJoin<OtherKey, Other, Result>(
    table: GlobalKTable<OtherKey, Other>,
    keySelector: (key: Key, value: Some<Value>) => OtherKey | null,
    joiner: Joiner<Key, Some<Value>, Other | null, Result>,
  ): KStream<Key, Result>;

  outerJoin<Other, Result>(
    other: KStream<Key, Other>,
    joiner: Joiner<Key, Value | null, Other | null, Result>,
    windows: JoinWindows,
    options?: StreamJoined<Key, Value, Other>,
  ): KStream<Key, Result>;

  /** It may change keys, so a grouping or a join after it repartitions. */
  process<K = Key, V = Value>(supplier: ProcessorSupplier<Key, Value, K, V>, ...storeNames: string[]): KStream<K, V>;
  /** It must forward each record under the key that it came with. */
  processValues<V = Value>(supplier: ProcessorSupplier<Key, Value, Key, V>, ...storeNames: string[]): KStream<Key, V>;
}

/** A record takes the first branch whose predicate holds. */
export interface BranchedKStream<Key, Value, Names extends string> {
  branch<Name extends string>(name: Name, predicate: Predicate<Key, Value>): BranchedKStream<Key, Value, Names | Name>;
  defaultBranch<Name extends string>(name: Name): Record<Names | Name, KStream<Key, Value>>;
  noDefaultBranch(): Record<Names, KStream<Key, Value>>;
}

/** A function never sees a deletion, and one that returns null deletes. */
export interface KTable<Key, Value> {
  readonly queryableStoreName: string | null;
  filter(predicate: Predicate<Key, Value>, options?: Materialized<Key, Value>): KTable<Key, Value>;
  filterNot(predicate: Predicate<Key, Value>, options?: Materialized<Key, Value>): KTable<Key, Value>;
  mapValues<V>(mapper: (value: Value, key: Key) => V, options?: Materialized<Key, V>): KTable<Key, Some<V>>;
  /** Each update, with null for a deletion. */
  toStream(): KStream<Key, Value | null>;
  toStream<K>(keyMapper: (key: Key, value: Value | null) => K): KStream<K, Value | null>;
  groupBy<K, V>(
    selector: (key: Key, value: Value) => Pair<K, V>,
    options?: Grouped<K, V>,
  ): KGroupedTable<Some<K>, Some<V>>;
  join<Other, Result>(
    other: KTable<Key, Other>,
    joiner: Joiner<Key, Value, Other, Result>,
    options?: Materialized<Key, Result>,
  ): KTable<Key, Some<Result>>;
  leftJoin<Other, Result>(
    other: KTable<Key, Other>,
    joiner: Joiner<Key, Value, Other | null, Result>,
    options?: Materialized<Key, Result>,
  ): KTable<Key, Some<Result>>;
  outerJoin<Other, Result>(
    other: KTable<Key, Other>,
    joiner: Joiner<Key, Value | null, Other | null, Result>,
    options?: Materialized<Key, Result>,
  ): KTable<Key, Some<Result>>;
}

declare const ENTRY: unique symbol;

export interface GlobalKTable<Key, Value> {
  readonly queryableStoreName: string | null;
  /** Never there. It carries the types, and keeps a `KTable` from passing for one of these. */
  readonly [ENTRY]: Pair<Key, Value>;
}

/** Records with a null key are dropped. So are those with a null value, except by tumbling, hopping and session windows. */
export interface KGroupedStream<Key, Value> {
  count(options?: Materialized<Key, number>): KTable<Key, number>;
  reduce(reducer: Reducer<Some<Value>>, options?: Materialized<Key, Value>): KTable<Key, Some<Value>>;
  aggregate<Result>(
    initializer: () => Result,
    aggregator: Aggregator<Key, Some<Value>, Result>,
    options?: Aggregated<Key, Result>,
  ): KTable<Key, Some<Result>>;
  windowedBy(windows: TimeWindows | SlidingWindows): TimeWindowedKStream<Key, Value>;
  windowedBy(windows: SessionWindows): SessionWindowedKStream<Key, Value>;
}

interface WindowedKStream<Key, Value> {
  emitStrategy(strategy: EmitStrategy): this;
  /** `build` gets the stream of the records that came after all their windows had closed. */
  onLate(build: (late: KStream<Key, Value>) => void): this;
  count(options?: WindowMaterialized<Key, number>): KTable<Windowed<Key>, number>;
  reduce(reducer: Reducer<Value>, options?: WindowMaterialized<Key, Value>): KTable<Windowed<Key>, Some<Value>>;
}

export interface TimeWindowedKStream<Key, Value> extends WindowedKStream<Key, Value> {
  aggregate<Result>(
    initializer: () => Result,
    aggregator: Aggregator<Key, Value, Result>,
    options?: Aggregated<Key, Result> & Retained,
  ): KTable<Windowed<Key>, Some<Result>>;
}

export interface SessionWindowedKStream<Key, Value> extends WindowedKStream<Key, Value> {
  aggregate<Result>(
    initializer: () => Result,
    aggregator: Aggregator<Key, Value, Result>,
    merger: (key: Key, left: Result, right: Result) => Result,
    options?: Aggregated<Key, Result> & Retained,
  ): KTable<Windowed<Key>, Some<Result>>;
}

/** When a row changes, its old value is subtracted from its old group, and the new one added to its new group. */
export interface KGroupedTable<Key, Value> {
  count(options?: Materialized<Key, number>): KTable<Key, number>;
  reduce(adder: Reducer<Value>, subtractor: Reducer<Value>, options?: Materialized<Key, Value>): KTable<Key, Value>;
  aggregate<Result>(
    initializer: () => Result,
    adder: Aggregator<Key, Value, Result>,
    subtractor: Aggregator<Key, Value, Result>,
    options?: Aggregated<Key, Result>,
  ): KTable<Key, Some<Result>>;
}
