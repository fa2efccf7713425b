import { initProducerIdApi } from '../../protocol/apis/init-producer-id';
import type { Route } from '../../rpc/route';
import { handleInitProducerId } from '../handlers/init-producer-id';
import { type BrokerParts, routesWith } from './route-table';

/** Producer ids and transactions. */
export function transactionRoutes(broker: BrokerParts): Route[] {
  const route = routesWith(broker);
  return [route(initProducerIdApi, handleInitProducerId)];
}
