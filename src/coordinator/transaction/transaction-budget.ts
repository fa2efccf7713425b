import type { Logger } from '../../ports/logger';
import type { TransactionFootprint } from './transaction-table';

/** Limits all partitions of the log together. It judges requests only: whatever is in a log is loaded. */
export class TransactionBudget {
  private readonly reported = new Set<keyof TransactionFootprint>();

  constructor(
    private readonly maxBytes: number,
    private readonly footprints: () => Iterable<TransactionFootprint>,
    private readonly logger: Logger,
  ) {}

  /** What doesn't grow always fits, so a transaction can always be ended. */
  allows(before: TransactionFootprint, after: TransactionFootprint): boolean {
    return (
      this.hasRoom('ids', after.ids - before.ids) && this.hasRoom('partitions', after.partitions - before.partitions)
    );
  }

  private hasRoom(kind: keyof TransactionFootprint, addedBytes: number): boolean {
    if (addedBytes <= 0) return true;
    let usedBytes = 0;
    for (const footprint of this.footprints()) usedBytes += footprint[kind];
    if (usedBytes < this.maxBytes / 2) this.reported.delete(kind);
    if (usedBytes + addedBytes <= this.maxBytes) return true;
    if (!this.reported.has(kind)) {
      this.logger.warn(
        'Transactions may not grow: lower transactional.id.expiration.ms, or raise millrace.transactions.max.bytes',
        { kind, usedBytes, maxBytes: this.maxBytes },
      );
    }
    this.reported.add(kind);
    return false;
  }
}
