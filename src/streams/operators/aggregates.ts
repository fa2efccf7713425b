import { timestampOf } from '../state/keyed-store';
import { derived, type OperatorFactory } from '../task/operator';
import { TableWriter, type TableOutput } from './table-writer';

/** Gives the aggregate with a value added, or taken out. The aggregate is null before a key's first value. */
export type Fold = (key: unknown, value: unknown, aggregate: unknown) => unknown;

export function aggregating(add: Fold, output: TableOutput): OperatorFactory {
  return (context) => {
    const writer = new TableWriter(output, context);
    const { store } = writer;
    return {
      process(item) {
        const { key, value } = item;
        if (key === null || value === null) {
          context.countDrop();
          return;
        }
        const id = store.idOf(key);
        const row = store.rowAt(id);
        const aggregate = add(key, value, store.valueOf(row));
        writer.write(id, row, derived(item, key, aggregate, Math.max(item.timestamp, timestampOf(row))));
      },
      flush: () => writer.flush(),
    };
  };
}
