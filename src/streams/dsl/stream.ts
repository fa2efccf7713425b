import { quoted } from '../../base/settings/quoted';
import { checkText, checkTopic, invalidArgument } from '../../client/arguments';
import type { BranchedKStream, KStream } from '../api/dsl';
import { AsyncStep } from '../operators/async-step';
import { asyncCallback, callback } from '../operators/callbacks';
import { branching, passingOn, transforming, TRANSFORMS, type Branch } from '../operators/stateless';
import { storing } from '../operators/tables';
import { userProcessor } from '../operators/user-processor';
import {
  addMeeting,
  addSideOutput,
  addStep,
  addStoredTable,
  ORIGIN,
  originOf,
  repartitioned,
  withSerdes,
  type Flow,
  type Origin,
} from './flow';
import { GroupedStream } from './grouped-stream';
import { GROUPED, MATERIALIZED, readOptions } from './options';
import { joinStream } from './stream-joins';

const DEFAULT_CONCURRENCY = 16;

const NEW_KEYS = { key: undefined, isRekeyed: true };
const NEW_VALUES = { value: undefined };

/** What is no longer known after each. */
const EFFECTS: Partial<Record<keyof typeof TRANSFORMS, Partial<Flow>>> = {
  map: { ...NEW_KEYS, ...NEW_VALUES },
  flatMap: { ...NEW_KEYS, ...NEW_VALUES },
  mapValues: NEW_VALUES,
  flatMapValues: NEW_VALUES,
  selectKey: NEW_KEYS,
};

export class Stream implements Record<keyof KStream<unknown, unknown>, unknown> {
  readonly [ORIGIN]: Origin;

  readonly filter = this.step('filter');
  readonly filterNot = this.step('filterNot');
  readonly map = this.step('map');
  readonly mapValues = this.step('mapValues');
  readonly flatMap = this.step('flatMap');
  readonly flatMapValues = this.step('flatMapValues');
  readonly selectKey = this.step('selectKey');
  readonly peek = this.step('peek');
  readonly foreach = (action: unknown): void => void this.step('foreach')(action);
  readonly mapAsync = this.asyncStep('map');
  readonly mapValuesAsync = this.asyncStep('mapValues');
  readonly flatMapValuesAsync = this.asyncStep('flatMapValues');
  readonly filterAsync = this.asyncStep('filter');
  readonly foreachAsync = (action: unknown, options?: unknown): void => void this.asyncStep('foreach')(action, options);

  constructor(private readonly flow: Flow) {
    this[ORIGIN] = { kind: 'stream', flow };
  }

  split(): object {
    return new Branches(this.flow);
  }

  merge(given: unknown): Stream {
    const { flow } = this;
    const other = originOf('merge', flow.dsl, given, 'stream').flow;
    const { graph } = flow.dsl;
    const parents = [flow.node, other.node];
    return new Stream({
      dsl: flow.dsl,
      node: addMeeting(graph, { name: graph.nextName('merge'), parents, stores: [], create: passingOn }),
      key: flow.key ?? other.key,
      value: flow.value === other.value ? flow.value : undefined,
      isRekeyed: flow.isRekeyed || other.isRekeyed,
    });
  }

  repartition(given?: unknown): Stream {
    const options = readOptions('repartition', given, [...GROUPED, 'partitionCount']);
    const { name = this.flow.dsl.graph.nextName('through'), partitionCount } = options;
    return new Stream(
      repartitioned('repartition', withSerdes(this.flow, options), name, { keepsKeyless: true, partitionCount }),
    );
  }

  to(target: unknown, given?: unknown): void {
    const options = readOptions('to', given, ['key', 'value', 'partitioner'], ['serialize']);
    const { dsl, node, key, value } = withSerdes(this.flow, options);
    const topic =
      typeof target === 'function' ? callback('to', target) : { name: checkTopic('to', target), isInternal: false };
    const partitioner =
      options.partitioner === undefined ? undefined : callback('to, for its partitioner,', options.partitioner);
    if (partitioner && typeof topic === 'function') throw invalidArgument('to', 'a partitioner needs a fixed topic.');
    dsl.graph.add({ kind: 'sink', name: dsl.graph.nextName('to'), parents: [node], topic, key, value, partitioner });
  }

  toTable(given?: unknown): object {
    const caller = 'toTable';
    const options = readOptions(caller, given, MATERIALIZED);
    const { dsl, isRekeyed } = this.flow;
    const name = options.name ?? dsl.graph.nextName(caller);
    const flow = isRekeyed ? repartitioned(caller, withSerdes(this.flow, options), name) : this.flow;
    return dsl.table(addStoredTable(flow, { caller, name, options, value: flow.value, create: storing }));
  }

  groupByKey(given?: unknown): object {
    const options = readOptions('groupByKey', given, GROUPED);
    return new GroupedStream(withSerdes(this.flow, options), options.name);
  }

  groupBy(selector: unknown, given?: unknown): object {
    const options = readOptions('groupBy', given, GROUPED);
    const node = addStep('groupBy', [this.flow], transforming(TRANSFORMS.selectKey, callback('groupBy', selector)));
    return new GroupedStream(withSerdes({ ...this.flow, ...NEW_KEYS, node }, options), options.name);
  }

  join(other: unknown, ...rest: unknown[]): Stream {
    return new Stream(joinStream('inner', this.flow, other, rest));
  }

  leftJoin(other: unknown, ...rest: unknown[]): Stream {
    return new Stream(joinStream('left', this.flow, other, rest));
  }

  outerJoin(other: unknown, ...rest: unknown[]): Stream {
    return new Stream(joinStream('outer', this.flow, other, rest));
  }

  process(supplier: unknown, ...storeNames: unknown[]): Stream {
    return this.processing('process', supplier, storeNames, { ...NEW_KEYS, ...NEW_VALUES });
  }

  processValues(supplier: unknown, ...storeNames: unknown[]): Stream {
    return this.processing('processValues', supplier, storeNames, NEW_VALUES);
  }

  private processing(caller: string, supplier: unknown, storeNames: unknown[], effect: Partial<Flow>): Stream {
    const stores = storeNames.map((name) => checkText(caller, "a store's name", name));
    const create = userProcessor({ supplier: callback(caller, supplier), stores, keepsKeys: !effect.isRekeyed });
    return new Stream({ ...this.flow, ...effect, node: addStep(caller, [this.flow], create, { stores }) });
  }

  private step(kind: keyof typeof TRANSFORMS): (given: unknown) => Stream {
    return (given) => {
      const node = addStep(kind, [this.flow], transforming(TRANSFORMS[kind], callback(kind, given)));
      return new Stream({ ...this.flow, ...EFFECTS[kind], node });
    };
  }

  private asyncStep(kind: keyof typeof TRANSFORMS): (given: unknown, options?: unknown) => Stream {
    return (given, options) => {
      const caller = `${kind}Async`;
      const { concurrency = DEFAULT_CONCURRENCY } = readOptions(caller, options, ['concurrency']);
      const plan = {
        transform: TRANSFORMS[kind],
        callback: asyncCallback(caller, given),
        concurrency,
        keySerde: this.flow.key,
      };
      const node = addStep(caller, [this.flow], (context) => new AsyncStep(plan, context), { isAsync: true });
      return new Stream({ ...this.flow, ...EFFECTS[kind], node });
    };
  }
}

class Branches implements Record<keyof BranchedKStream<unknown, unknown, never>, unknown> {
  private readonly branches: Branch[] = [];
  private readonly streams = new Map<string, Stream>();
  private readonly node: string;
  private isComplete = false;

  constructor(private readonly flow: Flow) {
    this.node = addStep('split', [flow], branching(this.branches));
  }

  branch(given: unknown, predicate: unknown): this {
    const { graph } = this.flow.dsl;
    const name = checkText('branch', 'its name', given);
    if (this.isComplete) throw invalidArgument('branch', 'it must come before defaultBranch or noDefaultBranch.');
    if (this.streams.has(name)) throw invalidArgument('branch', `two branches are named ${quoted(name)}.`);
    const node = graph.nextName('branch');
    const branch = { node, predicate: callback('branch', predicate) };
    addSideOutput(graph, node, this.node);
    this.branches.push(branch);
    this.streams.set(name, new Stream({ ...this.flow, node }));
    return this;
  }

  defaultBranch(name: unknown): object {
    return this.branch(name, () => true).noDefaultBranch();
  }

  noDefaultBranch(): object {
    this.isComplete = true;
    return Object.fromEntries(this.streams);
  }
}
