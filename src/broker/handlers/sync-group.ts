import type { GroupCoordinator } from '../../coordinator/group-coordinator';
import type { SyncGroupRequest, SyncGroupResponseInput } from '../../protocol/apis/sync-group';
import { ErrorCode } from '../../protocol/error-codes';
import type { RequestContext } from '../../rpc/request-context';

const FIRST_VERSION_THAT_NAMES_PROTOCOL = 5;

export async function handleSyncGroup(
  parts: { groups: Pick<GroupCoordinator, 'sync'> },
  request: SyncGroupRequest,
  { apiVersion }: RequestContext,
): Promise<SyncGroupResponseInput> {
  if (
    apiVersion >= FIRST_VERSION_THAT_NAMES_PROTOCOL &&
    (request.protocolType === null || request.protocolName === null)
  ) {
    return { errorCode: ErrorCode.INCONSISTENT_GROUP_PROTOCOL };
  }
  if (request.groupId === '') return { errorCode: ErrorCode.INVALID_GROUP_ID };
  const reply = await parts.groups.sync(request);
  // A coordinator that is loading has forgotten the rebalance, so the member must join again.
  if (reply === ErrorCode.COORDINATOR_LOAD_IN_PROGRESS) return { errorCode: ErrorCode.REBALANCE_IN_PROGRESS };
  return typeof reply === 'number' ? { errorCode: reply } : reply;
}
