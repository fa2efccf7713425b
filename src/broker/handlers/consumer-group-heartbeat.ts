import type { GroupCoordinator } from '../../coordinator/group-coordinator';
import type {
  ConsumerGroupHeartbeatRequest,
  ConsumerGroupHeartbeatResponseInput,
} from '../../protocol/apis/consumer-group-heartbeat';
import type { RequestContext } from '../../rpc/request-context';

export async function handleConsumerGroupHeartbeat(
  parts: { groups: Pick<GroupCoordinator, 'consumerHeartbeat'> },
  request: ConsumerGroupHeartbeatRequest,
  context: RequestContext,
): Promise<ConsumerGroupHeartbeatResponseInput> {
  const reply = await parts.groups.consumerHeartbeat(request, context);
  return typeof reply === 'number' ? { errorCode: reply } : reply;
}
