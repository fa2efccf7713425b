import type { Host } from '../../ports/host';
import type { Route } from '../../rpc/route';
import type { BrokerParts } from '../routes/route-table';
import { ALLOW_ALL, type Authorizer } from './authorizer';

export const assembleAuthorizer: (parts: Pick<BrokerParts, 'settings' | 'cluster'>, host: Host) => Authorizer = () =>
  ALLOW_ALL;

/** Gets the whole dispatch table, with what only brokers send. */
export const guardRoutes: (routes: Route[], parts: BrokerParts) => Route[] = (routes) => routes;
