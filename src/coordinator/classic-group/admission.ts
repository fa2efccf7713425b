import type { JoinGroupRequest } from '../../protocol/apis/join-group';
import { ErrorCode } from '../../protocol/error-codes';
import { HASHED_STRING_BYTES } from '../../protocol/wire/limits';
import { MEMBER_BYTES } from '../footprint';
import type { GroupSettings } from '../group-settings';
import { type ClassicGroup, sizeOfGroup } from './classic-group';
import type { GroupContext } from './group-context';
import { type Member, type Profile, sizeOfMember } from './roster';

/** Whatever `group.max.size` says. */
export const MAX_MEMBERS = 10_000;
/** Beyond it the oldest id is forgotten, and its owner starts again. */
export const MAX_PENDING_MEMBERS = 10_000;
/** The names and the protocol metadata of all of a group's members. */
export const MAX_GROUP_BYTES = 64 * 1024 * 1024;
export const MAX_PROTOCOLS = 100;
/** Of a group, a static member or a protocol. They key maps that outlive the request. */
export const MAX_NAME_LENGTH = HASHED_STRING_BYTES;
/** An empty group keeps its type. */
export const MAX_PROTOCOL_TYPE_LENGTH = 255;

/** What can be judged without the group. */
export function checkJoinRequest(request: JoinGroupRequest, settings: GroupSettings): ErrorCode {
  const { groupId, sessionTimeoutMs, protocolType, protocols } = request;
  if (groupId === '' || groupId.length > MAX_NAME_LENGTH) return ErrorCode.INVALID_GROUP_ID;
  if ((request.groupInstanceId?.length ?? 0) > MAX_NAME_LENGTH) return ErrorCode.INVALID_REQUEST;
  if (sessionTimeoutMs < settings.groupMinSessionTimeoutMs || sessionTimeoutMs > settings.groupMaxSessionTimeoutMs) {
    return ErrorCode.INVALID_SESSION_TIMEOUT;
  }
  const isTooLarge =
    protocols.length > MAX_PROTOCOLS ||
    protocolType.length > MAX_PROTOCOL_TYPE_LENGTH ||
    protocols.some(({ name }) => name.length > MAX_NAME_LENGTH);
  return isTooLarge ? ErrorCode.INCONSISTENT_GROUP_PROTOCOL : ErrorCode.NONE;
}

/** In a join phase, places go to those who come first. That is how a group over a lowered limit shrinks. */
export function hasPlaceFor(group: ClassicGroup, member: Member | undefined, maxSize: number): boolean {
  if (member === undefined && group.members.size >= MAX_MEMBERS) return false;
  if (group.state !== 'PreparingRebalance') return member !== undefined || group.members.size < maxSize;
  return (member !== undefined && group.heldJoins.has(member)) || group.heldJoins.size < maxSize;
}

export function hasBytesFor(
  { groups, budget }: GroupContext,
  group: ClassicGroup,
  joiner: Pick<Member, 'instanceId' | 'profile'>,
  replaced: Member | undefined,
): boolean {
  const addedBytes = sizeOfMember(joiner) - (replaced ? sizeOfMember(replaced) : 0);
  return (
    group.members.sizeBytes + addedBytes <= MAX_GROUP_BYTES &&
    budget.hasRoom('members', addedBytes + (replaced ? 0 : MEMBER_BYTES)) &&
    (groups.has(group.id) || budget.hasRoom('groupsAndOffsets', sizeOfGroup(group.id)))
  );
}

export function speaksGroupProtocol(group: ClassicGroup, protocolType: string, { protocols }: Profile): boolean {
  const hasType = group.members.size === 0 ? protocolType !== '' : protocolType === group.protocolType;
  return hasType && group.members.allSupportOneOf(protocols);
}
