import { TransactionCoordinator } from '../../coordinator/transaction/transaction-coordinator';
import type { Host } from '../../ports/host';
import { Peers } from '../cluster/peers';
import type { ProducerIds } from '../producer-ids';
import type { BrokerSettings } from '../settings/broker-settings';
import { MarkerSender, type MarkerSenderParts } from './marker-sender';

interface Parts extends Pick<MarkerSenderParts, 'cluster' | 'writer'> {
  readonly settings: BrokerSettings;
  readonly producerIds: ProducerIds;
}

/** Puts together the transaction coordinator and what carries its markers. */
export function assembleTransactions(parts: Parts, host: Host): TransactionCoordinator {
  const { settings, cluster, writer, producerIds } = parts;
  const { brokerId, interBrokerListenerName: listenerName } = settings;
  const newPeers = (): Peers => new Peers({ brokerId, listenerName, cluster }, host);
  const markers = new MarkerSender({ brokerId, cluster, writer, newPeers }, host);
  return new TransactionCoordinator({ settings, cluster, markers, producerIds }, host);
}
