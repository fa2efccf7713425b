import { TransactionCoordinator } from '../../coordinator/transaction/transaction-coordinator';
import type { Host } from '../../ports/host';
import type { PeerLanes } from '../cluster/peer-lanes';
import type { ProducerIds } from '../producer-ids';
import type { LiveSettings } from '../settings/live-settings';
import { askCoordinator } from './coordinator-inquiry';
import { MarkerSender, type MarkerSenderParts } from './marker-sender';
import { WriteGate } from './write-gate';

interface Parts extends Pick<MarkerSenderParts, 'cluster' | 'writer'> {
  readonly settings: LiveSettings;
  readonly producerIds: ProducerIds;
  readonly lanes: PeerLanes;
}

interface Transactions {
  readonly transactions: TransactionCoordinator;
  readonly writeGate: WriteGate;
}

/** Puts together the transaction coordinator, what carries its markers, and what leaders ask it through. */
export function assembleTransactions(parts: Parts, host: Host): Transactions {
  const { settings, cluster, writer, producerIds, lanes } = parts;
  const { brokerId } = settings.broker;
  const markers = new MarkerSender({ brokerId, cluster, writer, newPeers: () => lanes.open() }, host);
  const transactions = new TransactionCoordinator({ settings: settings.broker, cluster, markers, producerIds }, host);
  const inquiry = { brokerId, cluster, transactions, peers: lanes.open() };
  const writeGate = new WriteGate({
    ask: (request) => askCoordinator(inquiry, request),
    verifiesOlderProtocol: () => settings.broker.transactionPartitionVerificationEnable,
  });
  return { transactions, writeGate };
}
