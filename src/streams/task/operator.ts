import type { ConsumerRecord } from '../../client/api/common';
import type { PunctuationType, StreamRecord } from '../api/processors';
import type { KeyedStore } from '../state/keyed-store';

/** What goes from step to step. Its key and value may be null. */
export interface Item extends StreamRecord<unknown, unknown> {
  /** Between the steps of tables: the value that this one replaces, or null. */
  readonly oldValue?: unknown;
}

/** One step in one task. */
export interface Operator {
  /** `parentIndex` tells the sides of a join apart. */
  process(item: Item, parentIndex: number): void;
  /** Before a commit, parents first: forwards what it has held back, and saves what it remembers. */
  flush?(): void;
  close?(): void;
}

/** A step's async calls, which a commit must wait for. */
export interface AsyncWork {
  readonly isFull: boolean;
  readonly isIdle: boolean;
  /** Of the earliest input that it still holds a record of. Infinity if it is idle. */
  readonly oldestInputNumber: number;
  /** Forwards the results whose turn has come. */
  deliver(): void;
  /** Resolves when `deliver` may have something to do. */
  progress(): Promise<void>;
}

export interface OperatorContext {
  readonly name: string;
  readonly applicationId: string;
  readonly taskId: string;
  /** False where every update must go downstream at once. */
  readonly mayCache: boolean;
  /** To each child but the side outputs. */
  readonly forward: (item: Item) => void;
  forwardTo(child: string, item: Item): void;
  store(name: string): KeyedStore;
  /** Counts a record that has no part in the result: it is late, or lacks a key or a value. */
  countDrop(): void;
  /** Runs user code outside `process`, under the failure policy, on behalf of this input. */
  guarded(input: ConsumerRecord | null, work: () => void, inputNumber?: number): void;
  /** The task takes no more input until `step`, which it calls again and again, returns false. It may commit in between. */
  continueWith(step: () => boolean): void;
  addAsyncWork(work: AsyncWork): void;
  asyncWorkOf(step: string): AsyncWork;
  schedule(intervalMs: number, type: PunctuationType, punctuate: (timestamp: number) => void): { cancel(): void };
  input(): ConsumerRecord | null;
  /** Counts the task's inputs. What a commit or a punctuation gives out has the latest one's. */
  inputNumber(): number;
  streamTimeMs(): number;
  wallClockMs(): number;
  /** Whether the task has had all that its topics hold, and none of it is still in an async step. */
  isCaughtUp(): boolean;
  requestCommit(): void;
}

export type OperatorFactory = (context: OperatorContext) => Operator;

/** With the headers of `item`. */
export function derived(
  item: Item,
  key: unknown,
  value: unknown,
  timestamp = item.timestamp,
  oldValue?: unknown,
): Item {
  return newItem(key, value, timestamp, item.headers, oldValue);
}

export const NO_HEADERS = Object.freeze([]);

/** Every item has the same shape, which keeps the steps fast. */
export function newItem(
  key: unknown,
  value: unknown,
  timestamp: number,
  headers: Item['headers'],
  oldValue?: unknown,
): Item {
  return { key: key ?? null, value: value ?? null, timestamp, headers, oldValue };
}
