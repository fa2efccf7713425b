import type { GroupCoordinator } from '../../coordinator/group-coordinator';
import type { DeleteGroupsRequest, DeleteGroupsResponseInput } from '../../protocol/apis/delete-groups';
import { ErrorCode } from '../../protocol/error-codes';
import type { RequestContext } from '../../rpc/request-context';
import { rightsOf, type AuthorizerPart } from '../authorization/rights';

export async function handleDeleteGroups(
  parts: AuthorizerPart & { groups: Pick<GroupCoordinator, 'answerEach' | 'deleteGroup'> },
  request: DeleteGroupsRequest,
  context: RequestContext,
): Promise<DeleteGroupsResponseInput> {
  const rights = rightsOf(parts, context);
  const results = await parts.groups.answerEach([...new Set(request.groupsNames)], async (groupId) => ({
    groupId,
    errorCode: rights.onGroup('DELETE', groupId)
      ? await parts.groups.deleteGroup(groupId)
      : ErrorCode.GROUP_AUTHORIZATION_FAILED,
  }));
  return { results };
}
