import type { GroupCoordinator } from '../../coordinator/group-coordinator';
import type { DeleteGroupsRequest, DeleteGroupsResponseInput } from '../../protocol/apis/delete-groups';

export async function handleDeleteGroups(
  parts: { groups: Pick<GroupCoordinator, 'deleteGroup'> },
  request: DeleteGroupsRequest,
): Promise<DeleteGroupsResponseInput> {
  const results = [...new Set(request.groupsNames)].map(async (groupId) => ({
    groupId,
    errorCode: await parts.groups.deleteGroup(groupId),
  }));
  return { results: await Promise.all(results) };
}
