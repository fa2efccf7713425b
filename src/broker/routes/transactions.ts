import type { Host } from '../../ports/host';
import { addOffsetsToTxnApi } from '../../protocol/apis/add-offsets-to-txn';
import { addPartitionsToTxnApi } from '../../protocol/apis/add-partitions-to-txn';
import { describeProducersApi } from '../../protocol/apis/describe-producers';
import { describeTransactionsApi } from '../../protocol/apis/describe-transactions';
import { endTxnApi } from '../../protocol/apis/end-txn';
import { initProducerIdApi } from '../../protocol/apis/init-producer-id';
import { listTransactionsApi } from '../../protocol/apis/list-transactions';
import { txnOffsetCommitApi } from '../../protocol/apis/txn-offset-commit';
import { writeTxnMarkersApi } from '../../protocol/apis/write-txn-markers';
import type { Route } from '../../rpc/route';
import { handleAddOffsetsToTxn } from '../handlers/add-offsets-to-txn';
import { FIRST_BATCHED_VERSION, handleAddPartitionsToTxn } from '../handlers/add-partitions-to-txn';
import { handleDescribeProducers } from '../handlers/describe-producers';
import { handleDescribeTransactions } from '../handlers/describe-transactions';
import { handleEndTxn } from '../handlers/end-txn';
import { handleInitProducerId } from '../handlers/init-producer-id';
import { handleListTransactions } from '../handlers/list-transactions';
import { handleTxnOffsetCommit } from '../handlers/txn-offset-commit';
import { handleWriteTxnMarkers } from '../handlers/write-txn-markers';
import { type BrokerParts, routesWith } from './route-table';

/** Producer ids and transactions. */
export function transactionRoutes(broker: BrokerParts, { regularExpressions }: Host): Route[] {
  const route = routesWith({ ...broker, regularExpressions });
  const addPartitions: Route<typeof addPartitionsToTxnApi> = {
    api: addPartitionsToTxnApi,
    overlaps: true,
    handle(request, exchange) {
      void handleAddPartitionsToTxn(broker, request, exchange).then((response) => exchange.reply(response));
      // A leader asks for all of its producers over one connection.
      if (exchange.apiVersion >= FIRST_BATCHED_VERSION) exchange.overlap();
    },
  };
  return [
    route(initProducerIdApi, handleInitProducerId),
    addPartitions,
    route(addOffsetsToTxnApi, handleAddOffsetsToTxn),
    route(txnOffsetCommitApi, handleTxnOffsetCommit),
    route(endTxnApi, handleEndTxn),
    route(writeTxnMarkersApi, handleWriteTxnMarkers),
    route(describeProducersApi, handleDescribeProducers),
    route(describeTransactionsApi, handleDescribeTransactions),
    route(listTransactionsApi, handleListTransactions),
  ];
}
