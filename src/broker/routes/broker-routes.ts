import type { Host } from '../../ports/host';
import { apiVersionsApi } from '../../protocol/apis/api-versions';
import type { Route } from '../../rpc/route';
import { handleApiVersions, unsupportedApiVersionsResponse } from '../handlers/api-versions';
import { accessRoutes } from './access';
import { adminRoutes } from './admin';
import { dataRoutes } from './data';
import { groupRoutes } from './groups';
import { internalRoutes } from './internal';
import { type BrokerParts, routesWith } from './route-table';
import { saslRoutes } from './sasl';
import { transactionRoutes } from './transactions';

/** The dispatch table. ApiVersions advertises all of it but what only brokers send. */
export function brokerRoutes(broker: BrokerParts, host: Host): Route[] {
  const routes = [
    ...dataRoutes(broker, host),
    ...groupRoutes(broker),
    ...transactionRoutes(broker, host),
    ...adminRoutes(broker),
    ...accessRoutes(broker, host),
    ...saslRoutes(broker, host),
  ];
  const servedApis = [apiVersionsApi, ...routes.map(({ api }) => api)].sort((left, right) => left.key - right.key);
  const apiVersions = routesWith({ ...broker, servedApis })(apiVersionsApi, handleApiVersions);
  return [
    ...routes,
    ...internalRoutes(broker),
    { ...apiVersions, unsupportedVersionResponse: unsupportedApiVersionsResponse },
  ];
}
