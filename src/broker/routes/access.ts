import type { Host } from '../../ports/host';
import type { Route } from '../../rpc/route';
import type { BrokerParts } from './route-table';

/** ACLs, SCRAM credentials and quotas. */
export const accessRoutes: (broker: BrokerParts, host: Host) => Route[] = () => [];
