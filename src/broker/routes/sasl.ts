import type { Host } from '../../ports/host';
import type { Route } from '../../rpc/route';
import type { BrokerParts } from './route-table';

/** Logging in. */
export const saslRoutes: (broker: BrokerParts, host: Host) => Route[] = () => [];
