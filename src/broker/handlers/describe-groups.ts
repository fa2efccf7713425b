import type { GroupDescription } from '../../coordinator/classic-group/description';
import type { GroupCoordinator } from '../../coordinator/group-coordinator';
import type { DescribeGroupsRequest, DescribeGroupsResponseInput } from '../../protocol/apis/describe-groups';
import { ErrorCode } from '../../protocol/error-codes';
import type { RequestContext } from '../../rpc/request-context';
import { rightsOf, type AuthorizerPart } from '../authorization/rights';

const FIRST_VERSION_WITH_GROUP_NOT_FOUND = 6;

export async function handleDescribeGroups(
  parts: AuthorizerPart & { groups: Pick<GroupCoordinator, 'answerEach' | 'describeGroup'> },
  request: DescribeGroupsRequest,
  context: RequestContext,
): Promise<DescribeGroupsResponseInput> {
  const { apiVersion } = context;
  const rights = rightsOf(parts, context);
  const describe = async (groupId: string): Promise<GroupDescription> => {
    if (!rights.onGroup('DESCRIBE', groupId)) return { groupId, errorCode: ErrorCode.GROUP_AUTHORIZATION_FAILED };
    const operations = request.includeAuthorizedOperations && { authorizedOperations: rights.groupOperations(groupId) };
    const description = await parts.groups.describeGroup(groupId);
    if (typeof description !== 'number') return { ...description, ...operations };
    if (description !== ErrorCode.GROUP_ID_NOT_FOUND) return { groupId, errorCode: description };
    if (apiVersion < FIRST_VERSION_WITH_GROUP_NOT_FOUND) return { groupId, groupState: 'Dead', ...operations };
    return { groupId, groupState: 'Dead', errorCode: description, errorMessage: `There is no group ${groupId}.` };
  };
  return { groups: await parts.groups.answerEach([...new Set(request.groups)], describe) };
}
