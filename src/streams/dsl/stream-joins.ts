import { invalidArgument, isObject } from '../../client/arguments';
import type { JoinWindows } from '../api/windows';
import { callback, type Callback } from '../operators/callbacks';
import { StreamJoin } from '../operators/stream-join';
import { joiningStreamToTable, standsAlone, type JoinType } from '../operators/table-joins';
import { lookupInStore } from '../operators/tables';
import { addMeeting, addStep, originOf, repartitioned, withSerdes, type Flow, type TableFlow } from './flow';
import { GROUPED, neededSerde, readOptions } from './options';
import { checkDurations } from './windows';

const CALLERS = { inner: 'join', left: 'leftJoin', outer: 'outerJoin' } as const;

/** `rest` are the arguments after the other side, which depend on its kind. */
export function joinStream(type: JoinType, stream: Flow, other: unknown, rest: readonly unknown[]): Flow {
  const caller = CALLERS[type];
  const kinds = type === 'outer' ? (['stream'] as const) : (['stream', 'table', 'global table'] as const);
  const origin = originOf(caller, stream.dsl, other, ...kinds);
  const first = callback(caller, rest[0]);
  if (origin.kind === 'stream') return toStream(type, [stream, origin.flow], first, rest[1], rest[2]);
  if (origin.kind === 'table') return toTable(type, stream, origin.flow, first, rest[1]);
  const { store } = origin.flow;
  const create = joiningStreamToTable(type, lookupInStore(store), first, callback(caller, rest[1]));
  return { ...stream, node: addStep(caller, [stream], create, { stores: [store] }), value: undefined };
}

function toTable(type: JoinType, stream: Flow, table: TableFlow, joiner: Callback, given: unknown): Flow {
  const caller = CALLERS[type];
  const { graph } = stream.dsl;
  const options = readOptions(caller, given, GROUPED);
  if (table.storedAs.type !== 'key-value') {
    throw invalidArgument(caller, "a stream can't look up a table by windows. Join its toStream() instead.");
  }
  const name = options.name ?? graph.nextName(caller);
  let flow = withSerdes(stream, { ...options, key: options.key ?? stream.key ?? table.key });
  if (flow.isRekeyed) flow = repartitioned(caller, flow, name, { keepsKeyless: type === 'left' });
  const create = joiningStreamToTable(type, table.lookup, (key) => key, joiner);
  const stores = table.outputs.map(({ store }) => store);
  const node = graph.add({ kind: 'processor', name, parents: [flow.node], stores, create });
  graph.copartitioned.push([node, table.node]);
  return { ...flow, node, value: undefined };
}

function toStream(
  type: JoinType,
  [left, right]: readonly [Flow, Flow],
  joiner: Callback,
  givenWindows: unknown,
  given: unknown,
): Flow {
  const caller = CALLERS[type];
  const { dsl } = left;
  if (!isObject(givenWindows) || givenWindows.type !== 'join') {
    throw invalidArgument(caller, 'two streams need windows, like JoinWindows.ofTimeDifferenceWithNoGrace(60_000).');
  }
  checkDurations(givenWindows);
  const windows = givenWindows as unknown as JoinWindows;
  const options = readOptions(caller, given, [...GROUPED, 'otherValue', 'storage']);
  const name = options.name ?? dsl.graph.nextName(caller);
  const key = neededSerde(caller, 'key', options.key ?? left.key ?? right.key);
  const keepMs = windows.beforeMs + windows.afterMs + windows.graceMs;
  const shape = { type: 'session', key, keepMs, windowSizeMs: 0, isQueryable: false, isWritable: false } as const;
  const sideOf = (
    index: number,
    flow: Flow,
    option: 'value' | 'otherValue',
  ): [node: string, buffer: string, unmatched?: string] => {
    const side = `${name}-${index === 0 ? 'left' : 'right'}`;
    const value = neededSerde(caller, option, options[option] ?? flow.value);
    const addStore = (store: string): string =>
      dsl.graph.addStore({ ...shape, name: store, value, storage: options.storage ?? 'disk' });
    const keepsKeyless = standsAlone(type, index);
    const { node } = flow.isRekeyed ? repartitioned(caller, { ...flow, key, value }, side, { keepsKeyless }) : flow;
    return keepsKeyless ? [node, addStore(side), addStore(`${side}-unmatched`)] : [node, addStore(side)];
  };
  const [[leftNode, ...leftStores], [rightNode, ...rightStores]] = [
    sideOf(0, left, 'value'),
    sideOf(1, right, 'otherValue'),
  ];
  const plan = {
    type,
    joiner,
    windows,
    buffers: [leftStores[0], rightStores[0]],
    unmatched: [leftStores[1], rightStores[1]],
  } as const;
  const node = addMeeting(dsl.graph, {
    name,
    parents: [leftNode, rightNode],
    stores: [...leftStores, ...rightStores].filter((store) => store !== undefined),
    create: (context) => new StreamJoin(plan, context),
  });
  dsl.graph.copartitioned.push([node]);
  return { dsl, node, key, value: undefined, isRekeyed: false };
}
