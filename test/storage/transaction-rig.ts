import { ErrorCode } from '../../src/protocol/error-codes';
import { isTransactional } from '../../src/protocol/records/batch-header';
import { markerOf } from '../../src/protocol/records/control-batch';
import type { Log } from '../../src/storage/log';
import { makeBatch, readBatches } from '../support/batches';
import type { FakeDisk } from '../support/fake-disk';
import { bytesOf, flipByte, ORDERS_PATH } from '../support/storage-rig';
import { inTransaction, marker } from './compaction-rig';

/** `1:a` is a record in producer 1's transaction, `1:commit` and `1:abort` are its markers, and `a` is a plain record. */
function batchFor(log: Log, word: string): Buffer {
  const [id, value] = word.split(':');
  if (value === undefined) return makeBatch([word]);
  const producerId = Number(id);
  if (value === 'commit' || value === 'abort') return marker(producerId, value);
  const lastSequence = log.activeProducers().find((each) => each.producerId === producerId)?.lastSequence ?? -1;
  return inTransaction(makeBatch([value], { producerId, baseSequence: lastSequence + 1 }));
}

/** Appends a batch for each word, and leaves the watermark alone. */
export function writeUncommitted(log: Log, words: string) {
  for (const word of words.split(' ')) {
    const { errorCode, errorMessage } = log.appendAsLeader(batchFor(log, word), 0);
    if (errorCode !== ErrorCode.NONE) throw new Error(`${word} was refused: ${errorMessage}`);
  }
}

export function write(log: Log, words: string) {
  writeUncommitted(log, words);
  log.advanceHighWatermark(log.logEndOffset);
}

/** Each as a rolled segment, and then a checkpoint. */
export async function writeSegments(log: Log, ...segments: string[]) {
  for (const words of segments) {
    write(log, words);
    await log.upkeep.roll();
  }
  await log.upkeep.checkpoint();
}

/** What a read_committed consumer hands on. As clients do, it judges each reply by that reply's aborted transactions. */
export async function committedIn(log: Log, { from = log.logStartOffset, maxBytes = 1 << 20 } = {}) {
  const values = [];
  for (let offset = from; ;) {
    const result = await log.read(offset, maxBytes, true, 'last-stable');
    if (result.errorCode !== ErrorCode.NONE) throw new Error(`Error ${result.errorCode} at offset ${offset}`);
    const batches = readBatches(bytesOf(result));
    if (batches.length === 0) return values.join(' ');
    const ahead = result.aborted!.toSorted((left, right) => left.firstOffset - right.firstOffset);
    const aborting = new Set<number>();
    for (const { bytes, lastOffset, producerId, records } of batches) {
      while (ahead[0] && ahead[0].firstOffset <= lastOffset) aborting.add(ahead.shift()!.producerId);
      const ending = markerOf(bytes, 0);
      if (ending?.isCommit === false) aborting.delete(producerId);
      if (!ending && !(isTransactional(bytes, 0) && aborting.has(producerId))) {
        values.push(...records.map(({ value }) => value));
      }
      offset = lastOffset + 1;
    }
  }
}

export const HARMS = {
  lost: (disk: FakeDisk, path: string) => disk.erase(path),
  damaged: (disk: FakeDisk, path: string) => flipByte(disk, path, disk.contentOf(path).length - 10),
  'cut short': (disk: FakeDisk, path: string) => disk.put(path, disk.contentOf(path).subarray(0, -1)),
};

/** The paths of the log's files of one kind that hold anything. */
export const filesOf = (disk: FakeDisk, kind: 'txnindex' | 'snapshot') =>
  disk
    .namesIn(ORDERS_PATH)
    .map((name) => `${ORDERS_PATH}/${name}`)
    .filter((path) => path.endsWith(`.${kind}`) && disk.contentOf(path).length > 0);
