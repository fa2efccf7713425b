import { crc32c } from '../../src/platform/checksum';
import { setTransactional } from '../../src/protocol/records/batch-header';
import { buildMarker } from '../../src/protocol/records/control-batch';
import type { PassLimits } from '../../src/storage/compaction/pass';
import type { Log } from '../../src/storage/log';
import { DEFAULT_TIMESTAMP, editBatch, makeBatch, readBatches, type BatchOptions } from '../support/batches';
import { bytesOf, openLog, readAll, type RigOptions } from '../support/storage-rig';

export const RETENTION_MS = 10_000;

export const openCompacted = (options: RigOptions = {}) =>
  openLog({
    ...options,
    config: { compacts: true, deletes: false, deleteRetentionMs: RETENTION_MS, ...options.config },
  });

/** `a=1 b=2 c=` is three records, of which the last is a tombstone. */
export function keyed(text: string, options?: BatchOptions) {
  const records = text.split(' ').map((pair) => pair.split('='));
  return makeBatch(
    records.map(([key, value]) => ({ key, value: value || null })),
    options,
  );
}

export const inTransaction = (batch: Buffer) => editBatch(batch, (copy) => setTransactional(copy, 0, 'records'));

export const marker = (producerId: number, outcome: 'commit' | 'abort', producerEpoch = 0) =>
  buildMarker(
    { producerId, producerEpoch, coordinatorEpoch: 0, isCommit: outcome === 'commit' },
    DEFAULT_TIMESTAMP,
    crc32c,
  );

/** Appends and commits each. Text is one batch for `keyed`. */
export function put(log: Log, ...batches: (string | Buffer)[]) {
  for (const batch of batches) {
    const result = log.appendAsLeader(typeof batch === 'string' ? keyed(batch) : batch, Math.max(0, log.latestEpoch));
    if (result.errorCode !== 0) throw new Error(`The append failed: ${result.errorMessage}`);
  }
  log.advanceHighWatermark(log.logEndOffset);
}

/** The same, as one rolled segment. */
export async function putSegment(log: Log, ...batches: (string | Buffer)[]) {
  put(log, ...batches);
  await log.upkeep.roll();
}

/** One pass, as if every other replica had cleaned up to `replicasCleanedOffset`. */
export function clean(log: Log, { replicasCleanedOffset = Infinity, ...limits }: CleanOptions = {}) {
  const defaults = { mapBytes: 2 ** 20, bytesPerSecond: () => Infinity, isWanted: () => true };
  return log.compaction.clean(replicasCleanedOffset, { ...defaults, ...limits });
}

type CleanOptions = Partial<PassLimits> & { replicasCleanedOffset?: number };

/** Such as `0:a=1 3:b= 4:marker`. */
export async function contentOf(log: Log) {
  const words = (await readAll(log)).map(({ offset, key, value }) =>
    key?.startsWith('\0') ? `${offset}:marker` : `${offset}:${key}=${value ?? ''}`,
  );
  return words.join(' ');
}

export async function batchesOf(log: Log) {
  const batches = [];
  for (let offset = log.logStartOffset; offset < log.logEndOffset; offset = batches.at(-1)!.lastOffset + 1) {
    batches.push(...readBatches(bytesOf(await log.read(offset, 1 << 20, true, 'log-end'))));
  }
  return batches;
}

/** One fetch of a follower, of a single batch unless more bytes are given. */
export async function fetchInto(follower: Log, leader: Log, maxBytes = 1) {
  const errorCode = follower.appendAsFollower(
    bytesOf(await leader.read(follower.logEndOffset, maxBytes, true, 'log-end')),
  );
  if (errorCode !== 0) throw new Error(`The follower's append failed with ${errorCode}`);
  follower.advanceHighWatermark(Math.min(leader.highWatermark, follower.logEndOffset));
}

export async function catchUp(follower: Log, leader: Log) {
  while (follower.logEndOffset < leader.logEndOffset) await fetchInto(follower, leader, 1 << 20);
}
