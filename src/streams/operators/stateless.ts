import { derived, type Item, type OperatorFactory } from '../task/operator';
import { listFrom, pairFrom, type Callback } from './callbacks';

/** A step as two halves, so that an async one can wait between them. */
export interface Transform {
  call(callback: Callback, item: Item): unknown;
  emit(result: unknown, item: Item, forward: (item: Item) => void): void;
}

const keyFirst: Transform['call'] = (callback, { key, value }) => callback(key, value);
const valueFirst: Transform['call'] = (callback, { key, value }) => callback(value, key);

export const TRANSFORMS = {
  filter: {
    call: keyFirst,
    emit(isKept, item, forward) {
      if (isKept) forward(item);
    },
  },
  filterNot: {
    call: keyFirst,
    emit(isDropped, item, forward) {
      if (!isDropped) forward(item);
    },
  },
  map: { call: keyFirst, emit: (pair, item, forward) => forward(derived(item, ...pairFrom(pair))) },
  mapValues: { call: valueFirst, emit: (value, item, forward) => forward(derived(item, item.key, value)) },
  flatMap: {
    call: keyFirst,
    emit(pairs, item, forward) {
      for (const pair of listFrom(pairs)) forward(derived(item, ...pairFrom(pair)));
    },
  },
  flatMapValues: {
    call: valueFirst,
    emit(values, item, forward) {
      for (const value of listFrom(values)) forward(derived(item, item.key, value));
    },
  },
  selectKey: { call: keyFirst, emit: (key, item, forward) => forward(derived(item, key, item.value)) },
  peek: { call: keyFirst, emit: (_, item, forward) => forward(item) },
  foreach: { call: keyFirst, emit: () => undefined },
} satisfies Record<string, Transform>;

export function transforming(transform: Transform, callback: Callback): OperatorFactory {
  return ({ forward }) => ({ process: (item) => transform.emit(transform.call(callback, item), item, forward) });
}

export const passingOn: OperatorFactory = ({ forward }) => ({ process: forward });

export interface Branch {
  readonly node: string;
  readonly predicate: Callback;
}

export function branching(branches: readonly Branch[]): OperatorFactory {
  return (context) => ({
    process(item) {
      const branch = branches.find(({ predicate }) => predicate(item.key, item.value));
      if (branch !== undefined) context.forwardTo(branch.node, item);
    },
  });
}

/** Ahead of a repartition whose reader would drop them anyway. */
export const droppingKeyless: OperatorFactory = (context) => ({
  process(item) {
    if (item.key === null) context.countDrop();
    else context.forward(item);
  },
});
