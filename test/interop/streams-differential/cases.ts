import type { Random } from '../../../src/ports/random';
import { chain, type Tree, type Windows } from './plan';

/** Gives a topology, whose sizes differ from seed to seed. */
type Case = (random: Random) => Tree;

const FOLDS = ['count', 'reduce', 'aggregate'];
const JOINS = ['join', 'leftJoin', 'outerJoin'];
/** Longer than any input lasts. */
const FOREVER_MS = 100_000;

export const stream = (topic = 'a'): Tree => ({ op: 'stream', topic });
/** Named, since Java's has no store and no old values otherwise. */
const table = (topic = 'a'): Tree => ({ op: 'table', topic, name: `table-${topic}` });
const nulling = (op: string, name?: string): Tree => ({ op, givesNulls: true, ...(name && { name }) });
const hop = (random: Random, graceMs: number): Windows => {
  const sizeMs = 3 + random.below(6);
  return { type: 'time', sizeMs, advanceMs: 1 + random.below(sizeMs - 1), graceMs };
};
export const tumble = (sizeMs: number, graceMs: number): Windows => ({
  type: 'time',
  sizeMs,
  advanceMs: sizeMs,
  graceMs,
});

const WINDOWS: Record<string, (random: Random, graceMs: number) => Windows> = {
  tumbling: (random, graceMs) => tumble(1 + random.below(8), graceMs),
  hopping: hop,
  sliding: (random, graceMs) => ({ type: 'sliding', sizeMs: 1 + random.below(7), graceMs }),
  session: (random, graceMs) => ({ type: 'session', sizeMs: 1 + random.below(4), graceMs }),
};

const graceOf = (random: Random, hasGrace: boolean) => (hasGrace ? 1 + random.below(6) : 0);
const withGrace = (hasGrace: boolean) => (hasGrace ? 'with grace' : 'with no grace');

function* stateless(): Generator<[string, Case]> {
  for (const op of [
    'filter',
    'filterNot',
    'map',
    'mapValues',
    'flatMap',
    'flatMapValues',
    'selectKey',
    'peek',
    'foreach',
  ]) {
    yield [op, () => chain(stream(), nulling(op))];
  }
  for (const op of ['filter', 'map', 'mapValues', 'flatMapValues']) {
    yield [
      `${op}Async, and an aggregate`,
      () => chain(stream(), { ...nulling(op), isAsync: true }, { op: 'aggregate', name: 'sums' }),
    ];
  }
  yield ['split', () => chain(stream(), 'split')];
  yield ['split with a default', () => chain(stream(), { op: 'split', hasDefault: true })];
  yield ['merge', () => chain(stream(), { op: 'merge', other: stream('b') })];
  yield ['repartition', () => chain(stream(), 'flatMap', 'repartition')];
  yield ['a timestamp extractor', () => chain({ ...stream(), shiftMs: 9 }, 'selectKey', 'count')];
}

function* tables(): Generator<[string, Case]> {
  yield ['toTable', () => chain(stream(), { op: 'toTable', name: 'rows' }, 'toStream')];
  yield ['toTable with new keys', () => chain(stream(), nulling('map'), { op: 'toTable', name: 'rows' }, 'selectKey')];
  for (const op of ['filter', 'filterNot', 'mapValues']) {
    yield [`a table's ${op}`, () => chain(table(), nulling(op))];
    yield [`a table's named ${op}`, () => chain(table(), nulling(op, 'rows'))];
  }
  yield [
    "a table's steps in a chain",
    () =>
      chain(table(), nulling('mapValues'), 'filter', nulling('mapValues', 'rows'), nulling('filter', 'kept'), 'count'),
  ];
  for (const op of FOLDS) {
    yield [op, () => chain(stream(), nulling(op, 'sums'))];
    yield [`${op} by new keys`, () => chain(stream(), { ...nulling(op, 'sums'), isRegrouped: true })];
    yield [`a regrouped table's ${op}`, () => chain(table(), nulling(op, 'sums'))];
  }
  // Java passes an initializer's value on as a key's first old value, so only a reduce is regrouped here.
  yield [
    'an aggregate regrouped twice',
    () => chain(stream(), 'reduce', 'filter', 'aggregate', { op: 'count', name: 'sums' }),
  ];
}

function* windowed(): Generator<[string, Case]> {
  for (const [kind, windowsOf] of Object.entries(WINDOWS)) {
    const fold = (random: Random, op: string, hasGrace: boolean, isFinal: boolean): Tree => {
      const step = { op, name: 'sums', windows: windowsOf(random, graceOf(random, hasGrace)), isFinal };
      if (random.below(3) === 0) return { ...step, retentionMs: FOREVER_MS };
      // A session's retention decides what a record merges with, so it must be the same on both sides.
      if (kind === 'session') return step;
      // Java's store can drop a window before its result is out, or while a sliding window still needs it.
      return isFinal || kind === 'sliding' ? { ...step, javaRetentionMs: FOREVER_MS } : step;
    };
    for (const isFinal of [false, true]) {
      const when = isFinal ? 'on close' : 'on update';
      for (const hasGrace of [false, true]) {
        for (const op of FOLDS) {
          yield [
            `${kind} ${op} ${withGrace(hasGrace)}, ${when}`,
            (random) => chain(stream(), fold(random, op, hasGrace, isFinal)),
          ];
        }
      }
      // Java's updates of sliding windows have false old values, which spoil a filter and a regrouping.
      const after = kind === 'sliding' && !isFinal ? ['mapValues', 'selectKey'] : ['mapValues', 'filter', 'aggregate'];
      yield [
        `${kind} windows ${when}, then ${after.join(', ')}`,
        (random) => chain(stream(), fold(random, 'reduce', true, isFinal), ...after),
      ];
    }
  }
  yield [
    'a windowed aggregate that gives nulls',
    (random) => chain(stream(), { ...nulling('aggregate'), windows: hop(random, 3), isRegrouped: true }),
  ];
}

function* joins(): Generator<[string, Case]> {
  for (const op of JOINS) {
    for (const hasGrace of [false, true]) {
      for (const isEven of [true, false]) {
        yield [
          `stream-stream ${op} ${withGrace(hasGrace)}, in ${isEven ? 'even' : 'uneven'} windows`,
          (random) => {
            const [near, far] = [random.below(4), 4 + random.below(5)];
            const [beforeMs, afterMs] = isEven ? [near + 2, near + 2] : random.below(2) ? [near, far] : [far, near];
            const reach = { beforeMs, afterMs, graceMs: graceOf(random, hasGrace) };
            return chain(stream(), { ...nulling(op), other: stream('b'), reach });
          },
        ];
      }
    }
    yield [
      `${op} of a stream with a part of itself`,
      () => {
        const both = stream();
        return chain(both, { op, other: chain(both, 'filter'), reach: { beforeMs: 0, afterMs: 0, graceMs: 2 } });
      },
    ];
    const slow = (from: Tree) => chain(from, { op: 'mapValues', isAsync: true });
    const reach = { beforeMs: 3, afterMs: 3, graceMs: 2 };
    yield [`${op} of an async stream and a plain one`, () => chain(slow(stream()), { op, other: stream('b'), reach })];
    yield [
      `${op} of a merge with an async stream, and two async steps`,
      () => chain(stream(), { op: 'merge', other: slow(stream('b')) }, { op, other: slow(slow(stream('c'))), reach }),
    ];
    yield [
      `table-table ${op} of a table with a part of itself, regrouped`,
      () => {
        const both = table();
        return chain(both, { op, other: chain(both, 'filter') }, 'count');
      },
    ];
    yield [`table-table ${op}`, () => chain(table(), { ...nulling(op), other: table('b') })];
    yield [
      `named table-table ${op} of derived tables, regrouped`,
      () =>
        chain(
          table(),
          'filter',
          { ...nulling(op, 'pairs'), other: chain(table('b'), nulling('mapValues')) },
          'aggregate',
        ),
    ];
    yield [
      `table-table ${op} of aggregates, regrouped`,
      () => chain(stream(), 'reduce', { op, other: chain(stream('b'), 'reduce') }, { op: 'aggregate', name: 'sums' }),
    ];
    yield [
      `${op} of tables by windows`,
      () => {
        const sums = (topic: string) =>
          chain(stream(topic), { op: 'reduce', windows: tumble(8, 3), retentionMs: FOREVER_MS });
        return chain(sums('a'), { op, other: sums('b') });
      },
    ];
    for (const second of JOINS) {
      const pair = (left: string, right: string) => chain(table(left), { ...nulling(op), other: table(right) });
      yield [`${second} of two of ${op}`, () => chain(pair('a', 'b'), { op: second, other: pair('c', 'd') })];
    }
  }
  for (const op of ['join', 'leftJoin']) {
    yield [`stream-table ${op}`, () => chain(stream(), { ...nulling(op), other: table('b') })];
    yield [
      `stream-table ${op} with new keys, to a join`,
      () =>
        chain(stream(), 'selectKey', {
          op,
          other: chain(table('b'), 'filter', { op: 'outerJoin', other: table('c') }),
        }),
    ];
    yield [
      `stream-global ${op}`,
      () => chain(stream(), { ...nulling(op), other: { ...table('b'), op: 'globalTable' } }),
    ];
  }
  yield [
    'stream-stream leftJoin with new keys',
    () =>
      chain(stream(), 'selectKey', {
        op: 'leftJoin',
        other: stream('b'),
        reach: { beforeMs: 5, afterMs: 3, graceMs: 2 },
      }),
  ];
}

function* processors(): Generator<[string, Case]> {
  const processing = (step: Partial<Tree>) => chain(stream(), { op: 'process', name: 'own', ...step });
  yield ["processValues and a processor's context", () => chain(stream(), 'process')];
  yield ['a key-value store', () => processing({ store: 'key-value' })];
  yield ['a window store', (random) => processing({ store: 'window', sizeMs: 3, retentionMs: 3 + random.below(12) })];
  yield ['a session store', (random) => processing({ store: 'session', retentionMs: 2 + random.below(12) })];
  yield ['both kinds of punctuation', (random) => processing({ store: 'key-value', everyMs: 2 + random.below(9) })];
}

export const CASES = [...stateless(), ...tables(), ...windowed(), ...joins(), ...processors()];
