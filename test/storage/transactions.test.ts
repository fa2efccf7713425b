import { describe, expect, test } from 'vitest';
import { ErrorCode } from '../../src/protocol/error-codes';
import type { Log } from '../../src/storage/log';
import { MAX_OPEN_TRANSACTIONS_PER_LOG, MAX_PRODUCERS_PER_LOG } from '../../src/storage/producer-states';
import { MAX_ENDED_TRANSACTIONS } from '../../src/storage/transactions/unstable-transactions';
import { makeBatch } from '../support/batches';
import { bytesOf, openLog, range, segmentPath, segmentsOn } from '../support/storage-rig';
import { catchUp, inTransaction, marker, put } from './compaction-rig';
import { committedIn, filesOf, HARMS, write, writeSegments, writeUncommitted } from './transaction-rig';

const firstWrite = (producerId: number) => inTransaction(makeBatch(['x'], { producerId }));
const refusalOf = (log: Log, batch: Buffer) => log.appendAsLeader(batch, 0).errorCode;

/** A log forgets a committed marker's transaction when it is next asked what is stable. */
function writeAndRead(log: Log, words: string) {
  write(log, words);
  return log.lastStableOffset;
}

describe('the last stable offset', () => {
  test('stands at the oldest open transaction, and hides all that follows', async () => {
    const { log } = await openLog();
    write(log, 'a 1:b 2:c d 2:commit');
    expect([log.lastStableOffset, await committedIn(log)]).toEqual([1, 'a']);
    write(log, '2:e 1:commit');
    expect([log.lastStableOffset, await committedIn(log)]).toEqual([5, 'a b c d']);
    write(log, '2:abort');
    expect([log.lastStableOffset, await committedIn(log)]).toEqual([8, 'a b c d']);
  });

  test('moves only once the marker is committed', async () => {
    const { log } = await openLog();
    write(log, '1:a');
    writeUncommitted(log, '1:commit b');
    expect(log.lastStableOffset).toBe(0);
    log.advanceHighWatermark(2);
    expect([log.lastStableOffset, await committedIn(log)]).toEqual([2, 'a']);
  });

  test('is never too high with more uncommitted markers than are kept apart', async () => {
    const { log } = await openLog();
    for (const id of range(0, MAX_ENDED_TRANSACTIONS + 10)) {
      log.appendAsLeader(firstWrite(id), 0);
      log.appendAsLeader(marker(id, 'commit'), 0);
    }
    log.advanceHighWatermark(5);
    expect(log.lastStableOffset).toBeLessThanOrEqual(4);
    log.advanceHighWatermark(101);
    expect(log.lastStableOffset).toBe(100);
    expect(await log.truncateTo(103)).toBe(ErrorCode.NONE);
    log.advanceHighWatermark(103);
    expect([log.lastStableOffset, log.hasOpenTransaction(51)]).toEqual([102, true]);
  });

  test('is the same on a follower, and so are the aborted transactions', async () => {
    const [{ log: leader }, { log: follower }] = await Promise.all([openLog(), openLog()]);
    await writeSegments(leader, '1:a 2:b', '1:abort 2:commit 1:c d');
    await catchUp(follower, leader);
    expect([follower.lastStableOffset, await committedIn(follower)]).toEqual([4, 'b']);
  });
});

describe('a read of what is stable', () => {
  test('names the aborted transactions that overlap it, wherever their markers are', async () => {
    const { log } = await openLog();
    await writeSegments(log, '1:a 1:abort 2:b c', 'd', '3:e 2:abort 3:abort');
    const result = await log.read(2, 1 << 20, true, 'last-stable');
    bytesOf(result);
    expect(result.aborted).toMatchObject([{ producerId: 2, firstOffset: 2, lastOffset: 6 }]);
  });

  test("tells one producer's aborted transactions from its committed ones, from any offset", async () => {
    const { log } = await openLog();
    write(log, '1:a 1:abort 1:b 1:commit 1:c 1:d 1:abort 1:abort 1:e 1:commit');
    for (const from of range(0, 9)) expect(await committedIn(log, { from })).toBe(from <= 2 ? 'b e' : 'e');
  });

  test('shows no aborted record when the marker comes while it waits for the disk', async () => {
    const rig = await openLog();
    await writeSegments(rig.log, 'a 1:b');
    const { log } = await rig.restart();
    const reading = log.read(0, 1 << 20, true, 'last-stable');
    expect(reading).toBeInstanceOf(Promise);
    write(log, '1:abort');
    expect(bytesOf(await reading)).toHaveLength(makeBatch(['a']).length);
  });
});

describe('open and aborted transactions', () => {
  async function withBoth() {
    const rig = await openLog();
    await writeSegments(rig.log, '1:a 2:b c', '1:d 2:commit', '1:abort 3:e 2:f');
    return rig;
  }

  async function expectBoth(log: Log) {
    expect([log.lastStableOffset, await committedIn(log)]).toEqual([6, 'b c']);
    write(log, '3:abort 2:commit');
    expect(await committedIn(log)).toBe('b c f');
  }

  test('outlive a restart', async () => {
    await expectBoth((await (await withBoth()).restart()).log);
  });

  test('are found again after a kill, with no checkpoint', async () => {
    const { log, disk, reopen } = await openLog();
    write(log, '1:a 2:b c 1:d 2:commit 1:abort 3:e 2:f');
    await expectBoth((await reopen(disk.afterKill())).log);
  });

  describe.each(['txnindex', 'snapshot'] as const)('outlive a .%s file', (kind) => {
    test.each(Object.entries(HARMS))('that is %s, which is then written anew', async (_, harm) => {
      const { disk, close, reopen } = await withBoth();
      await close();
      for (const path of filesOf(disk, kind)) harm(disk, path);
      const mended = await reopen(disk);
      await expectBoth(mended.log);
      expect(mended.logger.entries.filter(({ level }) => level === 'warn')).toHaveLength(1);
      const { log, logger } = await mended.restart();
      expect(await committedIn(log)).toBe('b c f');
      expect(logger.entries.filter(({ level }) => level === 'warn')).toEqual([]);
    });
  });

  test("have Kafka's layout in the index", async () => {
    const { disk } = await withBoth();
    const int64s = [1, 0, 5, 6].map((number) => String(number).padStart(16, '0'));
    expect(disk.contentOf(segmentPath(5, 'txnindex')).toString('hex')).toBe(`0000${int64s.join('')}`);
  });

  test('are open again when a power cut takes the marker', async () => {
    const rig = await openLog();
    await writeSegments(rig.log, 'a 1:b');
    write(rig.log, '1:abort');
    const { log } = await rig.reopen(rig.disk.afterPowerLoss());
    expect([log.logEndOffset, log.lastStableOffset]).toEqual([2, 1]);
    write(log, '1:commit');
    expect(await committedIn(log)).toBe('a b');
  });
});

describe.each([
  ['above the watermark', writeUncommitted],
  ['after an unclean election', writeAndRead],
])('a truncation %s', (_, writeTail) => {
  test('that takes a marker opens its transaction again, which may then end otherwise', async () => {
    const rig = await openLog();
    write(rig.log, '3:a 3:abort 1:b 2:c');
    writeTail(rig.log, '1:abort 2:commit');
    await rig.log.truncateTo(4);
    expect(rig.log.lastStableOffset).toBe(2);
    write(rig.log, '1:commit 2:abort');
    expect(await committedIn(rig.log)).toBe('b');
    expect(await committedIn((await rig.restart()).log)).toBe('b');
  });

  test("that takes a transaction's first write leaves nothing open", async () => {
    const { log } = await openLog();
    write(log, 'a');
    writeTail(log, '1:b');
    await log.truncateTo(1);
    write(log, 'c');
    expect([log.hasOpenTransaction(1), await committedIn(log)]).toEqual([false, 'a c']);
  });

  test('that takes a marker of the next epoch gives the producer its old epoch back', async () => {
    const { log } = await openLog();
    write(log, '1:a');
    log.appendAsLeader(marker(1, 'commit', 1), 0);
    writeTail(log, 'b');
    await log.truncateTo(1);
    expect(log.activeProducers()).toMatchObject([{ producerEpoch: 0, lastSequence: 0, currentTxnStartOffset: 0 }]);
  });
});

test('a transactional batch with no producer opens nothing, even when the whole log is read again', async () => {
  const { log } = await openLog();
  put(log, inTransaction(makeBatch(['a'])));
  writeAndRead(log, '1:b 1:commit 1:c 1:commit');
  await log.truncateTo(3);
  expect([log.lastStableOffset, await committedIn(log)]).toEqual([3, 'a b']);
});

describe("once retention has taken a transaction's first write", () => {
  async function beheaded() {
    const rig = await openLog();
    await writeSegments(rig.log, '1:a b', '1:c d');
    await rig.log.advanceLogStart(2);
    await rig.log.upkeep.applyRetention();
    expect(segmentsOn(rig.disk)).toEqual([2, 4]);
    return rig;
  }

  test('it holds readers at the log start, through a restart', async () => {
    const { log } = await (await beheaded()).restart();
    expect([log.lastStableOffset, await committedIn(log)]).toEqual([2, '']);
    write(log, '1:commit');
    expect(await committedIn(log)).toBe('c d');
  });

  test('the rest of it can be aborted, and stays so when the index is lost', async () => {
    const { log, disk, close, reopen } = await beheaded();
    write(log, '1:abort');
    expect(await committedIn(log)).toBe('d');
    await close();
    disk.erase(segmentPath(4, 'txnindex'));
    expect(await committedIn((await reopen(disk)).log)).toBe('d');
  });
});

describe('a producer with an open transaction', () => {
  test('may write nothing outside of it', async () => {
    const { log } = await openLog();
    write(log, '1:a');
    const plain = () => makeBatch(['b'], { producerId: 1, baseSequence: 1 });
    expect(refusalOf(log, plain())).toBe(ErrorCode.INVALID_TXN_STATE);
    write(log, '1:commit');
    expect(refusalOf(log, plain())).toBe(ErrorCode.NONE);
  });

  test('is neither expired nor evicted', async () => {
    const { log } = await openLog();
    write(log, '1:a 2:b 2:commit');
    log.forgetProducersIdleSince(Infinity);
    expect([log.hasProducer(1), log.hasProducer(2)]).toEqual([true, false]);
    for (const producerId of range(10, 10 + MAX_PRODUCERS_PER_LOG)) put(log, makeBatch(['x'], { producerId }));
    expect([log.hasProducer(1), log.hasProducer(10)]).toEqual([true, false]);
  });

  test('may go on when the partition takes no more transactions, and its end makes room', async () => {
    const { log } = await openLog();
    put(log, ...range(1, MAX_OPEN_TRANSACTIONS_PER_LOG + 1).map(firstWrite));
    expect(refusalOf(log, firstWrite(0))).toBe(ErrorCode.POLICY_VIOLATION);
    write(log, '1:a plain 1:commit');
    expect(refusalOf(log, firstWrite(0))).toBe(ErrorCode.NONE);
  });
});
