import type { Serde } from '../../client/api/serde';
import { invalidArgument } from '../../client/arguments';
import { InputOrder } from '../operators/input-order';
import { droppingKeyless, passingOn } from '../operators/stateless';
import type { TableOutput } from '../operators/table-writer';
import { lookupInStore, type Lookup } from '../operators/tables';
import type { OperatorFactory } from '../task/operator';
import type { Graph, ProcessorNode, StoreSpec } from '../topology/graph';
import { neededSerde, type Options } from './options';

/** The DSL's objects make each other. They do it through this, so that their files don't import each other. */
export interface Dsl {
  readonly graph: Graph;
  stream(flow: Flow): object;
  table(flow: TableFlow): object;
}

/** What is known of the records that leave a node. */
export interface Flow {
  readonly dsl: Dsl;
  readonly node: string;
  readonly key: Serde<unknown> | undefined;
  readonly value: Serde<unknown> | undefined;
  /** Its records may be in other partitions than their keys belong to. */
  readonly isRekeyed: boolean;
}

export interface TableFlow extends Flow {
  readonly lookup: Lookup;
  /** Of the stores that it is made from. */
  readonly outputs: readonly TableOutput[];
  readonly queryableStoreName: string | null;
  /** How a store keeps its keys. A window's isn't the serde that a topic gets. */
  readonly storedAs: StoreShape;
}

export type StoreShape = Pick<StoreSpec, 'type' | 'key' | 'keepMs' | 'windowSizeMs'>;

interface GlobalFlow {
  readonly dsl: Dsl;
  readonly store: string;
}

export type Origin =
  | { readonly kind: 'stream'; readonly flow: Flow }
  | { readonly kind: 'table'; readonly flow: TableFlow }
  | { readonly kind: 'global table'; readonly flow: GlobalFlow };

export const ORIGIN = Symbol('origin');

export function originOf<Kind extends Origin['kind']>(
  caller: string,
  dsl: Dsl,
  given: unknown,
  ...kinds: Kind[]
): Origin & { kind: Kind } {
  const origin = (given as { [ORIGIN]?: Origin } | null | undefined)?.[ORIGIN];
  if (origin?.flow.dsl === dsl && kinds.includes(origin.kind as Kind)) return origin as Origin & { kind: Kind };
  throw invalidArgument(caller, `its first argument must be a ${kinds.join(' or a ')} of the same builder.`);
}

/** `kind` is the method's name. */
export function addStep(
  kind: string,
  parents: readonly Flow[],
  create: OperatorFactory,
  more: Partial<Pick<ProcessorNode, 'stores' | 'isAsync'>> = {},
): string {
  const { graph } = (parents[0] as Flow).dsl;
  return graph.add({
    kind: 'processor',
    name: graph.nextName(kind),
    parents: parents.map(({ node }) => node),
    stores: [],
    create,
    ...more,
  });
}

/** Adds a step that gets only what its parent sends it by name. */
export function addSideOutput(graph: Graph, name: string, parent: string): void {
  graph.add({ kind: 'processor', name, parents: [parent], stores: [], create: passingOn, isSideOutput: true });
}

/** Adds a step where two streams meet. They keep their order, whatever async steps lie before it. */
export function addMeeting(graph: Graph, step: Pick<ProcessorNode, 'name' | 'parents' | 'stores' | 'create'>): string {
  const asyncSteps = graph
    .upstreamFrom(step.parents)
    .flatMap((node) => (node.kind === 'processor' && node.isAsync ? node.name : []));
  if (asyncSteps.length === 0) return graph.add({ kind: 'processor', ...step });
  const create: OperatorFactory = (context) => new InputOrder(step.create(context), asyncSteps, context);
  return graph.add({ kind: 'processor', ...step, create, isAsync: true });
}

export function withSerdes(flow: Flow, { key = flow.key, value = flow.value }: Options): Flow {
  return { ...flow, key, value };
}

/** Through an internal topic, which puts each record in its key's partition. */
export function repartitioned(
  caller: string,
  flow: Flow,
  name: string,
  { keepsKeyless = false, partitionCount }: { keepsKeyless?: boolean; partitionCount?: number | undefined } = {},
): Flow {
  const { graph } = flow.dsl;
  const serdes = { key: neededSerde(caller, 'key', flow.key), value: neededSerde(caller, 'value', flow.value) };
  const topic = { name: `${name}-repartition`, isInternal: true, partitionCount };
  const parent = keepsKeyless ? flow.node : addStep('dropKeyless', [flow], droppingKeyless);
  graph.add({ kind: 'sink', name: `${topic.name}-sink`, parents: [parent], topic, ...serdes });
  const node = graph.add({ kind: 'source', name: `${topic.name}-source`, topics: [topic], ...serdes });
  return { ...flow, node, isRekeyed: false };
}

interface TablePlan {
  readonly caller: string;
  /** Of the step and its store. */
  readonly name: string;
  readonly options: Options;
  readonly value: Serde<unknown> | undefined;
  /** For a table by windows. */
  readonly windows?: { readonly storedAs: StoreShape; readonly key: Serde<unknown> | undefined } | undefined;
  readonly create: (output: TableOutput) => OperatorFactory;
}

/** Adds a step with a store, which makes a table. */
export function addStoredTable(parent: Flow, { caller, name, options, value, windows, create }: TablePlan): TableFlow {
  const { dsl } = parent;
  const key = windows ? windows.key : (options.key ?? parent.key);
  const storedAs = windows?.storedAs ?? {
    type: 'key-value',
    key: neededSerde(caller, 'key', key),
    keepMs: 0,
    windowSizeMs: 0,
  };
  const valueSerde = neededSerde(caller, 'value', options.value ?? value);
  const isQueryable = options.name !== undefined;
  dsl.graph.addStore({
    ...storedAs,
    name,
    value: valueSerde,
    storage: options.storage ?? 'disk',
    isQueryable,
    isWritable: false,
  });
  const output = { store: name, isCached: options.caching ?? true, sendsOldValues: false };
  const node = dsl.graph.add({
    kind: 'processor',
    name,
    parents: [parent.node],
    stores: [name],
    create: create(output),
    output,
  });
  dsl.graph.copartitioned.push([node]);
  return {
    dsl,
    node,
    key,
    value: valueSerde,
    isRekeyed: false,
    lookup: lookupInStore(name),
    outputs: [output],
    queryableStoreName: isQueryable ? name : null,
    storedAs,
  };
}
