import fc from 'fast-check';
import { expect, test, vi } from 'vitest';
import { BufferPool } from '../../src/base/buffer-pool';
import { FrameReader } from '../../src/rpc/frame-reader';
import { seededRandom } from '../support/seeded-random';

const MIB = 1024 * 1024;

function sizePrefix(size: number) {
  const prefix = Buffer.alloc(4);
  prefix.writeInt32BE(size);
  return prefix;
}

function readerWithSink(maxFrameBytes: number, pool = new BufferPool(8 * MIB)) {
  const frames: Buffer[] = [];
  const badFrameSize = vi.fn();
  const frame = (buffer: Buffer, start: number, end: number) => frames.push(Buffer.from(buffer.subarray(start, end)));
  return { reader: new FrameReader({ frame, badFrameSize }, maxFrameBytes, pool), frames, badFrameSize };
}

test('frames come out whole, however the stream is cut and wherever the bytes land', () => {
  const content = seededRandom(1).bytes(5 * MIB);
  const size = fc.oneof(
    { weight: 12, arbitrary: fc.integer({ min: 1, max: 50 }) },
    { weight: 6, arbitrary: fc.integer({ min: 1, max: 200_000 }) },
    { weight: 1, arbitrary: fc.integer({ min: 2 * MIB - 10, max: 4.5 * MIB }) },
  );
  const read = fc.record({ length: fc.integer({ min: 1, max: 6 }), large: fc.boolean(), usesTarget: fc.boolean() });
  fc.assert(
    fc.property(fc.array(size, { minLength: 1 }), fc.array(read), (sizes, reads) => {
      const bodies = sizes.map((length, index) => content.subarray(index, index + length));
      const stream = Buffer.concat(bodies.flatMap((body) => [sizePrefix(body.length), body]));
      const { reader, frames } = readerWithSink(5 * MIB);
      const shared = Buffer.alloc(128 * 1024);
      const plan = [...reads, { length: 3, large: true, usesTarget: true }];
      for (let at = 0, step = 0; at < stream.length; step++) {
        const { length, large, usesTarget } = plan[step % plan.length]!;
        const offered = reader.nextReadTarget();
        const target = (usesTarget && offered) || shared;
        const count = stream.copy(target, 0, at, at + (large ? length * 30_001 : length));
        reader.push(target, count);
        shared.fill(0, 0, Math.min(count, shared.length));
        at += count;
      }
      expect(frames.map((frame, index) => frame.equals(bodies[index]!))).toEqual(bodies.map(() => true));
    }),
    { seed: 3, numRuns: 150 },
  );
});

test.each([-1, 0, 1001, 2 ** 31 - 1])('a frame that claims %i bytes ends the stream', (claimed) => {
  const { reader, frames, badFrameSize } = readerWithSink(1000);
  const good = Buffer.concat([sizePrefix(1000), Buffer.alloc(1000)]);
  const stream = Buffer.concat([good, sizePrefix(claimed), good]);
  reader.push(stream, stream.length);
  reader.push(good, good.length);
  expect(frames).toHaveLength(1);
  expect(badFrameSize.mock.calls).toEqual([[claimed]]);
});

test('memory follows the bytes that arrive, not the size that a frame claims', () => {
  const { reader } = readerWithSink(100 * MIB, new BufferPool(0));
  reader.push(sizePrefix(100 * MIB), 4);
  expect([reader.nextReadTarget(), reader.bufferBytes]).toEqual([undefined, 0]);
  const piece = Buffer.alloc(MIB);
  for (let length = 1, received = 0; received < 6 * MIB; length = Math.min(2 * length, MIB)) {
    reader.push(piece, length);
    reader.nextReadTarget();
    received += length;
    expect(reader.bufferBytes).toBeLessThanOrEqual(16 * received);
  }
});

test('a frame of a trusted size gets its whole buffer with its first bytes, and the rest lands in place', () => {
  const { reader } = readerWithSink(100 * MIB);
  reader.trustedFrameBytes = MIB;
  reader.push(Buffer.concat([sizePrefix(MIB), Buffer.alloc(10)]), 14);
  expect(reader.nextReadTarget()).toHaveLength(MIB - 10);
});

test('a frame whose growth is refused at any point still comes out whole', () => {
  const body = seededRandom(2).bytes(3 * MIB);
  const stream = Buffer.concat([sizePrefix(body.length), body]);
  fc.assert(
    fc.property(
      fc.infiniteStream(fc.boolean()),
      fc.infiniteStream(fc.integer({ min: 5000, max: 131_072 })),
      (coins, lengths) => {
        const frames: boolean[] = [];
        const frame = (buffer: Buffer, start: number, end: number) =>
          frames.push(body.equals(buffer.subarray(start, end)));
        const sink = { frame, badFrameSize: vi.fn(), mayGrow: () => coins.next().value as boolean };
        const reader = new FrameReader(sink, 5 * MIB, new BufferPool(8 * MIB));
        const shared = Buffer.alloc(131_072);
        for (let at = 0; at < stream.length;) {
          // The socket has chosen its target by the time that the room is granted.
          const target = reader.nextReadTarget() ?? shared;
          if (coins.next().value) reader.growAsAsked();
          const count = stream.copy(target, 0, at, at + (lengths.next().value as number));
          reader.push(target, count);
          at += count;
        }
        expect(frames).toEqual([true]);
      },
    ),
    { seed: 4, numRuns: 30 },
  );
});
