import type { Stamped } from '../state/keyed-store';
import { derived, type OperatorContext, type OperatorFactory } from '../task/operator';
import type { Callback } from './callbacks';
import { TableWriter, type TableOutput } from './table-writer';

/** Finds a key's present value in a table, through the stores that the table is made from. */
export type Lookup = (context: OperatorContext) => (key: unknown) => Stamped | undefined;

export function lookupInStore(name: string): Lookup {
  return (context) => {
    const store = context.store(name);
    return (key) => store.get(key);
  };
}

/** Keeps the latest value of each key, of a stream or of another table. */
export function storing(output: TableOutput): OperatorFactory {
  return (context) => {
    const writer = new TableWriter(output, context);
    return {
      process(item) {
        if (item.key === null) {
          context.countDrop();
          return;
        }
        const id = writer.store.idOf(item.key);
        writer.write(id, writer.store.rowAt(id), item);
      },
      flush: () => writer.flush(),
    };
  };
}

/** What a row becomes. It is never given null, and gives null for no row. */
export type RowMapper = (value: unknown, key: unknown) => unknown;

function mapped(mapper: RowMapper, value: unknown, key: unknown): unknown {
  return value === null ? null : mapper(value, key);
}

export function mappingRows(mapper: RowMapper): OperatorFactory {
  return ({ forward }) => ({
    process(item) {
      const { key, value, oldValue, timestamp } = item;
      forward(derived(item, key, mapped(mapper, value, key), timestamp, mapped(mapper, oldValue, key)));
    },
  });
}

/** A row that stops matching is deleted. One that never matched gives no deletion. */
export function filteringRows(keep: RowMapper): OperatorFactory {
  return (context) =>
    mappingRows(keep)({
      ...context,
      forward(item) {
        if (item.value !== null || item.oldValue !== null) context.forward(item);
      },
    });
}

export function lookupThrough(mapper: RowMapper, lookup: Lookup): Lookup {
  return (context) => {
    const find = lookup(context);
    return (key) => {
      const found = find(key);
      const value = found && mapper(found.value, key);
      return found === undefined || value === null ? undefined : { value, timestamp: found.timestamp };
    };
  };
}

export function tableToStream(keyMapper: Callback | undefined): OperatorFactory {
  return ({ forward }) => ({
    process: (item) => forward(derived(item, keyMapper ? keyMapper(item.key, item.value) : item.key, item.value)),
  });
}
