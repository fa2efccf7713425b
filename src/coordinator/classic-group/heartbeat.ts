import type { HeartbeatRequest } from '../../protocol/apis/heartbeat';
import { ErrorCode } from '../../protocol/error-codes';
import type { GroupContext } from './group-context';

export function heartbeat({ groups, rebalancer }: GroupContext, request: HeartbeatRequest): ErrorCode {
  const group = groups.get(request.groupId);
  if (group === undefined) return ErrorCode.UNKNOWN_MEMBER_ID;
  const member = group.currentMember(request, request.generationId);
  if (typeof member === 'number') return member;
  rebalancer.renewSession(group, member);
  return group.state === 'PreparingRebalance' ? ErrorCode.REBALANCE_IN_PROGRESS : ErrorCode.NONE;
}
