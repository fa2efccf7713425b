import fc from 'fast-check';
import { expect, test } from 'vitest';
import { SortedKeys } from '../../../src/streams/state/sorted-keys';

const KEYS = Array.from({ length: 1200 }, (_, index) => String.fromCharCode(index >> 8, index & 255));
const place = fc.nat(KEYS.length - 1);

test('sorted keys agree with a plain set while runs split and empty', () => {
  const step = fc.record({
    isAdding: fc.boolean(),
    first: place,
    count: fc.nat(700),
    stride: fc.constantFrom(1, 1, 2, 7),
    bounds: fc.tuple(place, place),
    limit: fc.constantFrom(1, 5, 300, Infinity),
  });
  fc.assert(
    fc.property(fc.nat(600), fc.array(step, { maxLength: 12 }), (initialCount, steps) => {
      const model = new Set(KEYS.filter((_, index) => index % 2 === 0).slice(0, initialCount));
      const keys = new SortedKeys([...model]);
      for (const { isAdding, first, count, stride, bounds, limit } of steps) {
        for (let index = 0; index < count; index++) {
          const key = KEYS[(first + index * stride) % KEYS.length];
          if (isAdding && !model.has(key)) keys.add(key);
          if (!isAdding && model.delete(key)) keys.delete(key);
          if (isAdding) model.add(key);
        }
        const all = KEYS.filter((key) => model.has(key));
        expect(keys.all()).toEqual(all);
        for (const [from, to] of [bounds.map((index) => KEYS[index]), ['', '\xff']]) {
          const within = all.filter((key) => key >= from && key < to);
          expect(keys.between(from, to, limit, false)).toEqual(within.slice(0, limit));
          expect(keys.between(from, to, limit, true)).toEqual(within.toReversed().slice(0, limit));
        }
      }
    }),
    { numRuns: 60 },
  );
});
