import type { GroupCoordinator } from '../../coordinator/group-coordinator';
import type { JoinGroupRequest, JoinGroupResponseInput } from '../../protocol/apis/join-group';
import type { RequestContext } from '../../rpc/request-context';

const FIRST_VERSION_WITH_NULL_PROTOCOL = 7;

export function noProtocolIn(version: number): null | '' {
  return version >= FIRST_VERSION_WITH_NULL_PROTOCOL ? null : '';
}

export async function handleJoinGroup(
  parts: { groups: Pick<GroupCoordinator, 'join'> },
  request: JoinGroupRequest,
  context: RequestContext,
): Promise<JoinGroupResponseInput> {
  const protocolName = noProtocolIn(context.apiVersion);
  const reply = await parts.groups.join(request, context);
  return typeof reply === 'number' ? { protocolName, errorCode: reply } : { protocolName, ...reply };
}
