import type { World } from '../world/world';
import { describeBatch, markersIn, type Batch } from './batches';
import type { PartitionHistory } from './partition-history';

/** A batch of records, or an offset, that a producer has sent in a transaction. */
interface Write {
  readonly partition: PartitionHistory;
  isIn(batch: Batch): boolean;
}

/** What a producer knows of one transaction. */
export class Transaction {
  /** Acknowledged or not. A producer asks for a commit only if all were. */
  readonly writes: Write[] = [];
  commit: 'never asked for' | 'in doubt' | 'acknowledged' | 'refused' = 'never asked for';
  /** The offset that it commits, which is one more than it found committed. */
  input: { readonly source: string; readonly offset: bigint } | undefined;

  constructor(
    readonly name: string,
    readonly producerId: number,
  ) {}
}

type Outcome = 'committed' | 'aborted';

/** Gives a partition's log as it would be without compaction. */
type WholeLogs = (partition: PartitionHistory) => readonly Batch[];

/** Collects what producers and consumers were told of transactions, and holds it against the markers in the logs. */
export class TransactionAudit {
  private readonly transactions: Transaction[] = [];
  /** By base offset. Only the first reading of each kind is kept. */
  private readonly readings = new Map<PartitionHistory, Record<Outcome, Map<number, string>>>();

  constructor(
    private readonly world: World,
    private readonly wholeLogOf: WholeLogs,
  ) {}

  begin(producerId: number) {
    const transaction = new Transaction(`<transaction ${this.transactions.length + 1}>`, producerId);
    this.transactions.push(transaction);
    return transaction;
  }

  /** A `read_committed` consumer has delivered the batch, or dropped it, as a fetch from that broker told it to. */
  sawRead(partition: PartitionHistory, { baseOffset }: Batch, outcome: Outcome, brokerId: number) {
    if (!this.readings.has(partition)) this.readings.set(partition, { committed: new Map(), aborted: new Map() });
    const readings = this.readings.get(partition)![outcome];
    if (!readings.has(baseOffset)) readings.set(baseOffset, `from ${brokerId} at ${this.world.timeline.nowMs} ms`);
  }

  openIn(partition: PartitionHistory) {
    const log = this.wholeLogOf(partition);
    const markers = markersIn(log);
    const open = log.find((batch) => batch.kind === 'transactional' && !markers.has(batch));
    return open ? [`${partition.name} has no marker for ${describeBatch(open)}`] : [];
  }

  /** For when the cluster is at rest, and the logs have the last word. */
  judge(partitions: readonly PartitionHistory[]) {
    const markers = new Map(partitions.map((partition) => [partition, markersIn(this.wholeLogOf(partition))]));
    for (const [partition, ofPartition] of markers) this.judgeReadings(partition, ofPartition);
    const committedBatches = new Map(
      [...markers].map(([partition, ofPartition]) => [
        partition,
        [...ofPartition.keys()].filter((batch) => ofPartition.get(batch)!.outcome === 'committed'),
      ]),
    );
    const committed = this.transactions.filter((transaction) => {
      const shown = transaction.writes.filter((write) =>
        committedBatches
          .get(write.partition)!
          .some((batch) => batch.producerId === transaction.producerId && write.isIn(batch)),
      );
      this.judgeOutcome(transaction, shown);
      return shown.length > 0;
    });
    this.judgeInputs(committed);
  }

  private judgeReadings(partition: PartitionHistory, markers: ReadonlyMap<Batch, Batch>) {
    for (const [batch, { outcome }] of markers) {
      const opposite = outcome === 'committed' ? 'aborted' : 'committed';
      const reading = this.readings.get(partition)?.[opposite].get(batch.baseOffset);
      if (reading === undefined) continue;
      const detail = `${describeBatch(batch)} of ${partition.name} is ${outcome}, and was read as ${opposite} ${reading}`;
      this.world.verdict.fail('read_committed shows just what was committed', detail);
    }
  }

  private judgeOutcome({ name, writes, commit }: Transaction, shown: readonly Write[]) {
    const places = (some: readonly Write[]) => `[${some.map(({ partition }) => partition.name).join()}]`;
    const detail = `${name} wrote to ${places(writes)}, its commit was ${commit}, and ${places(shown)} have committed it`;
    const [isWhole, isAbsent] = [shown.length === writes.length, shown.length === 0];
    if (commit === 'refused' && isWhole && !isAbsent) {
      this.world.verdict.fail('no definite error for a commit that happened', detail);
    }
    const isAllowed = commit === 'acknowledged' ? isWhole : isAbsent || (commit === 'in doubt' && isWhole);
    if (!isAllowed) this.world.verdict.fail('transactions are atomic', detail);
  }

  private judgeInputs(committed: readonly Transaction[]) {
    const lastOffsets = new Map<string, bigint>();
    const consuming = committed.flatMap(({ name, input }) => (input ? [{ name, ...input }] : []));
    for (const { name, source, offset } of consuming.sort((left, right) => Number(left.offset - right.offset))) {
      const lastOffset = lastOffsets.get(source) ?? 0n;
      if (offset !== lastOffset + 1n) {
        const detail = `${name} committed offset ${offset} of ${source}, which was at ${lastOffset}`;
        this.world.verdict.fail('each input is processed once', detail);
      }
      lastOffsets.set(source, offset);
    }
  }
}
