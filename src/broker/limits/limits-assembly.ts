import type { ClusterImage } from '../../metadata/cluster-image';
import type { Host } from '../../ports/host';
import type { Route } from '../../rpc/route';
import type { RpcLimits } from '../../rpc/rpc-server';
import type { BrokerParts } from '../routes/route-table';

export interface Limits {
  readonly rpc: RpcLimits;
  wrapRoute(route: Route): Route;
  follow(image: ClusterImage): void;
  close(): void;
}

export const assembleLimits: (parts: BrokerParts, host: Host) => Limits = ({ settings: { broker } }) => ({
  rpc: { maxRequestBytes: broker.socketRequestMaxBytes, maxIdleMs: broker.connectionsMaxIdleMs },
  wrapRoute: (route) => route,
  follow: () => undefined,
  close: () => undefined,
});
