import { once } from 'node:events';
import { connect } from 'node:net';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { NodeDisk } from '../../src/platform/disk/node-disk';
import { NodeNetwork } from '../../src/platform/network/node-network';
import { loadSystemCalls } from '../../src/platform/system-calls';
import type { Socket } from '../../src/ports/network';
import type { Log } from '../../src/storage/log';
import type { ReadLimit } from '../../src/storage/log-reader';
import { makeBatch } from '../support/batches';
import { recordingLogger } from '../support/recording-logger';
import { bytesOf, openLog, range } from '../support/storage-rig';
import { temporaryFolder } from '../support/temporary-folder';

const MIB = 1024 * 1024;
/** A page ends here, whatever size the system's are. */
const PAGE_END = 2 * MIB;
const LOOPBACK = { host: '127.0.0.1', port: 0, sendBufferBytes: -1, receiveBufferBytes: -1 };
/** An offset of two bytes, so that zeros in either make another. */
const CUT = 0x102;

function batchOfSize(sizeBytes: number, baseOffset: number, leaderEpoch: number) {
  const overheadBytes = makeBatch([Buffer.alloc(sizeBytes - 100)]).length - (sizeBytes - 100);
  return makeBatch([Buffer.alloc(sizeBytes - overheadBytes, leaderEpoch)], { baseOffset, leaderEpoch });
}

const batchesFrom = (offset: number, count: number, sizeBytes: number, leaderEpoch: number) =>
  Buffer.concat(range(offset, offset + count).map((each) => batchOfSize(sizeBytes, each, leaderEpoch)));

describe.each([
  { name: 'tuned', tuned: true, systemCalls: loadSystemCalls() },
  { name: 'portable', tuned: false, systemCalls: undefined },
])('on the $name path', ({ tuned, systemCalls }) => {
  async function replicaAt(offset: number) {
    const disk = new NodeDisk(systemCalls);
    const { log, close } = await openLog({ disk, paths: [temporaryFolder()], isReplicated: true });
    onTestFinished(close);
    await log.restartAt(offset);
    return log;
  }

  /** Committed up to `CUT`, which lies at `cutPosition` of its only segment. */
  async function leaderWith(cutPosition: number, tail: Buffer) {
    const log = await replicaAt(CUT - 1);
    log.appendAsFollower(Buffer.concat([batchOfSize(cutPosition, CUT - 1, 1), tail]));
    log.advanceHighWatermark(CUT);
    return log;
  }

  /** Sends the log from `CUT` to a client that reads nothing until the log is cut there and has new records. */
  async function sendAcrossCut(log: Log, upTo: ReadLimit) {
    const events = { nextReadTarget: vi.fn(), received: vi.fn(), drained: vi.fn(), closed: vi.fn() };
    let accepted!: (socket: Socket) => void;
    const acceptance = new Promise<Socket>((resolve) => (accepted = resolve));
    const network = new NodeNetwork({ tuned, systemCalls, logger: recordingLogger(), maxConnections: 1 });
    const listener = await network.listen(LOOPBACK, (socket) => (accepted(socket), events));
    onTestFinished(() => listener.close());
    const client = connect(listener.port, LOOPBACK.host).pause();
    onTestFinished(() => void client.destroy());
    const socket = await acceptance;

    const region = (await log.read(CUT, 64 * MIB, true, upTo)).region!;
    socket.sendRegion({ ...region, onReadFailure: (error) => log.readFailed(error, region.file) });
    region.file.release();
    await log.truncateTo(CUT);
    log.appendAsFollower(batchesFrom(CUT, 40, 1000, 9));

    const chunks: Buffer[] = [];
    let receivedBytes = 0;
    client.on('data', (chunk: Buffer) => {
      chunks.push(chunk);
      if ((receivedBytes += chunk.length) === region.length) client.destroy();
    });
    await once(client.resume(), 'close');
    expect(log.isOffline).toBe(false);
    return Buffer.concat(chunks);
  }

  test('a reply that still needs bytes which were cut loses its connection', async () => {
    const tail = batchesFrom(CUT, 32, MIB, 1);
    const received = await sendAcrossCut(await leaderWith(1000, tail), 'log-end');
    expect(received.length).toBeLessThan(tail.length);
    expect(received.every((byte, at) => byte === tail[at] || byte === 0)).toBe(true);
  });

  test('a consumer gets the committed records that it was promised, though they were cut', async () => {
    const tail = batchesFrom(CUT, 32, MIB, 1);
    const log = await leaderWith(1000, tail);
    log.advanceHighWatermark(log.logEndOffset);
    expect((await sendAcrossCut(log, 'high-watermark')).equals(tail)).toBe(true);
  });

  // A reply this small is wholly in the kernel before the cut.
  describe.each([0, 1, 7, 8, 12, 16, 17, 1500])('with a cut %i bytes before the end of a page', (bytesLeft) => {
    const manyRecords = makeBatch(Array(CUT + 1).fill('v'), { baseOffset: CUT, leaderEpoch: 1 });

    test.each([
      { what: 'small batches', tail: batchesFrom(CUT, 20, 1000, 1) },
      { what: 'a batch that would span its start from offset 0 too', tail: manyRecords },
    ])('a follower that is sent $what keeps no byte that the leader never held', async ({ tail }) => {
      const received = await sendAcrossCut(await leaderWith(PAGE_END - bytesLeft, tail), 'log-end');
      const follower = await replicaAt(CUT);
      follower.appendAsFollower(received);
      const kept = bytesOf(await follower.read(CUT, MIB, true, 'log-end'));
      expect(received).toHaveLength(tail.length);
      expect(kept.equals(tail.subarray(0, kept.length))).toBe(true);
    });
  });
});
