import fc from 'fast-check';
import { expect, test } from 'vitest';
import {
  MAX_GATHERED_BATCH_BYTES,
  MAX_GATHERED_BATCHES,
  MAX_GATHERED_BYTES,
} from '../../src/broker/produce/write-gatherer';
import { ErrorCode } from '../../src/protocol/error-codes';
import { DEFAULT_TIMESTAMP, makeBatch } from '../support/batches';
import { offsetsOf, ORDERS_PATH, quiet, range, segmentPath } from '../support/storage-rig';
import { produce } from './leader-requests';
import { leaderRig, type LeaderRig, type LeaderRigOptions } from './leader-rig';

const { NONE, KAFKA_STORAGE_ERROR, NOT_LEADER_OR_FOLLOWER, NOT_ENOUGH_REPLICAS } = ErrorCode;
const MAX_SEQUENCE = 2 ** 31 - 1;

const loneRig = (options: LeaderRigOptions = {}) => leaderRig({ state: { replicas: [1], isr: [1] }, ...options });
const ofBytes = (bytes: number) => makeBatch([Buffer.alloc(bytes)]);
const numbered = (producerId: number, baseSequence: number) => makeBatch(['a'], { producerId, baseSequence });

/** One request for each batch, all before the turn ends. */
const sendInOneTurn = (rig: LeaderRig, batches: Buffer[], acks = -1) =>
  batches.map((batch) => produce(rig, [batch], { acks, endsTurn: false }));
const repliesTo = (sent: ReturnType<typeof sendInOneTurn>) => Promise.all(sent.map((each) => each.reply()));
const errorsOf = async (sent: ReturnType<typeof sendInOneTurn>) =>
  (await repliesTo(sent)).map((reply) => reply?.errorCode);

function countWrites({ disk }: LeaderRig) {
  const writes = { count: 0 };
  disk.onOperation = (operation, path) => void (writes.count += Number(operation === 'write' && path.endsWith('.log')));
  return writes;
}

test('the batches that one turn brings for a partition share a write, whoever sent them', async () => {
  const rig = await loneRig({ partitions: 2 });
  await produce(rig, [numbered(7, 0)]).reply();
  await produce(rig, [numbered(8, MAX_SEQUENCE - 1)]).reply();
  const writes = countWrites(rig);
  const batches = [numbered(7, 1), numbered(8, MAX_SEQUENCE), makeBatch(['b', 'c']), numbered(7, 2), numbered(8, 0)];
  const sent = batches.map((batch) => produce(rig, [batch, makeBatch(['other'])], { endsTurn: false }));
  expect(rig.log.logEndOffset).toBe(2);

  const replies = await repliesTo(sent);
  expect(replies.map((reply) => reply!.all.map(({ baseOffset }) => baseOffset))).toEqual([
    [2, 0],
    [3, 1],
    [4, 2],
    [6, 3],
    [7, 4],
  ]);
  expect(writes.count).toBe(2);
  expect(rig.leader().traffic).toMatchObject({ recordsIn: 8, bytesIn: rig.log.sizeBytes });
});

const step = fc.record({
  producer: fc.integer({ min: -1, max: 2 }),
  kind: fc.oneof(
    { weight: 12, arbitrary: fc.constant('next') },
    fc.constantFrom('retry', 'gap', 'new epoch', 'old epoch', 'damaged', 'large', 'much later', 'unknown partition'),
  ),
  recordCount: fc.integer({ min: 1, max: 3 }),
  endsTurn: fc.integer({ min: 0, max: 7 }).map((number) => number === 0),
});

test('replies and logs are the same as when each batch comes in a turn of its own', async () => {
  const play = async (steps, segmentBytes: number, isGathered: boolean) => {
    const rig = await loneRig({ partitions: 2, topicSettings: { 'segment.ms': 60_000 } });
    rig.log.config = { ...rig.log.config, segmentBytes };
    const producers = range(0, 3).map(() => ({ epoch: 1, sequence: 0, last: makeBatch(['none yet']) }));
    let timestamp = DEFAULT_TIMESTAMP - 10_000_000;
    const sent = steps.map(({ producer: producerId, kind, recordCount, endsTurn }, index) => {
      const producer = producers[producerId];
      if (producer && kind === 'new epoch') Object.assign(producer, { epoch: producer.epoch + 1, sequence: 0 });
      if (kind === 'much later') timestamp += 61_000;
      const value = kind === 'large' ? 'x'.repeat(MAX_GATHERED_BATCH_BYTES) : `value ${index}`;
      const numbering = producer && {
        producerId,
        producerEpoch: producer.epoch - Number(kind === 'old epoch'),
        baseSequence: producer.sequence + Number(kind === 'gap'),
      };
      let batch = makeBatch(Array(recordCount).fill(value), { timestamp, ...numbering });
      if (producer && kind === 'retry') batch = producer.last;
      if (kind === 'damaged') batch[batch.length - 1] ^= 1;
      if (producer && ['next', 'new epoch', 'large', 'much later'].includes(kind)) {
        Object.assign(producer, { sequence: producer.sequence + recordCount, last: batch });
      }
      const batches = kind === 'unknown partition' ? [makeBatch(['a']), batch, batch] : [batch];
      return produce(rig, batches, { endsTurn: endsTurn || !isGathered });
    });
    const replies = await repliesTo(sent);
    const segments = rig.disk.namesIn(ORDERS_PATH).filter((name) => name.endsWith('.log'));
    const contents = segments.map((name) => rig.disk.contentOf(`${ORDERS_PATH}/${name}`).toString('base64'));
    return { replies, segments, contents, offsets: await offsetsOf(rig.log) };
  };
  await fc.assert(
    fc.asyncProperty(
      fc.array(step, { maxLength: 40, size: 'max' }),
      fc.constantFrom(90, 500, 2 ** 20),
      async (steps, segmentBytes) =>
        void expect(await play(steps, segmentBytes, true)).toEqual(await play(steps, segmentBytes, false)),
    ),
    { numRuns: 150, seed: 1 },
  );
});

test('when only some fit on the disk, those are kept and the others refused', async () => {
  const rig = await loneRig();
  await quiet(rig.disk);
  const batch = ofBytes(1000);
  rig.disk.capacityBytes = rig.disk.usedBytes + 2.5 * batch.length;
  const errors = await errorsOf(sendInOneTurn(rig, [batch, batch, batch, batch]));
  expect(errors).toEqual([NONE, NONE, KAFKA_STORAGE_ERROR, KAFKA_STORAGE_ERROR]);
  expect([rig.log.isOffline, rig.disk.contentOf(segmentPath(0)).length]).toEqual([false, 2 * batch.length]);
});

test('when the shared write fails, none is acknowledged', async () => {
  const rig = await loneRig();
  rig.disk.fail({ operation: 'write', path: '.log' });
  const errors = await errorsOf(sendInOneTurn(rig, [ofBytes(1), ofBytes(1)]));
  expect(errors).toEqual([KAFKA_STORAGE_ERROR, KAFKA_STORAGE_ERROR]);
  expect([rig.log.isOffline, rig.log.logEndOffset]).toEqual([true, 0]);
});

test('with flush.messages=1, none is acknowledged before the sync', async () => {
  const rig = await loneRig({ topicSettings: { 'flush.messages': 1 } });
  const syncs = rig.disk.holdSyncs('.log');
  const sent = sendInOneTurn(rig, [ofBytes(1), ofBytes(1)], 1);
  expect([await errorsOf(sent), rig.log.logEndOffset]).toEqual([[undefined, undefined], 2]);
  syncs.release();
  expect(await errorsOf(sent)).toEqual([NONE, NONE]);
});

test('with acks=all, each waits until the followers have it', async () => {
  const rig = await leaderRig({ state: { isr: [1, 2] } });
  const sent = sendInOneTurn(rig, [ofBytes(1), ofBytes(1)]);
  expect(await errorsOf(sent)).toEqual([undefined, undefined]);
  rig.fetched(2, 1);
  expect(await errorsOf(sent)).toEqual([NONE, undefined]);
});

test('those that came before a new leader epoch are written before those that come in it', async () => {
  const rig = await leaderRig();
  const sent = sendInOneTurn(rig, [ofBytes(1), ofBytes(1)], 1);
  rig.change({ leaderEpoch: 1 });
  sent.push(...sendInOneTurn(rig, [ofBytes(1)], 1));
  expect(await repliesTo(sent)).toMatchObject([0, 1, 2].map((baseOffset) => ({ errorCode: NONE, baseOffset })));
});

test('a leader that closes acknowledges none with acks=all, and writes none afterwards', async () => {
  const rig = await leaderRig();
  const leader = rig.leader();
  const sent = sendInOneTurn(rig, [ofBytes(1), ofBytes(1)]);
  rig.change({ leader: 2, leaderEpoch: 1 });
  expect([leader.appendRun(ofBytes(1)), rig.log.logEndOffset]).toEqual([0, 2]);
  expect([await errorsOf(sent), rig.log.logEndOffset]).toEqual([[NOT_LEADER_OR_FOLLOWER, NOT_LEADER_OR_FOLLOWER], 2]);
});

test('an ISR that has shrunk since they came refuses those with acks=all', async () => {
  const rig = await leaderRig({ topicSettings: { 'min.insync.replicas': 2 } });
  const sent = [...sendInOneTurn(rig, [ofBytes(1)]), ...sendInOneTurn(rig, [ofBytes(1)], 1)];
  rig.change({ isr: [1] });
  expect([await errorsOf(sent), rig.log.logEndOffset]).toEqual([[NOT_ENOUGH_REPLICAS, NONE], 1]);
});

test.each([
  ['bytes', ofBytes(60_000), Math.floor(MAX_GATHERED_BYTES / ofBytes(60_000).length)],
  ['batches', ofBytes(1), MAX_GATHERED_BATCHES],
])('at the limit on %s, what is held is written before the turn ends', async (_, batch, heldCount) => {
  const rig = await loneRig();
  const sent = sendInOneTurn(rig, Array(heldCount).fill(batch));
  expect(rig.log.logEndOffset).toBe(0);
  sent.push(...sendInOneTurn(rig, [batch]));
  expect(rig.log.logEndOffset).toBe(heldCount);
  expect((await repliesTo(sent)).map((reply) => reply!.baseOffset)).toEqual(range(0, heldCount + 1));
  expect(await offsetsOf(rig.log)).toEqual(range(0, heldCount + 1));
});
