import type { Serde } from '../../client/api/serde';
import type { KGroupedTable, KTable } from '../api/dsl';
import type { Fold } from '../operators/aggregates';
import { callback } from '../operators/callbacks';
import { aggregatingChanges, changeSerde, regrouping } from '../operators/regrouping';
import { joiningTables, lookupInJoin, type JoinType } from '../operators/table-joins';
import { filteringRows, lookupThrough, mappingRows, storing, tableToStream, type RowMapper } from '../operators/tables';
import { COUNT_SERDE } from '../state/row-codec';
import { invalidTopology } from '../topology/graph';
import {
  addStep,
  addStoredTable,
  ORIGIN,
  originOf,
  repartitioned,
  type Flow,
  type Origin,
  type TableFlow,
} from './flow';
import { countDown, countUp, folding, reducing } from './folds';
import { GROUPED, MATERIALIZED, neededSerde, readOptions } from './options';

export class Table implements Record<keyof KTable<unknown, unknown>, unknown> {
  readonly [ORIGIN]: Origin;
  readonly queryableStoreName: string | null;

  constructor(private readonly flow: TableFlow) {
    this[ORIGIN] = { kind: 'table', flow };
    this.queryableStoreName = flow.queryableStoreName;
  }

  filter(predicate: unknown, options?: unknown): object {
    return this.keeping('filter', predicate, true, options);
  }

  filterNot(predicate: unknown, options?: unknown): object {
    return this.keeping('filterNot', predicate, false, options);
  }

  mapValues(given: unknown, options?: unknown): object {
    const { flow } = this;
    const mapper = callback('mapValues', given);
    const node = addStep('mapValues', [flow], mappingRows(mapper));
    return derivedTable(
      'mapValues',
      { ...flow, node, value: undefined, lookup: lookupThrough(mapper, flow.lookup) },
      options,
    );
  }

  toStream(keyMapper?: unknown): object {
    const { dsl, key, value } = this.flow;
    const isRekeyed = keyMapper !== undefined;
    const node = addStep(
      'toStream',
      [this.flow],
      tableToStream(isRekeyed ? callback('toStream', keyMapper) : undefined),
    );
    // A window's records lie in the partition of its key alone, which isn't where the windowed key belongs.
    const isWindowed = this.flow.storedAs.type !== 'key-value';
    return dsl.stream({ dsl, node, key: isRekeyed ? undefined : key, value, isRekeyed: isRekeyed || isWindowed });
  }

  groupBy(selector: unknown, given?: unknown): object {
    const { dsl } = this.flow;
    const options = readOptions('groupBy', given, GROUPED);
    const [key, value] = [neededSerde('groupBy', 'key', options.key), neededSerde('groupBy', 'value', options.value)];
    needOldValues(this.flow);
    const node = addStep('groupBy', [this.flow], regrouping(callback('groupBy', selector), key));
    return new GroupedTable({ dsl, node, key, value: changeSerde(value), isRekeyed: true }, value, options.name);
  }

  join(other: unknown, joiner: unknown, options?: unknown): object {
    return this.joining('join', 'inner', other, joiner, options);
  }

  leftJoin(other: unknown, joiner: unknown, options?: unknown): object {
    return this.joining('leftJoin', 'left', other, joiner, options);
  }

  outerJoin(other: unknown, joiner: unknown, options?: unknown): object {
    return this.joining('outerJoin', 'outer', other, joiner, options);
  }

  private keeping(caller: string, given: unknown, wanted: boolean, options: unknown): object {
    const { flow } = this;
    const predicate = callback(caller, given);
    const keep: RowMapper = (value, key) => (Boolean(predicate(key, value)) === wanted ? value : null);
    needOldValues(flow);
    const node = addStep(caller, [flow], filteringRows(keep));
    return derivedTable(caller, { ...flow, node, lookup: lookupThrough(keep, flow.lookup) }, options);
  }

  private joining(caller: string, type: JoinType, other: unknown, joiner: unknown, options: unknown): object {
    const left = this.flow;
    const right = originOf(caller, left.dsl, other, 'table').flow;
    const join = { type, joiner: callback(caller, joiner), left: left.lookup, right: right.lookup };
    const outputs = [...new Set([...left.outputs, ...right.outputs])];
    // Each side is joined to the other's present value. With both held back, an update would replace a result that never was.
    for (const output of outputs) Object.assign(output, { isCached: false, sendsOldValues: true });
    const node = addStep(caller, [left, right], joiningTables(join), { stores: outputs.map(({ store }) => store) });
    left.dsl.graph.copartitioned.push([node]);
    return derivedTable(caller, { ...left, node, value: undefined, lookup: lookupInJoin(join), outputs }, options);
  }
}

function needOldValues({ outputs }: TableFlow): void {
  for (const output of outputs) output.sendsOldValues = true;
}

/** It gets a store of its own only with a name. Otherwise it is worked out from its parents' stores. */
function derivedTable(caller: string, flow: TableFlow, given: unknown): object {
  const options = readOptions(caller, given, MATERIALIZED);
  const { name, key = flow.key, value = flow.value } = options;
  if (name === undefined) return flow.dsl.table({ ...flow, key, value, queryableStoreName: null });
  if (flow.storedAs.type !== 'key-value') {
    throw invalidTopology(`${caller}: of a table by windows, only the aggregate can have a store. Leave out the name.`);
  }
  return flow.dsl.table(addStoredTable(flow, { caller, name, options, value, create: storing }));
}

class GroupedTable implements Record<keyof KGroupedTable<unknown, unknown>, unknown> {
  private grouped: Flow | undefined;

  constructor(
    private readonly changes: Flow,
    private readonly valueSerde: Serde<unknown>,
    private readonly topicName: string | undefined,
  ) {}

  count(options?: unknown): object {
    return this.fold('count', countUp, countDown, COUNT_SERDE, options);
  }

  reduce(adder: unknown, subtractor: unknown, options?: unknown): object {
    return this.fold('reduce', reducing(adder), reducing(subtractor), this.valueSerde, options);
  }

  aggregate(initializer: unknown, adder: unknown, subtractor: unknown, options?: unknown): object {
    return this.fold('aggregate', folding(initializer, adder), folding(initializer, subtractor), undefined, options);
  }

  private fold(caller: string, add: Fold, subtract: Fold, value: Serde<unknown> | undefined, given: unknown): object {
    const { dsl } = this.changes;
    const options = readOptions(caller, given, MATERIALIZED);
    const name = options.name ?? dsl.graph.nextName(caller);
    this.grouped ??= repartitioned(caller, this.changes, this.topicName ?? name, { keepsKeyless: true });
    return dsl.table(
      addStoredTable(this.grouped, {
        caller,
        name,
        options,
        value,
        create: (output) => aggregatingChanges(add, subtract, output),
      }),
    );
  }
}
