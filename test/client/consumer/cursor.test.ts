import { expect, test } from 'vitest';
import { Cursors } from '../../../src/client/consumer/cursors';
import { crc32c } from '../../../src/platform/checksum';
import { makeBatch } from '../../support/batches';

function cursorOver(...batches: Buffer[]) {
  const codec = () => {
    throw new Error('no binary for this platform');
  };
  const damage: Error[] = [];
  const events = { needsFetch: () => undefined, moved: () => undefined, damaged: (error: Error) => damage.push(error) };
  const cursors = new Cursors({ compression: { codec }, crc32c, checkCrcs: true }, events);
  const cursor = cursors.add({ topic: 'orders', partition: 0 });
  cursor.moveTo(0, -1);
  cursors.open(cursor);
  cursor.stream!.push(Buffer.concat(batches), []);
  return { cursor, damage };
}

test('a position never carries an epoch that ended before it, which would look like a truncation', () => {
  const { cursor } = cursorOver(
    makeBatch(['a'], { leaderEpoch: 1 }),
    makeBatch(['b', 'c'], { baseOffset: 1, leaderEpoch: 2 }),
  );
  for (let record = cursor.peek(); record !== undefined; record = cursor.peek()) cursor.hold(record);
  expect(cursor.handedOut).toMatchObject({ offset: 3, leaderEpoch: 2 });
  cursor.giveBack(1);
  expect(cursor.finished).toMatchObject({ offset: 0, leaderEpoch: 1 });
  expect(cursor.handedOut).toMatchObject({ offset: 2, leaderEpoch: -1 });
});

test("a codec that doesn't load is reported like a damaged batch", () => {
  const { cursor, damage } = cursorOver(makeBatch(['a'], { codec: 'lz4' }));
  expect(cursor.peek()).toBeUndefined();
  expect(damage).toMatchObject([{ code: 'UNSUPPORTED_COMPRESSION_TYPE', offset: 0 }]);
});
