import { createGunzip, gzipSync } from 'node:zlib';
import { expect, test } from 'vitest';
import { freeNow } from '../../src/platform/compression/free-now';
import { inflateOnPool, POOL_CHUNK_BYTES } from '../../src/platform/compression/zlib-calls';

const MIB = 1024 * 1024;

test('memory is free when the call returns', () => {
  const buffer = Buffer.alloc(64 * MIB);
  const heldBytes = process.memoryUsage().arrayBuffers;

  freeNow(buffer.buffer);

  expect(heldBytes - process.memoryUsage().arrayBuffers).toBeGreaterThan(63 * MIB);
  expect(buffer.length).toBe(0);
});

test.each([
  ['too large while it is still kept', 2 * MIB, 'too-large'],
  ['too large once it is only measured', 5 * MIB, 'too-large'],
  ['measured and then decoded', 6 * MIB, 6 * MIB],
])('gzip content that is %s leaves no pieces to the collector', async (_what, limitBytes, outcome) => {
  const pieces: Buffer[] = [];
  const watched = (options: object) => createGunzip(options).on('data', (piece: Buffer) => pieces.push(piece));

  const result = await inflateOnPool(watched, gzipSync(Buffer.alloc(6 * MIB)), limitBytes);

  expect(typeof result === 'string' ? result : result.length).toBe(outcome);
  expect(pieces.length).toBeGreaterThan(10);
  expect(pieces.reduce((sum, { length }) => sum + length, 0)).toBeLessThanOrEqual(POOL_CHUNK_BYTES);
});
