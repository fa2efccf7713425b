import type { ConsumerRecord, PartitionOffset } from '../../../client/api/common';
import { nameOf } from '../../../client/partitions';

/** Where printed records aren't committed yet. The consumer only logs a failed commit, and a script must learn of it. */
export class Uncommitted {
  private readonly lastPrinted = new Map<string, number>();

  notePrinted(records: readonly ConsumerRecord[]): void {
    for (const record of records) this.lastPrinted.set(nameOf(record), record.offset);
  }

  onCommit(offsets: readonly PartitionOffset[]): void {
    for (const committed of offsets) {
      const name = nameOf(committed);
      if (committed.offset > (this.lastPrinted.get(name) ?? Infinity)) this.lastPrinted.delete(name);
    }
  }

  /** For after the consumer has closed. */
  check(): void {
    const [first, ...others] = this.lastPrinted.keys();
    if (first === undefined) return;
    const partitions = others.length === 0 ? first : `${first} and ${others.length} more`;
    throw new Error(`The last records printed of ${partitions} weren't committed, so the group will get them again.`);
  }
}
