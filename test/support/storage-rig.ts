import { crc32c } from '../../src/platform/checksum';
import { systemCompression } from '../../src/platform/compression/compression';
import type { Disk } from '../../src/ports/disk';
import { ErrorCode } from '../../src/protocol/error-codes';
import { DataFolders } from '../../src/storage/data-folders';
import type { Log, ReadResult } from '../../src/storage/log';
import type { LogConfig } from '../../src/storage/log-config';
import { LogStore, type LogStoreOptions } from '../../src/storage/log-store';
import { makeBatch, readBatches, type BatchOptions, type TestRecord } from './batches';
import { FakeClock } from './fake-clock';
import { FakeDisk } from './fake-disk';
import { nextSeed } from './next-seed';
import { recordingLogger } from './recording-logger';
import { seededRandom } from './seeded-random';

const CLUSTER_ID = 'clusterAAAAAAAAAAAAAAA';
export const ORDERS = { topic: 'orders', topicId: 'ordersAAAAAAAAAAAAAAAA', partition: 0 };
export const ORDERS_PATH = '/data/orders-0';
export const RETENTION_CHECK_MS = 300_000;
export const CHECKPOINT_MS = 60_000;

export const logConfig = (changes: Partial<LogConfig> = {}): LogConfig => ({
  segmentBytes: 2 ** 30,
  segmentMs: Infinity,
  segmentJitterMs: 0,
  segmentIndexBytes: 10 * 2 ** 20,
  indexIntervalBytes: 4096,
  flushMessages: Infinity,
  flushMs: Infinity,
  retentionMs: Infinity,
  retentionBytes: Infinity,
  fileDeleteDelayMs: 0,
  deletes: true,
  compacts: false,
  minCleanableDirtyRatio: 0,
  minCompactionLagMs: 0,
  maxCompactionLagMs: Infinity,
  deleteRetentionMs: 86_400_000,
  ...changes,
});

export interface RigOptions<D extends Disk = FakeDisk> {
  disk?: D;
  clock?: FakeClock;
  paths?: string[];
  config?: Partial<LogConfig>;
  store?: Partial<LogStoreOptions>;
  /** Leaves the watermark where the log opens it. Otherwise it is moved up, as a sole replica's leader would. */
  isReplicated?: boolean;
}

export function storageHost<D extends Disk>(disk: D, clock = new FakeClock()) {
  const random = seededRandom(nextSeed());
  return { disk, clock, random, crc32c, compression: systemCompression, logger: recordingLogger() };
}

/** A store on a fake clock and, unless one is given, a new fake disk. */
export async function openStore<D extends Disk = FakeDisk>(options: RigOptions<D> = {}) {
  const { clock = new FakeClock(), paths = ['/data'] } = options;
  const host = storageHost((options.disk ?? new FakeDisk(clock)) as D, clock);
  const config = logConfig(options.config);
  const wentOffline: Log[] = [];
  const folders = await DataFolders.open(paths, 1, host);
  await folders.claim(CLUSTER_ID);
  const store = await LogStore.open(
    folders,
    {
      retentionCheckIntervalMs: RETENTION_CHECK_MS,
      checkpointIntervalMs: CHECKPOINT_MS,
      producerIdExpirationMs: 86_400_000,
      producerIdExpirationCheckIntervalMs: 600_000,
      configOf: () => config,
      onOffline: (log) => wentOffline.push(log),
      ...options.store,
    },
    host,
  );
  const close = () => store.close().then(() => folders.close());
  return { ...host, folders, store, config, wentOffline, close };
}

/** The same with the log `ORDERS`, found or created. */
export async function openLog<D extends Disk = FakeDisk>(options: RigOptions<D> = {}) {
  const rig = await openStore(options);
  const log = rig.store.get(ORDERS.topicId, 0) ?? rig.store.create(ORDERS, rig.config);
  if (!options.isReplicated) log.advanceHighWatermark(log.settledOffset);
  /** Opens another disk, such as `disk.afterKill()`, with the same settings and at the same time. */
  const reopen = (disk: D, config = options.config) =>
    openLog({ ...options, config, disk, clock: new FakeClock(rig.clock.nowMs()) });
  const restart = (config = options.config) => rig.close().then(() => reopen(rig.disk, config));
  return { ...rig, log, reopen, restart };
}

/** Appends as a sole replica does: the watermark follows what is settled. */
export function append(log: Log, records: readonly TestRecord[], options: BatchOptions = {}) {
  const result = log.appendAsLeader(makeBatch(records, options), options.leaderEpoch ?? 0);
  log.advanceHighWatermark(log.settledOffset);
  return result;
}

/** One batch of `NUMBERED_BYTES` for each offset, whose value is that offset. */
export function appendNumbered(log: Log, count: number, options: BatchOptions = {}) {
  for (let index = 0; index < count; index++) append(log, [String(log.logEndOffset).padStart(32)], options);
}

/** The batches that `appendNumbered` would write at these offsets, as a fetch brings them to a follower. */
export function numberedBatches(offsets: readonly number[], options: BatchOptions = {}) {
  return Buffer.concat(
    offsets.map((baseOffset) =>
      makeBatch([String(baseOffset).padStart(32)], { leaderEpoch: 0, baseOffset, ...options }),
    ),
  );
}

export const NUMBERED_BYTES = 100;

/** Releases the region. */
export function bytesOf({ region }: ReadResult) {
  if (region === null) return Buffer.alloc(0);
  const bytes = Buffer.alloc(region.length);
  const length = region.file.readSync(bytes, 0, region.length, region.position);
  region.file.release();
  return bytes.subarray(0, length);
}

/** Every record from the log start, fetched as a consumer would. */
export async function readAll(log: Log) {
  const records = [];
  for (let offset = log.logStartOffset; offset < log.logEndOffset;) {
    const result = await log.read(offset, 1 << 20, true, 'log-end');
    if (result.errorCode !== ErrorCode.NONE) throw new Error(`Error ${result.errorCode} at offset ${offset}`);
    const batches = readBatches(bytesOf(result));
    if (batches.length === 0) break;
    records.push(...batches.flatMap((batch) => batch.records).filter((record) => record.offset >= offset));
    offset = batches.at(-1)!.lastOffset + 1;
  }
  return records;
}

export const offsetsOf = async (log: Log) => (await readAll(log)).map((record) => record.offset);
export const range = (from: number, to: number) => Array.from({ length: to - from }, (_, index) => from + index);
export const segmentPath = (offset: number, kind = 'log') =>
  `${ORDERS_PATH}/${String(offset).padStart(20, '0')}.${kind}`;

export function segmentsOn(disk: FakeDisk) {
  return disk
    .namesIn(ORDERS_PATH)
    .filter((name) => name.endsWith('.log'))
    .map((name) => parseInt(name, 10));
}

export function flipByte(disk: FakeDisk, path: string, position: number) {
  const content = disk.contentOf(path);
  content[position]! ^= 0x40;
  disk.put(path, content);
}

/** For work that goes on over several turns of the event loop. */
export async function until(condition: () => boolean) {
  for (let turns = 0; !condition(); turns++) {
    if (turns === 10_000) throw new Error(`Never came true: ${condition}`);
    await new Promise((resolve) => setImmediate(resolve));
  }
}

/** Resolves once the fake disk has seen no operation for several turns. */
export async function quiet(disk: FakeDisk) {
  for (let idleTurns = 0; idleTurns < 4; idleTurns++) {
    const before = disk.operationCount;
    await new Promise((resolve) => setImmediate(resolve));
    if (disk.operationCount !== before) idleTurns = -1;
  }
}

/** Moves the clock, and lets the work that falls due finish. */
export async function pass({ clock, disk }: { clock: FakeClock; disk: FakeDisk }, durationMs: number) {
  await clock.advance(durationMs);
  await quiet(disk);
}
