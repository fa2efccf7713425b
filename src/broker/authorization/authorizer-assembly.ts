import { assert } from '../../base/assert';
import type { Host } from '../../ports/host';
import type { Route } from '../../rpc/route';
import type { BrokerParts } from '../routes/route-table';
import { AclAuthorizer } from './acl-authorizer';
import { ALLOW_ALL, type Authorizer } from './authorizer';
import { rightsOf, type AuthorizerPart } from './rights';
import { ruleOf } from './rules/route-rules';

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

/** Gets the whole dispatch table, with what only brokers send. With ACLs or without, a route that has no rule stops the start. */
export function guardRoutes(routes: readonly Route[], parts: AuthorizerPart): Route[] {
  return routes.map((route) => {
    const rule = ruleOf(route.api);
    assert(rule !== undefined, `${route.api.name} has a rule in authorization/rules`);
    if (typeof rule === 'string' || !parts.authorizer.isEnabled) return route;
    return {
      ...route,
      handle(request, exchange) {
        const refusal = rule.refusalOf(rightsOf(parts, exchange), request, exchange.apiVersion);
        if (refusal === undefined) route.handle(request, exchange);
        else exchange.reply(refusal);
      },
    };
  });
}
