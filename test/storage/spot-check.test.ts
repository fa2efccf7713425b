import { expect, test } from 'vitest';
import { ErrorCode } from '../../src/protocol/error-codes';
import { BatchField } from '../../src/protocol/records/batch-header';
import {
  appendNumbered,
  bytesOf,
  flipByte,
  NUMBERED_BYTES,
  offsetsOf,
  openLog,
  range,
  segmentPath,
} from '../support/storage-rig';

const BATCH_COUNT = 12;

/** A log whose start has found nothing wrong, though `spoil` changed its segment. */
async function spoiledLog(spoil: (segment: Buffer) => void, config = {}) {
  const rig = await openLog({ config });
  appendNumbered(rig.log, BATCH_COUNT);
  await rig.close();
  const segment = rig.disk.contentOf(segmentPath(0));
  spoil(segment);
  rig.disk.put(segmentPath(0), segment);
  return rig.reopen(rig.disk);
}

test('a spot check gives the file and position of a changed record, and leaves the log serving', async () => {
  const { log } = await spoiledLog((segment) => (segment[5 * NUMBERED_BYTES + 90]! ^= 1), { indexIntervalBytes: 1 });
  expect(await log.findDamageAround(5)).toMatchObject({ file: segmentPath(0), position: 5 * NUMBERED_BYTES });
  for (const offset of [-1, 0, 9, BATCH_COUNT, 2 ** 60]) expect(await log.findDamageAround(offset)).toBeUndefined();
  expect(log.isOffline).toBe(false);
});

test('what a spot check finds counts for nothing once a truncation has begun', async () => {
  const { log, disk } = await openLog({ isReplicated: true });
  appendNumbered(log, 3);
  flipByte(disk, segmentPath(0), 2 * NUMBERED_BYTES + 90);
  const [damage] = await Promise.all([log.findDamageAround(2), log.restartAt(9)]);
  expect([damage, log.isOffline]).toEqual([undefined, false]);
});

// No checksum covers a batch's offset.
test.each(
  [2, 4, 6, 9].flatMap((falseOffset) =>
    [1, 2, 6, 20].flatMap((perFetch) =>
      [1, 4096].map((indexIntervalBytes) => [falseOffset, perFetch, indexIntervalBytes]),
    ),
  ),
)(
  'batch 5, changed to claim offset %i, is no gap to a follower that takes %i at a time (index interval %i)',
  async (falseOffset, perFetch, indexIntervalBytes) => {
    const at = 5 * NUMBERED_BYTES + BatchField.baseOffset + 7;
    const { log: leader } = await spoiledLog((segment) => (segment[at] = falseOffset), { indexIntervalBytes });
    const { log: follower } = await openLog({ isReplicated: true });
    for (let fetches = 0; fetches < BATCH_COUNT && !leader.isOffline; fetches++) {
      const read = await leader.read(follower.logEndOffset, perFetch * NUMBERED_BYTES, true, 'log-end');
      if (read.errorCode === ErrorCode.NONE) follower.appendAsFollower(bytesOf(read));
    }
    expect([await offsetsOf(follower), leader.isDamaged]).toEqual([range(0, 5), true]);
  },
);
