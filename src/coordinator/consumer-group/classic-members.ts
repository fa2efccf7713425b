import { randomUuid } from '../../base/uuid';
import type { HeartbeatRequest } from '../../protocol/apis/heartbeat';
import type { JoinGroupRequest, JoinGroupResponseInput } from '../../protocol/apis/join-group';
import type { SyncGroupRequest, SyncGroupResponseInput } from '../../protocol/apis/sync-group';
import { CONSUMER_PROTOCOL_TYPE } from '../../protocol/consumer-protocol';
import { ErrorCode } from '../../protocol/error-codes';
import { type JoiningClient, joinsTwice, profileOf } from '../classic-group/join';
import type { Departure } from '../classic-group/leave';
import type { Protocols } from '../classic-group/protocol-selection';
import type { MemberIdentity } from '../classic-group/roster';
import { classicAssignmentOf, consumerProfileOf, subscriptionOf } from './classic-profile';
import type { ConsumerContext } from './consumer-context';
import type { ConsumerGroup } from './consumer-group';
import type { ConsumerMember } from './consumer-member';
import { Stage } from './consumer-record';
import { clearDeadline, removeMembers, renewSession, startDeadline } from './departures';
import { enrol, hasRoomFor } from './enrolment';
import { downgrade } from './migration';
import { assignmentOfNamed } from './partition-sets';
import { mustRejoin } from './reconciliation';
import { refreshTargets } from './targets';

/**
 * A join is a heartbeat of the consumer protocol in all but form. It is answered at once, with the member's epoch as the
 * generation and with no leader, so the member goes on to ask for its assignment.
 */
export function joinAsClassic(
  context: ConsumerContext,
  group: ConsumerGroup,
  request: JoinGroupRequest,
  client: JoiningClient,
): JoinGroupResponseInput | ErrorCode {
  const { groupInstanceId } = request;
  const offered = profileOf(request, client);
  if (
    context.settings.groupConsumerMigrationPolicy === 'disabled' ||
    request.protocolType !== CONSUMER_PROTOCOL_TYPE ||
    !haveProtocolInCommon(group, offered.protocols)
  ) {
    return ErrorCode.INCONSISTENT_GROUP_PROTOCOL;
  }
  const isNew = request.memberId === '';
  if (!isNew && groupInstanceId !== null) {
    const known = group.identify(request);
    if (typeof known === 'number') return known;
  }
  const memberId = isNew ? randomUuid(context.random) : request.memberId;
  const idOffer = isNew && joinsTwice(request, client) && { errorCode: ErrorCode.MEMBER_ID_REQUIRED, memberId };
  const subscription = subscriptionOf(offered.protocols);
  if (subscription === undefined) return idOffer || ErrorCode.INCONSISTENT_GROUP_PROTOCOL;
  const applicant = {
    memberId,
    profile: consumerProfileOf(groupInstanceId, offered, subscription),
    predecessor: isNew ? group.getStatic(groupInstanceId) : undefined,
    owned: assignmentOfNamed(subscription.owned, context.imageSource.image),
  };
  if (!hasRoomFor(context, group, applicant)) return ErrorCode.GROUP_MAX_SIZE_REACHED;
  if (idOffer) return idOffer;

  const member = enrol(context, group, applicant);
  if (typeof member === 'number') return member;
  const reply = {
    memberId,
    generationId: member.progress.epoch,
    protocolType: CONSUMER_PROTOCOL_TYPE,
    protocolName: favouriteOf(member),
  };
  startDeadline(context, group, member);
  if (applicant.predecessor !== undefined) downgrade(context, group);
  return reply;
}

/** The broker has no use for their protocols, but the group may become classic again. */
function haveProtocolInCommon(group: ConsumerGroup, offered: Protocols): boolean {
  const others = [...group.members.values()].flatMap(({ profile }) => profile.classic?.protocols ?? []);
  return [...offered.keys()].some((name) => others.every((protocols) => protocols.has(name)));
}

function favouriteOf({ profile }: ConsumerMember): string | undefined {
  const [name] = profile.classic?.protocols.keys() ?? [];
  return name;
}

function currentMember(group: ConsumerGroup, request: HeartbeatRequest): ConsumerMember | ErrorCode {
  const member = group.identify(request);
  if (typeof member === 'number') return member;
  if (member.profile.classic === null) return ErrorCode.UNKNOWN_MEMBER_ID;
  return request.generationId === member.progress.epoch ? member : ErrorCode.ILLEGAL_GENERATION;
}

export function syncAsClassic(
  context: ConsumerContext,
  group: ConsumerGroup,
  request: SyncGroupRequest,
): SyncGroupResponseInput | ErrorCode {
  const member = currentMember(group, request);
  if (typeof member === 'number') return member;
  const { protocolType, protocolName } = request;
  if (
    (protocolType !== null && protocolType !== CONSUMER_PROTOCOL_TYPE) ||
    (protocolName !== null && protocolName !== favouriteOf(member))
  ) {
    return ErrorCode.INCONSISTENT_GROUP_PROTOCOL;
  }
  // One that is revoking must learn what it keeps before it can move on.
  const { epoch, stage } = member.progress;
  if (epoch !== group.targetEpoch && stage !== Stage.REVOKING) return ErrorCode.REBALANCE_IN_PROGRESS;
  clearDeadline(member);
  renewSession(context, group, member);
  return { protocolType, protocolName, assignment: classicAssignmentOf(member, context.imageSource.image) };
}

export function heartbeatAsClassic(
  context: ConsumerContext,
  group: ConsumerGroup,
  request: HeartbeatRequest,
): ErrorCode {
  const member = currentMember(group, request);
  if (typeof member === 'number') return member;
  renewSession(context, group, member);
  // With no leader among them, nobody else may notice a topic's change. A refused write is tried at the next heartbeat.
  refreshTargets(context, group);
  if (!mustRejoin(group, member)) return ErrorCode.NONE;
  if (member.deadline === undefined) startDeadline(context, group, member);
  return ErrorCode.REBALANCE_IN_PROGRESS;
}

/** An operator removes members of either protocol this way, a static one by its instance id alone. */
export function leaveAsClassic(
  context: ConsumerContext,
  group: ConsumerGroup,
  identities: readonly MemberIdentity[],
): Departure[] | ErrorCode {
  const leavers = new Set<ConsumerMember>();
  const departures = identities.map(({ memberId, groupInstanceId }) => {
    const member =
      memberId === ''
        ? (group.getStatic(groupInstanceId) ?? ErrorCode.UNKNOWN_MEMBER_ID)
        : group.identify({ memberId, groupInstanceId });
    if (typeof member !== 'number') leavers.add(member);
    return { memberId, groupInstanceId, errorCode: typeof member === 'number' ? member : ErrorCode.NONE };
  });
  const errorCode = leavers.size === 0 ? ErrorCode.NONE : removeMembers(context, group, leavers);
  return errorCode === ErrorCode.NONE ? departures : errorCode;
}
