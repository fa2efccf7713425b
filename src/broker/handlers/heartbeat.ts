import type { GroupCoordinator } from '../../coordinator/group-coordinator';
import type { HeartbeatRequest, HeartbeatResponseInput } from '../../protocol/apis/heartbeat';
import { ErrorCode } from '../../protocol/error-codes';

export async function handleHeartbeat(
  parts: { groups: Pick<GroupCoordinator, 'heartbeat'> },
  request: HeartbeatRequest,
): Promise<HeartbeatResponseInput> {
  if (request.groupId === '') return { errorCode: ErrorCode.INVALID_GROUP_ID };
  const errorCode = await parts.groups.heartbeat(request);
  // No session runs during a load, and clients take an error here as a reason to give up their partitions.
  return { errorCode: errorCode === ErrorCode.COORDINATOR_LOAD_IN_PROGRESS ? ErrorCode.NONE : errorCode };
}
