import fc from 'fast-check';
import { expect, test } from 'vitest';
import type { Serde } from '../../../src/client/api/serde';
import { serdes } from '../../../src/client/serdes';
import { MAX_TIME } from '../../../src/streams/state/byte-strings';
import { COUNT_SERDE, rowCodecOf } from '../../../src/streams/state/row-codec';

function outcomeOf(action: () => unknown) {
  try {
    return action();
  } catch (error) {
    return String(error);
  }
}

const values = fc.oneof(fc.maxSafeInteger(), fc.integer(), fc.double(), fc.string({ unit: 'binary' }), fc.string());
const rows = fc
  .uint8Array({ minLength: 7, maxLength: 16, size: 'max' })
  .map((bytes) => Buffer.from(bytes).toString('latin1'));

test.each<[string, Serde<unknown>]>([
  ['a count', COUNT_SERDE],
  ['an int32', serdes.int32],
  ['a string', serdes.string],
])('the short cut for %s gives the bytes, values and errors of its serde', (_name, serde) => {
  const [quick, general] = [serde, { ...serde }].map((each) => rowCodecOf(each, 'topic'));
  const property = fc.property(fc.integer({ min: 0, max: MAX_TIME }), values, rows, (timestamp, value, row) => {
    expect(outcomeOf(() => quick.encode(timestamp, value))).toBe(outcomeOf(() => general.encode(timestamp, value)));
    expect(outcomeOf(() => quick.decode(row))).toBe(outcomeOf(() => general.decode(row)));
  });
  fc.assert(property, { numRuns: 500 });
});
