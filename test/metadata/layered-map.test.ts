import fc from 'fast-check';
import { expect, test } from 'vitest';
import { LayeredMap } from '../../src/metadata/layered-map';

const mapOf = (size: number) => new Map(Array.from({ length: size }, (_, key) => [key, { value: key }]));

test('every copy reads as a plain map would, whatever is changed after it', () => {
  const change = fc.tuple(fc.nat(70), fc.option(fc.record({ value: fc.nat() }), { freq: 2 }));
  fc.assert(
    fc.property(fc.nat(60), fc.array(fc.array(change, { maxLength: 4 })), (size, steps) => {
      const history: [ReadonlyMap<number, object>, Map<number, object>][] = [[mapOf(size), mapOf(size)]];
      for (const step of steps) {
        const [actual, before] = history.at(-1)!;
        const expected = new Map(before);
        for (const [key, value] of step) {
          if (value === null) expected.delete(key);
          else expected.set(key, value);
        }
        history.push([LayeredMap.changed(actual, new Map(step)), expected]);
      }
      for (const [actual, expected] of history) {
        const visited = new Map();
        actual.forEach((value, key) => visited.set(key, value));
        expect(visited).toEqual(expected);
        expect([...actual.keys()].map((key) => expected.get(key))).toEqual([...actual.values()]);
        expect([actual.size, [...actual].length]).toEqual([expected.size, expected.size]);
        const keys = Array.from({ length: 71 }, (_, key) => key);
        expect(keys.map((key) => actual.has(key) && actual.get(key))).toEqual(
          keys.map((key) => expected.get(key) ?? false),
        );
      }
    }),
    { seed: 11, numRuns: 60 },
  );
});

test('a large map is copied once in many changes, not for each', () => {
  let map: ReadonlyMap<number, object> = mapOf(10_000);
  let copies = 0;
  for (let key = 0; key < 500; key++) {
    map = LayeredMap.changed(map, new Map([[key, {}]]));
    if (map instanceof Map) copies++;
  }
  expect(copies).toBe(4);
});
