import type { FetchResponse } from '../../../src/protocol/apis/fetch';
import { describeBatch, type Batch } from '../checks/batches';
import type { PartitionHistory } from '../checks/partition-history';
import type { TransactionAudit } from '../checks/transaction-audit';
import type { Client } from './client';

type Fetched = FetchResponse['responses'][number]['partitions'][number];

/** Sorts what a `read_committed` fetch brings into committed and aborted, by that reply alone, as a client does. */
export class CommittedReading {
  constructor(
    private readonly client: Client,
    private readonly partition: PartitionHistory,
    private readonly audit: TransactionAudit,
  ) {}

  take(batches: readonly Batch[], { abortedTransactions, lastStableOffset }: Fetched, brokerId: number) {
    const { client, partition } = this;
    const ahead = (abortedTransactions ?? []).toSorted((left, right) => left.firstOffset - right.firstOffset);
    const abortingProducers = new Set<number>();
    for (const batch of batches) {
      if (batch.endOffset > lastStableOffset) {
        const detail = `${client.name} got ${describeBatch(batch)}, above the last stable offset ${lastStableOffset}`;
        client.world.verdict.fail('read_committed shows just what was committed', detail);
      }
      while (ahead[0] && ahead[0].firstOffset < batch.endOffset) abortingProducers.add(ahead.shift()!.producerId);
      if (batch.outcome === 'aborted') abortingProducers.delete(batch.producerId);
      if (batch.kind !== 'transactional' || batch.records.length === 0) continue;
      const outcome = abortingProducers.has(batch.producerId) ? 'aborted' : 'committed';
      this.audit.sawRead(partition, batch, outcome, brokerId);
      client.count(`batch read as ${outcome}`);
    }
  }
}
