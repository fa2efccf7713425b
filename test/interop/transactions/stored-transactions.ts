import { isControl, isTransactional } from '../../../src/protocol/records/batch-header';
import { readBatches } from '../../support/batches';

export interface StoredRecord {
  readonly offset: number;
  readonly key: string | null;
  readonly value: string | null;
}

/** From the first record to the marker. */
interface AbortedRange {
  readonly producerId: number;
  readonly firstOffset: number;
  readonly lastOffset: number;
}

interface StoredTransactions {
  /** With those written outside any transaction, in the order of their offsets. */
  readonly committed: readonly StoredRecord[];
  readonly aborted: readonly AbortedRange[];
  /** Records that no marker follows. */
  readonly undecided: readonly StoredRecord[];
  /** The offsets that the cleaner has left without a record. */
  readonly removedCount: number;
}

const COMMIT_KEY = '\0\0\0\u0001';
const INDEX_ENTRY_BYTES = 34;

/** Works out what is committed from a log's batches alone, without the broker's indexes or its code for markers. */
export function transactionsIn(log: Buffer): StoredTransactions {
  const committed: StoredRecord[] = [];
  const aborted: AbortedRange[] = [];
  const open = new Map<number, StoredRecord[]>();
  const batches = readBatches(log);
  for (const { bytes, producerId, lastOffset, records } of batches) {
    const [first] = records;
    if (first === undefined) continue;
    const pending = open.get(producerId) ?? [];
    if (!isTransactional(bytes, 0)) committed.push(...records);
    else if (!isControl(bytes, 0)) open.set(producerId, [...pending, ...records]);
    else {
      if (first.key === COMMIT_KEY) committed.push(...pending);
      else if (pending[0]) aborted.push({ producerId, firstOffset: pending[0].offset, lastOffset });
      open.delete(producerId);
    }
  }
  const span = (batches.at(-1)?.lastOffset ?? -1) + 1;
  return {
    committed: committed.sort((a, b) => a.offset - b.offset),
    aborted,
    undecided: [...open.values()].flat(),
    removedCount: span - batches.reduce((sum, { records }) => sum + records.length, 0),
  };
}

/** Reads `.txnindex` files. */
export function abortedRangesIn(index: Buffer): AbortedRange[] {
  return Array.from({ length: Math.floor(index.length / INDEX_ENTRY_BYTES) }, (_, entry) => {
    const field = (position: number) => Number(index.readBigInt64BE(entry * INDEX_ENTRY_BYTES + 2 + 8 * position));
    return { producerId: field(0), firstOffset: field(1), lastOffset: field(2) };
  });
}

/** The last value of each key that no tombstone has deleted. */
export function tableOf(records: readonly Pick<StoredRecord, 'key' | 'value'>[]): Map<string | null, string> {
  const table = new Map<string | null, string>();
  for (const { key, value } of records) {
    if (value === null) table.delete(key);
    else table.set(key, value);
  }
  return table;
}
