import type { Host } from '../../ports/host';
import type { Schedule, ShardContext, StateMachine } from '../runtime/state-machine';
import { Completer } from './completer';
import type { MarkerDelivery } from './marker-delivery';
import { isPrepared, type TransactionRecord } from './transaction';
import type { TransactionSettings } from './transaction-settings';
import { TransactionSweeper } from './transaction-sweeper';
import { TransactionTable } from './transaction-table';

/** One partition of `__transaction_state`. A prepared record sets its markers off, whether it was written or loaded. */
export class TransactionShard implements StateMachine<TransactionRecord> {
  readonly table = new TransactionTable();
  readonly completer: Completer;
  private readonly sweeper: TransactionSweeper;
  private isLoaded = false;

  constructor(
    { settings, markers }: { readonly settings: TransactionSettings; readonly markers: MarkerDelivery },
    schedule: Schedule<TransactionRecord>,
    shard: ShardContext<TransactionRecord>,
    host: Pick<Host, 'clock' | 'logger'>,
  ) {
    this.completer = new Completer(shard, schedule, markers, host.clock);
    this.sweeper = new TransactionSweeper(this.table, settings, schedule, host);
  }

  replay(record: TransactionRecord): void {
    this.table.replay(record);
    if (!this.isLoaded) return;
    if (record.value !== null && isPrepared(record.value)) this.completer.begin(record.transactionalId, record.value);
    this.sweeper.watch();
  }

  loaded(): void {
    this.isLoaded = true;
    for (const [transactionalId, transaction] of this.table.all) {
      if (isPrepared(transaction)) this.completer.begin(transactionalId, transaction);
    }
    this.sweeper.watch();
  }

  discarded(): void {
    this.completer.stop();
  }
}
