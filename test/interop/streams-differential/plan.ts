export interface Windows {
  type: 'time' | 'sliding' | 'session';
  /** Or the time difference, or the gap. */
  sizeMs: number;
  advanceMs?: number;
  graceMs: number;
}

/** One call of the DSL, in a form that both libraries build. Keys and values are strings. */
export interface Step<Parent = Tree> {
  op: string;
  from?: Parent;
  other?: Parent;
  topic?: string;
  /** A timestamp extractor adds less than this. */
  shiftMs?: number;
  /** Of its store, whose final contents are compared. */
  name?: string;
  /** Its function gives null at times. */
  givesNulls?: boolean;
  /** Only on our side. */
  isAsync?: boolean;
  hasDefault?: boolean;
  isRegrouped?: boolean;
  windows?: Windows;
  isFinal?: boolean;
  retentionMs?: number;
  javaRetentionMs?: number;
  reach?: { beforeMs: number; afterMs: number; graceMs: number };
  store?: 'key-value' | 'window' | 'session';
  sizeMs?: number;
  everyMs?: number;
}

// eslint-disable-next-line @typescript-eslint/no-empty-object-type -- An alias can't name itself here.
export interface Tree extends Step {}

/** Parents come first, and are named by their index. Every step writes its results to the topic `out-<index>`. */
export type Plan = Step<number>[];

export interface RecordInput {
  topic: string;
  key: string | null;
  value: string | null;
  timestamp: number;
}
export type Input = RecordInput | { waitMs: number };

/** Keys and values are their bytes, as Latin-1. */
export type Output = [step: number, key: string | null, value: string | null, timestamp: number];

export interface Results {
  /** For each input. */
  outputs: Output[][];
  /** Rows like `k0=v1` and `k0@5-10=v1`. */
  stores: Record<string, string[]>;
}

export const KEYS = ['k0', 'k1', 'k2', 'k10'];

export function chain(first: Tree, ...rest: (string | Tree)[]): Tree {
  return rest.reduce<Tree>((from, step) => ({ ...(typeof step === 'string' ? { op: step } : step), from }), first);
}

export function planOf(last: Tree): Plan {
  const plan: Plan = [];
  const indexes = new Map<Tree, number>();
  const indexOf = (tree: Tree): number => {
    const { from, other, ...step } = tree;
    const index =
      indexes.get(tree) ??
      plan.push({ ...step, ...(from && { from: indexOf(from) }), ...(other && { other: indexOf(other) }) }) - 1;
    indexes.set(tree, index);
    return index;
  };
  indexOf(last);
  return plan;
}

/** From 0 to `count` − 1, by Java's hash of a string. */
export function pick(value: string | null, count: number): number {
  const hash = Buffer.from(String(value)).reduce((sum, byte) => (Math.imul(sum, 31) + byte) | 0, 0);
  return (hash >>> 1) % count;
}
