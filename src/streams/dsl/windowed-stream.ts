import type { Serde } from '../../client/api/serde';
import { checkFunction, invalidArgument, isObject } from '../../client/arguments';
import type { SessionWindowedKStream } from '../api/dsl';
import type { EmitStrategy, SessionWindows, SlidingWindows, TimeWindows } from '../api/windows';
import type { Fold } from '../operators/aggregates';
import { callback } from '../operators/callbacks';
import { WindowedAggregate, type Windowing } from '../operators/windowed-aggregate';
import { sessionWindowing, slidingWindowing, timeWindowing, type Merge } from '../operators/windowings';
import { COUNT_SERDE } from '../state/row-codec';
import { addSideOutput, addStoredTable, type Flow, type StoreShape } from './flow';
import { countUp, folding, reducing } from './folds';
import { MATERIALIZED, neededSerde, readOptions } from './options';
import { emitStrategyFactory, windowedSerde } from './windows';

type Windows = TimeWindows | SlidingWindows | SessionWindows;

export class WindowedStream implements Record<keyof SessionWindowedKStream<unknown, unknown>, unknown> {
  private readonly windows: Windows;
  private emit = emitStrategyFactory.onWindowUpdate();
  private readonly lateBuilders: ((late: object) => void)[] = [];

  constructor(
    private readonly flow: Flow,
    windows: unknown,
    private readonly byKey: (storeName: string) => Flow,
  ) {
    if (!isObject(windows) || !['time', 'sliding', 'session'].includes(windows.type as string)) {
      throw invalidArgument(
        'windowedBy',
        'it takes TimeWindows, SlidingWindows or SessionWindows, like TimeWindows.ofSizeWithNoGrace(60_000).',
      );
    }
    this.windows = windows as unknown as Windows;
  }

  emitStrategy(strategy: unknown): this {
    if (!isObject(strategy) || !['update', 'close'].includes(strategy.type as string)) {
      throw invalidArgument('emitStrategy', 'it takes EmitStrategy.onWindowClose() or EmitStrategy.onWindowUpdate().');
    }
    this.emit = strategy as unknown as EmitStrategy;
    return this;
  }

  onLate(build: unknown): this {
    checkFunction('onLate', 'its argument', build);
    this.lateBuilders.push(build as (late: object) => void);
    return this;
  }

  count(options?: unknown): object {
    const sum: Merge = (_key, left, right) => ((left as number | null) ?? 0) + (right as number);
    return this.fold('count', countUp, sum, COUNT_SERDE, options);
  }

  reduce(reducer: unknown, options?: unknown): object {
    const add = reducing(reducer);
    return this.fold('reduce', add, (key, left, right) => add(key, right, left), this.flow.value, options);
  }

  aggregate(initializer: unknown, aggregator: unknown, ...rest: unknown[]): object {
    const add = folding(initializer, aggregator);
    if (this.windows.type !== 'session') return this.fold('aggregate', add, () => null, undefined, rest[0]);
    const [initial, merger] = [
      callback('aggregate', initializer),
      callback("aggregate, for a session's merger,", rest[0]),
    ];
    return this.fold('aggregate', add, (key, left, right) => merger(key, left ?? initial(), right), undefined, rest[1]);
  }

  private fold(caller: string, add: Fold, merge: Merge, value: Serde<unknown> | undefined, given: unknown): object {
    const { windows, emit } = this;
    const { dsl } = this.flow;
    const options = readOptions(caller, given, [...MATERIALIZED, 'retentionMs']);
    const name = options.name ?? dsl.graph.nextName(caller);
    const windowing = windowingOf(windows, add, merge);
    const key = neededSerde(caller, 'key', options.key ?? this.flow.key);
    const storedAs = { key, ...shapeOf(caller, windows, options.retentionMs) };
    const lateNodes = this.lateBuilders.map(() => dsl.graph.nextName('late'));
    const parent = this.byKey(name);
    const table = addStoredTable(parent, {
      caller,
      name,
      options,
      value,
      windows: { storedAs, key: windowedSerde(key, windows.type === 'session' ? undefined : storedAs.windowSizeMs) },
      create: (output) => (context) => new WindowedAggregate({ windowing, output, emit, lateNodes }, context),
    });
    lateNodes.forEach((node, index) => {
      addSideOutput(dsl.graph, node, table.node);
      this.lateBuilders[index]?.(dsl.stream({ ...parent, node }));
    });
    return dsl.table(table);
  }
}

function windowingOf(windows: Windows, add: Fold, merge: Merge): Windowing {
  if (windows.type === 'session') return sessionWindowing(windows, add, merge);
  return windows.type === 'time' ? timeWindowing(windows, add) : slidingWindowing(windows, add);
}

function shapeOf(caller: string, windows: Windows, retentionMs: number | undefined): Omit<StoreShape, 'key'> {
  const retention = (leastMs: number): number => {
    if (retentionMs === undefined || retentionMs >= leastMs) return retentionMs ?? leastMs;
    throw invalidArgument(caller, `retentionMs must be at least ${leastMs} for these windows, got ${retentionMs}.`);
  };
  const { graceMs } = windows;
  if (windows.type === 'session') {
    return { type: 'session', windowSizeMs: 0, keepMs: retention(windows.inactivityGapMs + graceMs) };
  }
  if (windows.type === 'time') {
    return {
      type: 'window',
      windowSizeMs: windows.sizeMs,
      keepMs: retention(windows.sizeMs + graceMs) - windows.sizeMs - 1,
    };
  }
  // A new sliding window starts from an earlier one, which may be closed by then.
  const windowSizeMs = windows.timeDifferenceMs;
  return { type: 'window', windowSizeMs, keepMs: retention(2 * windowSizeMs + graceMs) + 1 };
}
