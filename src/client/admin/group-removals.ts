import { deleteGroupsApi } from '../../protocol/apis/delete-groups';
import { leaveGroupApi } from '../../protocol/apis/leave-group';
import { ErrorCode } from '../../protocol/error-codes';
import { checkId, checkIds } from './admin-arguments';
import type { Call } from './call';
import { runErrand, unlessRepeated } from './errand';
import { valuesOf } from './outcomes';
import { toCoordinators, toGroup } from './routes';

export async function deleteGroups(call: Call, groupIds: readonly string[]): Promise<{ groupId: string }[]> {
  const outcomes = await runErrand(call, checkIds(call.name, 'groupIds', groupIds), {
    doing: 'delete group',
    nameOf: String,
    route: toCoordinators('group'),
    async ask(link, groupsNames: string[], isInDoubt) {
      const { results } = await link.request(deleteGroupsApi, { groupsNames });
      return results.map(({ groupId, errorCode }) => ({
        name: groupId,
        errorCode: unlessRepeated(errorCode, ErrorCode.GROUP_ID_NOT_FOUND, isInDoubt(groupId)),
        value: { groupId },
      }));
    },
  });
  return valuesOf(outcomes);
}

export async function removeGroupMembers(
  call: Call,
  groupId: string,
  instanceIds: readonly string[],
): Promise<{ instanceId: string }[]> {
  checkId(call.name, 'groupId', groupId);
  const outcomes = await runErrand(call, checkIds(call.name, 'instanceIds', instanceIds), {
    doing: `remove from group ${groupId} the member`,
    nameOf: String,
    route: toGroup(groupId),
    async ask(link, asked: string[], isInDoubt) {
      const members = asked.map((id) => ({ memberId: '', groupInstanceId: id, reason: 'removed by an admin' }));
      const reply = await link.request(leaveGroupApi, { groupId, members });
      const codes = new Map(reply.members.map(({ groupInstanceId, errorCode }) => [groupInstanceId, errorCode]));
      return asked.map((instanceId) => {
        const code = reply.errorCode || (codes.get(instanceId) ?? ErrorCode.UNKNOWN_SERVER_ERROR);
        const errorCode = unlessRepeated(code, ErrorCode.UNKNOWN_MEMBER_ID, isInDoubt(instanceId));
        return { name: instanceId, errorCode, value: { instanceId } };
      });
    },
  });
  return valuesOf(outcomes);
}
