import { groupBy } from '../../base/group-by';
import { quoted } from '../../base/settings/quoted';
import { checkChoice } from '../../client/arguments';
import type { Topology } from '../api/dsl';
import { StreamsError } from '../streams-error';
import { describeAsMermaid, describeAsText } from './description';
import { invalidTopology, type Graph, type GraphNode, type StoreSpec, type TopicRef } from './graph';

/** Steps that pass records in memory or share a store. A task runs one of them on one partition of its topics. */
export interface SubTopology {
  readonly id: number;
  /** Parents first. */
  readonly nodes: readonly GraphNode[];
  readonly sourceTopics: readonly TopicRef[];
  /** Without the global ones. */
  readonly stores: readonly StoreSpec[];
}

export class BuiltTopology implements Topology {
  readonly subTopologies: readonly SubTopology[];
  readonly globalStores: readonly StoreSpec[];
  /** In each, all topics must have as many partitions. */
  readonly copartitioned: readonly (readonly TopicRef[])[];

  constructor(graph: Graph) {
    this.globalStores = [...graph.stores.values()].filter(({ globalTopic }) => globalTopic !== undefined);
    this.subTopologies = connectedParts(graph).map((nodes, id) => ({
      id,
      nodes,
      sourceTopics: nodes.flatMap((node) => (node.kind === 'source' ? node.topics : [])),
      stores: [...new Set(nodes.flatMap((node) => localStoresOf(graph, node)))],
    }));
    const sharing = stepsBySharedStore(graph);
    this.copartitioned = [...graph.copartitioned, ...sharing.values()].map((names) => topicsReaching(graph, names));
    if (graph.nodes.size + this.globalStores.length === 0) throw invalidTopology('The topology reads no topic.');
    const used = new Set([...this.globalStores, ...this.subTopologies.flatMap(({ stores }) => stores)]);
    const unused = [...graph.stores.values()].find((store) => !used.has(store));
    if (unused !== undefined) {
      throw invalidTopology(`No processor has the store ${quoted(unused.name)}. Pass its name to process().`);
    }
    for (const store of sharing.keys()) uncacheTablesBefore(graph, store);
    graph.seal();
  }

  static from(caller: string, topology: unknown): BuiltTopology {
    if (topology instanceof BuiltTopology) return topology;
    throw new StreamsError('INVALID_ARGUMENT', `${caller}: the first argument must come from builder.build().`);
  }

  describe(format: 'text' | 'mermaid' = 'text'): string {
    const isText = checkChoice('describe', 'the format', format, ['text', 'mermaid']) === 'text';
    return (isText ? describeAsText : describeAsMermaid)(this);
  }
}

function localStoresOf(graph: Graph, node: GraphNode): StoreSpec[] {
  if (node.kind !== 'processor') return [];
  const stores = node.stores.map((name) => {
    const store = graph.stores.get(name);
    if (store !== undefined) return store;
    throw invalidTopology(`${node.name} names the store ${quoted(name)}, which builder.addStateStore never added.`);
  });
  return stores.filter(({ globalTopic }) => globalTopic === undefined);
}

/** In the order of their first nodes. */
function connectedParts(graph: Graph): GraphNode[][] {
  const leaders = new Map<unknown, unknown>();
  const leaderOf = (member: unknown): unknown => {
    let leader = member;
    while (leaders.has(leader)) leader = leaders.get(leader);
    return leader;
  };
  for (const node of graph.nodes.values()) {
    for (const neighbour of [...(node.kind === 'source' ? [] : node.parents), ...localStoresOf(graph, node)]) {
      const [ours, theirs] = [leaderOf(node.name), leaderOf(neighbour)];
      if (ours !== theirs) leaders.set(ours, theirs);
    }
  }
  return [...groupBy(graph.nodes.values(), ({ name }) => leaderOf(name)).values()];
}

function topicsReaching(graph: Graph, names: readonly string[]): TopicRef[] {
  return graph.upstreamFrom(names).flatMap((node) => (node.kind === 'source' ? node.topics : []));
}

/** For each local store that several steps have, their names. */
function stepsBySharedStore(graph: Graph): Map<string, string[]> {
  const steps = new Map<string, string[]>();
  for (const node of graph.nodes.values()) {
    for (const { name } of new Set(localStoresOf(graph, node)))
      steps.set(name, [...(steps.get(name) ?? []), node.name]);
  }
  return new Map([...steps].filter(([, names]) => names.length > 1));
}

/** Another step looks up this store's rows, which a cache before it would keep from it until the next commit. */
function uncacheTablesBefore(graph: Graph, store: string): void {
  const table = graph.nodes.get(store);
  if (table?.kind !== 'processor' || table.output === undefined) return;
  for (const node of graph.upstreamFrom(table.parents)) {
    if (node.kind === 'processor' && node.output !== undefined) node.output.isCached = false;
  }
}
