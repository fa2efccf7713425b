import type { PartitionSet } from './partition-set';
import type { Transaction, TransactionRecord } from './transaction';

/** About what each takes on the heap, before its text. A partition's share covers its marker on the way. */
const ID_BYTES = 384;
const TOPIC_BYTES = 256;
const PARTITION_BYTES = 256;

/** The two kinds are limited apart, so that a heap of abandoned ids can't stop the transactions of the others. */
export interface TransactionFootprint {
  ids: number;
  partitions: number;
}

export function footprintOf(transactionalId: string, transaction: Transaction | undefined): TransactionFootprint {
  if (transaction === undefined) return { ids: 0, partitions: 0 };
  return { ids: ID_BYTES + 2 * transactionalId.length, partitions: sizeOfPartitions(transaction.partitions) };
}

function sizeOfPartitions(partitions: PartitionSet): number {
  let sizeBytes = 0;
  for (const [topic, indexes] of partitions) sizeBytes += TOPIC_BYTES + topic.length + indexes.size * PARTITION_BYTES;
  return sizeBytes;
}

/** The latest record of each transactional id in one partition of the log. */
export class TransactionTable {
  readonly all = new Map<string, Transaction>();
  /** Those of `all` that can time out. */
  readonly ongoing = new Map<string, Transaction>();
  readonly footprint: TransactionFootprint = { ids: 0, partitions: 0 };

  replay({ transactionalId, value }: TransactionRecord): void {
    const before = footprintOf(transactionalId, this.all.get(transactionalId));
    const after = footprintOf(transactionalId, value ?? undefined);
    this.footprint.ids += after.ids - before.ids;
    this.footprint.partitions += after.partitions - before.partitions;
    if (value === null) this.all.delete(transactionalId);
    else this.all.set(transactionalId, value);
    if (value?.status === 'Ongoing') this.ongoing.set(transactionalId, value);
    else this.ongoing.delete(transactionalId);
  }
}
