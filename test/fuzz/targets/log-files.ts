import { MillraceError } from '../../../src/base/millrace-error';
import { crc32c } from '../../../src/platform/checksum';
import { systemCompression as compression } from '../../../src/platform/compression/compression';
import { silentLogger as logger } from '../../../src/ports/logger';
import { ErrorCode } from '../../../src/protocol/error-codes';
import * as header from '../../../src/protocol/records/batch-header';
import { DataFolders } from '../../../src/storage/data-folders';
import type { Log } from '../../../src/storage/log';
import { LogStore } from '../../../src/storage/log-store';
import type { Chance } from '../../simulator/world/chance';
import { topicPolicy } from '../../support/broker-settings';
import { FakeClock, settle } from '../../support/fake-clock';
import { FakeDisk } from '../../support/fake-disk';
import { markerBatch, NOW_MS, validBatch } from '../inputs/batches';
import { damageFile } from '../inputs/file-damage';
import { demand, MIB, type Target } from '../target';

const ORDERS = { topic: 'orders', topicId: 'ordersAAAAAAAAAAAAAAAA', partition: 0 };
const FOLDER = '/data/orders-0';
const CHECKPOINT_MS = 1000;
const MAX_READS = 6;

async function openStore(disk: FakeDisk, config: ReturnType<typeof topicPolicy>, chance: Chance) {
  const host = { disk, clock: new FakeClock(), random: chance.fork(), crc32c, compression, logger };
  const folders = await DataFolders.open(['/data'], 1, host);
  await folders.claim('clusterAAAAAAAAAAAAAAA');
  const options = {
    retentionCheckIntervalMs: 300_000,
    checkpointIntervalMs: CHECKPOINT_MS,
    producerIdExpirationMs: 86_400_000,
    producerIdExpirationCheckIntervalMs: 600_000,
    configOf: () => config,
    onOffline: () => undefined,
  };
  const store = await LogStore.open(folders, options, host);
  return { store, clock: host.clock, close: () => store.close().then(() => folders.close()) };
}

/** Over several segments and epochs, with transactions that are committed, aborted and open. */
function fill(log: Log, leaderEpoch: number, chance: Chance) {
  log.beginEpoch(leaderEpoch);
  const append = (batch: Buffer) => {
    demand(log.appendAsLeader(batch, leaderEpoch).errorCode === ErrorCode.NONE, 'The log refused a sound batch');
    log.advanceHighWatermark(log.settledOffset);
  };
  for (let count = 0; count < 3; count++) {
    const producer = { producerId: 10 * leaderEpoch + count, producerEpoch: 0, baseSequence: 0 };
    const batch = validBatch(chance, producer);
    header.setTransactional(batch, 0, 'records');
    header.renewCrc(batch, 0, crc32c);
    append(batch);
    append(validBatch(chance));
    if (count < 2 || leaderEpoch === 0) append(markerBatch(producer, count === 1));
  }
}

async function exercise(log: Log, chance: Chance) {
  const { logStartOffset: start, logEndOffset: end, highWatermark, lastStableOffset } = log;
  const isInOrder = start <= highWatermark && lastStableOffset <= highWatermark && highWatermark <= end;
  demand(
    [start, end].every(Number.isInteger) && isInOrder,
    `The log's offsets are ${[start, lastStableOffset, highWatermark, end]}`,
  );
  log.advanceHighWatermark(log.settledOffset);
  for (let count = 0; count < MAX_READS; count++) {
    const offset = start + chance.below(Math.min(end - start, 100) + 1);
    const { region } = await log.read(offset, chance.spread(1, 4000), true, chance.pick(['last-stable', 'log-end']));
    const fileBytes = region?.file.size() ?? 0;
    region?.file.release();
    demand(
      region === null || (region.position >= 0 && region.position + region.length <= fileBytes),
      'A read leaves its file',
    );
  }
  await log.offsetForTimestamp(NOW_MS + chance.between(-1100, 1100));
  await log.offsetOfMaxTimestamp();
  log.endOffsetForEpoch(chance.below(3));
  log.activeProducers();
  if (log.isOffline) return;
  if (chance.oneIn(4)) {
    await log.truncateTo(start + chance.below(Math.min(end - start, 100) + 1));
  } else {
    const epoch = Math.max(2, log.latestEpoch);
    log.beginEpoch(epoch);
    log.appendAsLeader(validBatch(chance), epoch);
  }
}

/** A partition's files are damaged after a clean stop or a kill. The log recovers or goes offline, and then takes any call. */
export const logFiles: Target = {
  maxAllocatedBytes: 16 * MIB,
  async open(setup) {
    const config = { ...topicPolicy(), segmentBytes: 1200, indexIntervalBytes: 100 } as ReturnType<typeof topicPolicy>;
    const disk = new FakeDisk();
    // A sixteenth of it is set aside in a file, which each case would copy.
    disk.capacityBytes = MIB / 8;
    const first = await openStore(disk, config, setup);
    const log = first.store.create(ORDERS, config);
    fill(log, 0, setup);
    await log.advanceLogStart(1);
    for (let turn = 0; turn < 50; turn++) await (turn === 25 ? first.clock.advance(CHECKPOINT_MS) : settle());
    fill(log, 1, setup);
    const killed = disk.afterKill();
    await first.close();
    return {
      async run(chance) {
        const damaged = chance.pick([killed, disk]).afterKill();
        do damageFile(damaged, FOLDER, chance);
        while (chance.oneIn(4));
        const opened = await openStore(damaged, config, chance).catch((error: unknown) => {
          if (!(error instanceof MillraceError)) throw error;
        });
        if (opened === undefined) return 'refused';
        const found = opened.store.get(ORDERS.topicId, 0);
        if (found !== undefined && !found.isOffline) await exercise(found, chance);
        const outcome = found === undefined ? 'unknown' : found.isOffline ? 'offline' : 'recovered';
        await opened.close();
        return outcome;
      },
    };
  },
};
