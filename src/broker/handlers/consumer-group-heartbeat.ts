import type { GroupCoordinator } from '../../coordinator/group-coordinator';
import type {
  ConsumerGroupHeartbeatRequest,
  ConsumerGroupHeartbeatResponseInput,
} from '../../protocol/apis/consumer-group-heartbeat';
import type { RequestContext } from '../../rpc/request-context';
import { rightsOf, type AuthorizerPart } from '../authorization/rights';

export async function handleConsumerGroupHeartbeat(
  parts: AuthorizerPart & { groups: Pick<GroupCoordinator, 'consumerHeartbeat'> },
  request: ConsumerGroupHeartbeatRequest,
  { apiVersion, clientId, clientHost, principal }: RequestContext,
): Promise<ConsumerGroupHeartbeatResponseInput> {
  // The group keeps this, so it mustn't hold on to the connection.
  const rights = rightsOf(parts, { principal, clientHost }).quietly;
  const mayDescribe = rights.onTopic.bind(rights, 'DESCRIBE');
  const reply = await parts.groups.consumerHeartbeat(request, { apiVersion, clientId, clientHost, mayDescribe });
  return typeof reply === 'number' ? { errorCode: reply } : reply;
}
