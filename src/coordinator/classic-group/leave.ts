import { ErrorCode } from '../../protocol/error-codes';
import type { GroupOutcome } from '../group-record';
import type { ClassicGroup } from './classic-group';
import type { GroupContext } from './group-context';
import type { MemberIdentity } from './roster';

export interface Departure extends MemberIdentity {
  readonly errorCode: ErrorCode;
}

/** However many leave, there is one rebalance. */
export function leaveGroup(
  { groups, rebalancer }: GroupContext,
  groupId: string,
  leavers: readonly MemberIdentity[],
): GroupOutcome<Departure[]> {
  const group = groups.get(groupId);
  const reply = leavers.map((leaver) => ({
    memberId: leaver.memberId,
    groupInstanceId: leaver.groupInstanceId,
    errorCode: group === undefined ? ErrorCode.UNKNOWN_MEMBER_ID : removeLeaver(group, leaver),
  }));
  const hasAnyLeft = reply.some(({ errorCode }) => errorCode === ErrorCode.NONE);
  if (group === undefined || group.state === 'Empty' || !hasAnyLeft) return { reply };
  return { write: rebalancer.rebalance(group, 'a member left'), reply };
}

function removeLeaver(group: ClassicGroup, leaver: MemberIdentity): ErrorCode {
  if (group.removePending(leaver.memberId)) return ErrorCode.NONE;
  // An operator removes a static member by its instance id alone.
  const member =
    leaver.memberId === ''
      ? (group.members.getStatic(leaver.groupInstanceId) ?? ErrorCode.UNKNOWN_MEMBER_ID)
      : group.members.identify(leaver);
  if (typeof member === 'number') return member;
  group.remove(member, ErrorCode.UNKNOWN_MEMBER_ID);
  return ErrorCode.NONE;
}
