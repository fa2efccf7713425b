import { required } from '../../base/assert';
import { quoted } from '../../base/settings/quoted';
import type { ConsumerRecord } from '../../client/api/common';
import type { Serde, Serializer } from '../../client/api/serde';
import type { Storage } from '../api/stores';
import { StreamsError } from '../streams-error';
import type { OperatorFactory } from '../task/operator';

/** An internal topic's full name starts with the application's id. */
export interface TopicRef {
  readonly name: string;
  readonly isInternal: boolean;
  /** Of an internal topic, if the user chose it. */
  readonly partitionCount?: number | undefined;
}

export interface SourceNode {
  readonly kind: 'source';
  readonly name: string;
  readonly topics: readonly TopicRef[];
  readonly key: Serde<unknown>;
  readonly value: Serde<unknown>;
  readonly timestampExtractor?: ((record: ConsumerRecord<unknown, unknown>) => unknown) | undefined;
}

export interface ProcessorNode {
  readonly kind: 'processor';
  readonly name: string;
  readonly parents: readonly string[];
  readonly stores: readonly string[];
  readonly create: OperatorFactory;
  /** It gets only what its parent sends it by name. */
  readonly isSideOutput?: boolean;
  /** It can hold a record while the task goes on to the next. */
  readonly isAsync?: boolean;
  /** Of a table's step, whose store has the step's name. */
  readonly output?: { isCached: boolean };
}

export interface SinkNode {
  readonly kind: 'sink';
  readonly name: string;
  readonly parents: readonly string[];
  readonly topic: TopicRef | ((key: unknown, value: unknown) => unknown);
  readonly key: Serializer<unknown> | undefined;
  readonly value: Serializer<unknown> | undefined;
  readonly partitioner?: ((key: unknown, value: unknown, partitionCount: number) => unknown) | undefined;
}

export type GraphNode = SourceNode | ProcessorNode | SinkNode;

export interface StoreSpec {
  readonly name: string;
  readonly type: 'key-value' | 'window' | 'session';
  /** Of a window's key, without the window. */
  readonly key: Serde<unknown>;
  readonly value: Serde<unknown>;
  readonly storage: Storage;
  /** Only a store that the user has named. */
  readonly isQueryable: boolean;
  /** Whether a processor may write to it. Tables' stores are their operators' alone. */
  readonly isWritable: boolean;
  /** A window is kept while its end is at most this far behind the store's event time. */
  readonly keepMs: number;
  readonly windowSizeMs: number;
  /** For a global table, which has its topic in the place of a changelog. */
  readonly globalTopic?: string;
}

export function invalidTopology(problem: string): StreamsError {
  return new StreamsError('INVALID_TOPOLOGY', problem);
}

export function topicName({ name, isInternal }: TopicRef, applicationId: string): string {
  return isInternal ? `${applicationId}-${name}` : name;
}

export function changelogName(store: StoreSpec, applicationId: string): string {
  return store.globalTopic ?? `${applicationId}-${store.name}-changelog`;
}

/** A topology while it is built. A node comes after its parents. */
export class Graph {
  readonly nodes = new Map<string, GraphNode>();
  readonly stores = new Map<string, StoreSpec>();
  /** In each, all the topics that reach these nodes must have as many partitions. */
  readonly copartitioned: (readonly string[])[] = [];
  private readonly counts = new Map<string, number>();
  private readonly readTopics = new Set<string>();
  private isBuilt = false;

  /** Each kind is counted by itself, so that adding a filter doesn't rename the stores and topics after it. */
  nextName(kind: string): string {
    const count = (this.counts.get(kind) ?? 0) + 1;
    this.counts.set(kind, count);
    return `${kind}-${count}`;
  }

  add(node: GraphNode): string {
    this.checkOpen();
    if (this.nodes.has(node.name)) throw invalidTopology(`Two steps are named ${quoted(node.name)}.`);
    if (node.kind === 'source') for (const topic of node.topics) this.claim(topic);
    this.nodes.set(node.name, node);
    return node.name;
  }

  addStore(store: StoreSpec): string {
    this.checkOpen();
    if (this.stores.has(store.name)) throw invalidTopology(`Two stores are named ${quoted(store.name)}.`);
    if (store.globalTopic !== undefined) this.claim({ name: store.globalTopic, isInternal: false });
    this.stores.set(store.name, store);
    return store.name;
  }

  /** These nodes, and all that their records come through. */
  upstreamFrom(names: readonly string[]): GraphNode[] {
    const reached = new Set(names);
    const nodes: GraphNode[] = [];
    for (const name of reached) {
      const node = required(this.nodes.get(name), 'a step');
      nodes.push(node);
      if (node.kind !== 'source') for (const parent of node.parents) reached.add(parent);
    }
    return nodes;
  }

  seal(): void {
    this.isBuilt = true;
  }

  private checkOpen(): void {
    if (this.isBuilt) throw invalidTopology("The topology is built, and can't be added to. Call build() last.");
  }

  private claim({ name, isInternal }: TopicRef): void {
    const claim = `${isInternal} ${name}`;
    if (this.readTopics.has(claim)) {
      const advice = isInternal ? 'Give each a name of its own.' : 'Read it once, and use that stream or table again.';
      throw invalidTopology(`The topic ${quoted(name)} is read twice. ${advice}`);
    }
    this.readTopics.add(claim);
  }
}
