import type { Serde } from '../../client/api/serde';
import type { KGroupedStream } from '../api/dsl';
import { aggregating, type Fold } from '../operators/aggregates';
import { COUNT_SERDE } from '../state/row-codec';
import { addStoredTable, repartitioned, type Flow } from './flow';
import { countUp, folding, reducing } from './folds';
import { MATERIALIZED, readOptions } from './options';
import { WindowedStream } from './windowed-stream';
import { checkDurations } from './windows';

export class GroupedStream implements Record<keyof KGroupedStream<unknown, unknown>, unknown> {
  private grouped: Flow | undefined;

  constructor(
    private readonly flow: Flow,
    private readonly topicName: string | undefined,
  ) {}

  count(options?: unknown): object {
    return this.fold('count', countUp, COUNT_SERDE, options);
  }

  reduce(reducer: unknown, options?: unknown): object {
    return this.fold('reduce', reducing(reducer), this.flow.value, options);
  }

  aggregate(initializer: unknown, aggregator: unknown, options?: unknown): object {
    return this.fold('aggregate', folding(initializer, aggregator), undefined, options);
  }

  windowedBy(windows: unknown): object {
    checkDurations(windows);
    return new WindowedStream(this.flow, windows, this.byKey);
  }

  /** All of its aggregates share one repartition topic, which is named after the first. */
  private readonly byKey = (storeName: string): Flow =>
    (this.grouped ??= this.flow.isRekeyed
      ? repartitioned('The grouping', this.flow, this.topicName ?? storeName)
      : this.flow);

  private fold(caller: string, add: Fold, value: Serde<unknown> | undefined, given: unknown): object {
    const { dsl } = this.flow;
    const options = readOptions(caller, given, MATERIALIZED);
    const name = options.name ?? dsl.graph.nextName(caller);
    return dsl.table(
      addStoredTable(this.byKey(name), { caller, name, options, value, create: (output) => aggregating(add, output) }),
    );
  }
}
