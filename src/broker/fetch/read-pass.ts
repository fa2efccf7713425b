import { yieldTurn, type Clock } from '../../ports/clock';
import type { PartitionRead } from './partition-read';

const READS_PER_TURN = 2000;

export interface PartitionReader<Item> {
  /** Once false, the pass ends without a word. */
  readonly isWanted: boolean;
  read(item: Item, budgetBytes: number, atLeastOneBatch: boolean): PartitionRead | Promise<PartitionRead>;
  /** A read for each item, in order. Their regions are released when this returns. */
  allRead(reads: readonly PartitionRead[], readBytes: number): void;
}

/** Reads a fetch's partitions one after another under its byte limit, leaving the loop only where it must. */
export class ReadPass<Item> {
  private readonly reads: PartitionRead[] = [];
  private readBytes = 0;

  constructor(
    private readonly reader: PartitionReader<Item>,
    private readonly items: readonly Item[],
    private readonly maxBytes: number,
    private readonly clock: Clock,
  ) {}

  run(): void {
    const { reader, reads } = this;
    for (let budget = READS_PER_TURN; budget > 0; budget--) {
      const item = this.items[reads.length];
      if (item === undefined || !reader.isWanted) {
        if (reader.isWanted) reader.allRead(reads, this.readBytes);
        for (const { region } of reads) region?.file.release();
        return;
      }
      const read = reader.read(item, this.maxBytes - this.readBytes, this.readBytes === 0);
      if (read instanceof Promise) {
        void read.then((settled) => {
          this.add(settled);
          this.run();
        });
        return;
      }
      this.add(read);
    }
    void yieldTurn(this.clock).then(() => this.run());
  }

  private add(read: PartitionRead): void {
    this.reads.push(read);
    this.readBytes += read.region?.length ?? 0;
  }
}
