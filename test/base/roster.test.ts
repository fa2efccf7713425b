import { setFlagsFromString } from 'node:v8';
import { runInNewContext } from 'node:vm';
import { expect, test } from 'vitest';
import { Roster } from '../../src/base/roster';

function namesIn(roster) {
  const names = [];
  roster.forEach(({ name }) => names.push(name));
  return names.join('');
}

test('members are visited in the order of their coming, whoever has left', () => {
  const roster = new Roster();
  const [a, , c, , e] = [...'abcde'].map((name) => roster.join({ name }));
  for (const place of [a, c, e]) place.leave();
  roster.join({ name: 'f' });
  expect([namesIn(roster), roster.size]).toEqual(['bdf', 3]);
});

test('leaving again takes nobody else out, and brings nobody back', () => {
  const roster = new Roster();
  const [, b, c] = [...'abcd'].map((name) => roster.join({ name }));
  for (const place of [b, c, b]) place.leave();
  expect(namesIn(roster)).toBe('ad');
});

test('members that have left a long-lived roster go in a young collection', () => {
  setFlagsFromString('--expose-gc');
  const collect = runInNewContext('gc');
  const roster = new Roster();
  let last = roster.join({});
  collect();
  collect();
  const before = process.memoryUsage().heapUsed;
  for (let count = 0; count < 20_000; count++) {
    const next = roster.join(new Array(128).fill(count));
    last.leave();
    last = next;
  }
  collect({ type: 'minor' });
  // They took 20 MB.
  expect(process.memoryUsage().heapUsed - before).toBeLessThan(2e6);
  expect(roster.size).toBe(1);
});
