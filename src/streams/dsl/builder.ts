import { checkTopic, invalidArgument } from '../../client/arguments';
import { serdes } from '../../client/serdes';
import type { StreamsBuilder } from '../api/dsl';
import { callback } from '../operators/callbacks';
import { storing } from '../operators/tables';
import { Graph } from '../topology/graph';
import { BuiltTopology } from '../topology/topology';
import { addStoredTable, ORIGIN, type Dsl, type Flow, type Origin } from './flow';
import { checkName, GROUPED, MATERIALIZED, neededSerde, readOptions, type Options } from './options';
import { Stream } from './stream';
import { Table } from './table';

const PLAIN_STORE = { type: 'key-value', keepMs: 0, windowSizeMs: 0 } as const;

export class Builder implements Record<keyof StreamsBuilder, unknown> {
  private readonly dsl: Dsl = {
    graph: new Graph(),
    stream: (flow) => new Stream(flow),
    table: (flow) => new Table(flow),
  };

  stream(topics: unknown, given?: unknown): object {
    const options = readOptions('stream', given, ['key', 'value', 'timestampExtractor']);
    return new Stream(this.source('stream', Array.isArray(topics) ? topics : [topics], options));
  }

  table(topic: unknown, given?: unknown): object {
    const caller = 'table';
    const options = readOptions(caller, given, [...MATERIALIZED, 'timestampExtractor']);
    const flow = this.source(caller, [topic], options);
    const name = options.name ?? this.dsl.graph.nextName(caller);
    return new Table(addStoredTable(flow, { caller, name, options, value: flow.value, create: storing }));
  }

  globalTable(topic: unknown, given?: unknown): object {
    const { dsl } = this;
    const options = readOptions('globalTable', given, [...GROUPED, 'storage']);
    const {
      name = dsl.graph.nextName('globalTable'),
      key = serdes.bytes,
      value = serdes.bytes,
      storage = 'disk',
    } = options;
    const isQueryable = options.name !== undefined;
    const globalTopic = checkTopic('globalTable', topic);
    dsl.graph.addStore({ ...PLAIN_STORE, name, key, value, storage, isQueryable, isWritable: false, globalTopic });
    const origin: Origin = { kind: 'global table', flow: { dsl, store: name } };
    return { [ORIGIN]: origin, queryableStoreName: isQueryable ? name : null };
  }

  addStateStore(given: unknown): this {
    const caller = 'addStateStore';
    const options = readOptions(caller, given, [...GROUPED, 'type', 'storage', 'windowSizeMs', 'retentionMs']);
    const { type, storage = 'disk', windowSizeMs = 0, retentionMs = 0 } = options;
    if (type === undefined) throw invalidArgument(caller, "type must be 'key-value', 'window' or 'session'.");
    if (windowSizeMs > 0 !== (type === 'window') || retentionMs > 0 === (type === 'key-value')) {
      throw invalidArgument(
        caller,
        'a window store needs windowSizeMs and retentionMs, a session store retentionMs, and no other takes them.',
      );
    }
    if (retentionMs < windowSizeMs) throw invalidArgument(caller, 'retentionMs must be at least windowSizeMs.');
    this.dsl.graph.addStore({
      name: checkName(caller, 'name', options.name),
      type,
      key: neededSerde(caller, 'key', options.key),
      value: neededSerde(caller, 'value', options.value),
      storage,
      isQueryable: true,
      isWritable: true,
      windowSizeMs,
      keepMs: retentionMs - windowSizeMs - 1,
    });
    return this;
  }

  build(): BuiltTopology {
    return new BuiltTopology(this.dsl.graph);
  }

  private source(caller: string, names: readonly unknown[], options: Options): Flow {
    const { dsl } = this;
    const { key = serdes.bytes, value = serdes.bytes, timestampExtractor: extractor } = options;
    if (names.length === 0) throw invalidArgument(caller, 'it needs at least one topic.');
    const topics = names.map((name) => ({ name: checkTopic(caller, name), isInternal: false }));
    const timestampExtractor =
      extractor === undefined ? undefined : callback(`${caller}, for its timestampExtractor,`, extractor);
    const node = dsl.graph.add({
      kind: 'source',
      name: dsl.graph.nextName('source'),
      topics,
      key,
      value,
      timestampExtractor,
    });
    return { dsl, node, key, value, isRekeyed: false };
  }
}
