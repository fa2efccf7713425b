import type { SyncGroupRequest, SyncGroupResponseInput } from '../../protocol/apis/sync-group';
import { ErrorCode } from '../../protocol/error-codes';
import type { GroupOutcome, GroupWrite } from '../group-record';
import { type ClassicGroup, sizeOfAssignments } from './classic-group';
import type { GroupContext } from './group-context';
import type { Member } from './roster';

export function syncGroup(context: GroupContext, request: SyncGroupRequest): GroupOutcome<SyncGroupResponseInput> {
  const group = context.groups.get(request.groupId);
  if (group === undefined) return { reply: ErrorCode.UNKNOWN_MEMBER_ID };
  const member = group.currentMember(request, request.generationId);
  if (typeof member === 'number') return { reply: member };
  if (
    (request.protocolType !== null && request.protocolType !== group.protocolType) ||
    (request.protocolName !== null && request.protocolName !== group.protocol)
  ) {
    return { reply: ErrorCode.INCONSISTENT_GROUP_PROTOCOL };
  }
  if (group.state === 'PreparingRebalance') return { reply: ErrorCode.REBALANCE_IN_PROGRESS };

  group.unsynced.delete(member);
  if (group.state === 'Stable') {
    context.rebalancer.renewSession(group, member);
    return { reply: syncReply(group, member) };
  }
  member.session?.cancel();
  group.heldSyncs.get(member)?.({ errorCode: ErrorCode.REBALANCE_IN_PROGRESS });
  return {
    reply: new Promise((resolve) => group.heldSyncs.set(member, resolve)),
    write: member.id === group.leaderId ? storeAssignments(context, group, request) : undefined,
  };
}

function syncReply(group: ClassicGroup, { assignment }: Member): SyncGroupResponseInput {
  return { protocolType: group.protocolType, protocolName: group.protocol, assignment };
}

function storeAssignments(
  { rebalancer, clock, budget }: GroupContext,
  group: ClassicGroup,
  request: SyncGroupRequest,
): GroupWrite | undefined {
  const assignments = new Map(request.assignments.map(({ memberId, assignment }) => [memberId, assignment]));
  const value = group.snapshot(clock.nowMs(), (member) => ({
    ...member,
    assignment: assignments.get(member.id) ?? Buffer.alloc(0),
  }));
  const afterAppend = (errorCode: ErrorCode): void => {
    const isStored = errorCode === ErrorCode.NONE;
    rebalancer.answerSyncs(group, (member) => (isStored ? syncReply(group, member) : { errorCode }));
    if (!isStored) rebalancer.begin(group, "the assignments couldn't be stored");
  };
  if (budget.hasRoom('members', sizeOfAssignments(value.members) - group.assignedBytes)) {
    return { records: [{ type: 'classic-group', groupId: group.id, value }], afterAppend };
  }
  // As for assignments that are too large for the log.
  afterAppend(ErrorCode.UNKNOWN_SERVER_ERROR);
  return undefined;
}
