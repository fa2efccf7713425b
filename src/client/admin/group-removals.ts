import { deleteGroupsApi } from '../../protocol/apis/delete-groups';
import { leaveGroupApi } from '../../protocol/apis/leave-group';
import { ErrorCode } from '../../protocol/error-codes';
import { checkId, checkIds } from './admin-arguments';
import type { Call } from './call';
import { runErrand, unlessRepeated } from './errand';
import { findGroups } from './group-descriptions';
import { failuresOf, successesOf, valuesOf } from './outcomes';
import { toCoordinators, toGroup } from './routes';

const REMOVAL_REASON = 'removed by an admin';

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
      const members = asked.map((id) => ({ memberId: '', groupInstanceId: id, reason: REMOVAL_REASON }));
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

export async function removeAllGroupMembers(call: Call, groupId: string): Promise<{ memberId: string }[]> {
  const found = await findGroups(call, [checkId(call.name, 'groupId', groupId)]);
  for (const { error } of failuresOf(found)) throw error;
  const memberIds = successesOf(found).flatMap(({ members }) => members.map(({ memberId }) => memberId));
  const outcomes = await runErrand(call, memberIds, {
    doing: `remove from group ${groupId} the member`,
    nameOf: String,
    route: toGroup(groupId),
    async ask(link, asked: string[]) {
      const members = asked.map((memberId) => ({ memberId, groupInstanceId: null, reason: REMOVAL_REASON }));
      const reply = await link.request(leaveGroupApi, { groupId, members });
      const codes = new Map(reply.members.map(({ memberId, errorCode }) => [memberId, errorCode]));
      return asked.map((memberId) => {
        const code = reply.errorCode || (codes.get(memberId) ?? ErrorCode.UNKNOWN_SERVER_ERROR);
        // It may have left since it was listed.
        return {
          name: memberId,
          errorCode: unlessRepeated(code, ErrorCode.UNKNOWN_MEMBER_ID, true),
          value: { memberId },
        };
      });
    },
  });
  return valuesOf(outcomes);
}
