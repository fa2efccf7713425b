import { derived, type OperatorFactory } from '../task/operator';
import type { Callback } from './callbacks';
import type { Lookup } from './tables';

export type JoinType = 'inner' | 'left' | 'outer';

export const LEFT = 0;

/** Whether a record of this side gives a result by itself. */
export function standsAlone(type: JoinType, side: number): boolean {
  return type === 'outer' || (type === 'left' && side === LEFT);
}

/** For a table or a global table. `keyOf` gives the key to look up. */
export function joiningStreamToTable(
  type: JoinType,
  table: Lookup,
  keyOf: Callback,
  joiner: Callback,
): OperatorFactory {
  return (context) => {
    const find = table(context);
    return {
      process(item) {
        const { key, value } = item;
        const wanted = value === null ? null : keyOf(key, value);
        if (value === null || (wanted === null && type === 'inner')) {
          context.countDrop();
          return;
        }
        const other = wanted === null ? undefined : find(wanted);
        if (other === undefined && type === 'inner') return;
        context.forward(derived(item, key, joiner(value, other?.value ?? null, key)));
      },
    };
  };
}

interface TableJoin {
  readonly type: JoinType;
  readonly joiner: Callback;
  readonly left: Lookup;
  readonly right: Lookup;
}

function resultOf({ type, joiner }: TableJoin, left: unknown, right: unknown, key: unknown): unknown {
  if (left === null && (right === null || type !== 'outer')) return null;
  return right === null && type === 'inner' ? null : joiner(left, right, key);
}

export function joiningTables(join: TableJoin): OperatorFactory {
  return (context) => {
    const [findLeft, findRight] = [join.left(context), join.right(context)];
    return {
      process(item, side) {
        const { key, value, oldValue } = item;
        const other = (side === LEFT ? findRight : findLeft)(key);
        const changesAlone = standsAlone(join.type, side) && (value !== null || oldValue !== null);
        if (other === undefined && !changesAlone) return;
        const [otherValue, timestamp] = [other?.value ?? null, Math.max(item.timestamp, other?.timestamp ?? -1)];
        const joined = (own: unknown): unknown =>
          side === LEFT ? resultOf(join, own, otherValue, key) : resultOf(join, otherValue, own, key);
        context.forward(derived(item, key, joined(value), timestamp, joined(oldValue)));
      },
    };
  };
}

export function lookupInJoin(join: TableJoin): Lookup {
  return (context) => {
    const [findLeft, findRight] = [join.left(context), join.right(context)];
    return (key) => {
      const [left, right] = [findLeft(key), findRight(key)];
      const value = resultOf(join, left?.value ?? null, right?.value ?? null, key);
      return value === null ? undefined : { value, timestamp: Math.max(left?.timestamp ?? -1, right?.timestamp ?? -1) };
    };
  };
}
