import type { GroupCoordinator } from '../../coordinator/group-coordinator';
import type { DeleteGroupsRequest, DeleteGroupsResponseInput } from '../../protocol/apis/delete-groups';

export async function handleDeleteGroups(
  parts: { groups: Pick<GroupCoordinator, 'answerEach' | 'deleteGroup'> },
  request: DeleteGroupsRequest,
): Promise<DeleteGroupsResponseInput> {
  const results = await parts.groups.answerEach([...new Set(request.groupsNames)], async (groupId) => ({
    groupId,
    errorCode: await parts.groups.deleteGroup(groupId),
  }));
  return { results };
}
