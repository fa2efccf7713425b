import type { Host } from '../../ports/host';
import { addOffsetsToTxnApi } from '../../protocol/apis/add-offsets-to-txn';
import { addPartitionsToTxnApi } from '../../protocol/apis/add-partitions-to-txn';
import { describeTransactionsApi } from '../../protocol/apis/describe-transactions';
import { endTxnApi } from '../../protocol/apis/end-txn';
import { initProducerIdApi } from '../../protocol/apis/init-producer-id';
import { listTransactionsApi } from '../../protocol/apis/list-transactions';
import { deliverMarkersApi } from '../../protocol/internal/deliver-markers';
import type { Route } from '../../rpc/route';
import { onlyOn } from '../cluster/internal-routes';
import { handleAddOffsetsToTxn } from '../handlers/add-offsets-to-txn';
import { handleAddPartitionsToTxn } from '../handlers/add-partitions-to-txn';
import { handleDeliverMarkers } from '../handlers/deliver-markers';
import { handleDescribeTransactions } from '../handlers/describe-transactions';
import { handleEndTxn } from '../handlers/end-txn';
import { handleInitProducerId } from '../handlers/init-producer-id';
import { handleListTransactions } from '../handlers/list-transactions';
import { type BrokerParts, routesWith } from './route-table';

/** Producer ids and transactions. */
export function transactionRoutes(broker: BrokerParts, { regularExpressions }: Host): Route[] {
  const route = routesWith({ ...broker, regularExpressions });
  return [
    route(initProducerIdApi, handleInitProducerId),
    route(addPartitionsToTxnApi, handleAddPartitionsToTxn),
    route(addOffsetsToTxnApi, handleAddOffsetsToTxn),
    route(endTxnApi, handleEndTxn),
    route(describeTransactionsApi, handleDescribeTransactions),
    route(listTransactionsApi, handleListTransactions),
  ];
}

/** What coordinators and leaders ask each other. */
export function internalTransactionRoutes(broker: BrokerParts): Route[] {
  const deliverMarkers: Route<typeof deliverMarkersApi> = {
    api: deliverMarkersApi,
    overlaps: true,
    handle: (request, exchange) => handleDeliverMarkers(broker, request, exchange),
  };
  const routes: Route[] = [deliverMarkers];
  return routes.map((route) => onlyOn(broker.settings.broker.interBrokerListenerName, route));
}
