import type { Host } from '../../ports/host';
import type { Route } from '../../rpc/route';
import type { BrokerParts } from '../routes/route-table';
import { AclAuthorizer } from './acl-authorizer';
import { ALLOW_ALL, type Authorizer } from './authorizer';

export function assembleAuthorizer(
  { settings: { broker }, cluster }: Pick<BrokerParts, 'settings' | 'cluster'>,
  host: Pick<Host, 'clock' | 'logger'>,
): Authorizer {
  if (broker.authorizerClassName !== null) return new AclAuthorizer(broker, cluster, host);
  if (broker.superUsers !== null) {
    host.logger.warn('super.users is set, but authorizer.class.name is not, so every client may do everything');
  }
  return ALLOW_ALL;
}

/** Gets the whole dispatch table, with what only brokers send. */
export const guardRoutes: (routes: Route[], parts: BrokerParts) => Route[] = (routes) => routes;
