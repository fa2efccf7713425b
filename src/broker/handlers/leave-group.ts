import type { GroupCoordinator } from '../../coordinator/group-coordinator';
import type { LeaveGroupRequest, LeaveGroupResponseInput } from '../../protocol/apis/leave-group';
import { ErrorCode } from '../../protocol/error-codes';
import type { RequestContext } from '../../rpc/request-context';

const FIRST_BATCHED_VERSION = 3;

export async function handleLeaveGroup(
  parts: { groups: Pick<GroupCoordinator, 'leave'> },
  { groupId, memberId, members }: LeaveGroupRequest,
  context: RequestContext,
): Promise<LeaveGroupResponseInput> {
  if (groupId === '') return { errorCode: ErrorCode.INVALID_GROUP_ID };
  const isBatched = context.apiVersion >= FIRST_BATCHED_VERSION;
  const departures = await parts.groups.leave(groupId, isBatched ? members : [{ memberId, groupInstanceId: null }]);
  if (typeof departures === 'number') return { errorCode: departures };
  return isBatched ? { members: departures } : { errorCode: departures[0]?.errorCode };
}
