import { quoted } from '../../base/settings/quoted';
import { randomUuid } from '../../base/uuid';
import type {
  ConsumerGroupHeartbeatRequest as Request,
  ConsumerGroupHeartbeatResponseInput as Reply,
} from '../../protocol/apis/consumer-group-heartbeat';
import { ErrorCode } from '../../protocol/error-codes';
import { sizeOfGroup } from '../classic-group/classic-group';
import type { JoiningClient } from '../classic-group/join';
import { groupPolicyOf } from '../group-policy';
import type { Assignment } from '../../protocol/assignors/assignment';
import type { ConsumerContext } from './consumer-context';
import { ConsumerGroup } from './consumer-group';
import { BLANK_PROFILE, type ConsumerMember, subscribeAlike, topicNamesOf } from './consumer-member';
import { AWAY, type ConsumerProfile, JOINING, LEAVING, Stage } from './consumer-record';
import { clearDeadline, removeMembers, resumeMembers, startDeadline } from './departures';
import { type Applicant, enrol, hasRoomFor } from './enrolment';
import { GROUP_IS_FULL, type Refusal, UNCHANGED_TIMEOUT } from './heartbeat-checks';
import { upgrade } from './migration';
import { areSame, assignmentOf, isWithin, listOf, NOTHING } from './partition-sets';
import type { TopicFilter } from './subscriptions';

/** A member whose pattern is being matched asks again soon, rather than idle for a whole interval. */
const MATCHING_INTERVAL_MS = 250;

export interface HeartbeatClient extends JoiningClient {
  readonly mayDescribe?: TopicFilter;
}

export function consumerHeartbeat(
  context: ConsumerContext,
  request: Request,
  client: HeartbeatClient,
): Reply | ErrorCode {
  if (request.memberEpoch === JOINING) return join(context, request, client);
  const group = context.consumerGroups.get(request.groupId);
  if (group === undefined) {
    const errorMessage = `There is no group ${quoted(request.groupId)} of the consumer protocol.`;
    return { errorCode: ErrorCode.GROUP_ID_NOT_FOUND, errorMessage };
  }
  const member = group.identify({ memberId: request.memberId, groupInstanceId: request.instanceId });
  if (typeof member === 'number') {
    const fault = member === ErrorCode.UNKNOWN_MEMBER_ID ? 'is not in the group' : "has another member's instance id";
    return { errorCode: member, errorMessage: `The member ${quoted(request.memberId)} ${fault}.` };
  }
  if (request.memberEpoch < JOINING) return leave(context, group, member, request.memberEpoch);

  const owned = request.topicPartitions === null ? undefined : assignmentOf(request.topicPartitions);
  if (!isCurrent(member, request.memberEpoch, owned)) {
    const errorMessage = `The member's epoch is ${member.progress.epoch}, not ${request.memberEpoch}. It must give up its partitions and join again.`;
    return { errorCode: ErrorCode.FENCED_MEMBER_EPOCH, errorMessage };
  }
  const profile = profileOf(member.profile, request, client);
  const applicant = { memberId: member.id, profile, owned, mayDescribe: client.mayDescribe };
  return checkPattern(context, group, profile.pattern) ?? advance(context, group, applicant, request);
}

/** A member that missed our last reply is an epoch behind. That does no harm if it reads nothing that has moved. */
function isCurrent({ progress }: ConsumerMember, epoch: number, owned: Assignment | undefined): boolean {
  if (epoch === progress.epoch) return true;
  if (epoch !== progress.previousEpoch || progress.epoch === AWAY) return false;
  return owned !== undefined && isWithin(owned, progress.assigned);
}

function join(context: ConsumerContext, request: Request, client: HeartbeatClient): Reply | ErrorCode {
  const { groupId, instanceId } = request;
  const refusal =
    checkPattern(context, context.consumerGroups.get(groupId), request.subscribedTopicRegex ?? '') ??
    takeOverClassicGroup(context, request);
  if (refusal !== undefined) return refusal;

  const memberId = request.memberId || randomUuid(context.random);
  const group = context.consumerGroups.get(groupId) ?? new ConsumerGroup(groupId, context.footprint);
  const predecessor = group.getStatic(instanceId);
  if (predecessor?.profile.classic === null && predecessor.progress.epoch !== AWAY && predecessor.id !== memberId) {
    const errorMessage = `The instance id ${quoted(instanceId ?? '')} is in use. Its member must leave, or its session end.`;
    return { errorCode: ErrorCode.UNRELEASED_INSTANCE_ID, errorMessage };
  }
  const profile = profileOf(group.members.get(memberId)?.profile ?? BLANK_PROFILE, request, client);
  const applicant = { memberId, profile, predecessor, owned: NOTHING, mayDescribe: client.mayDescribe };
  if (context.consumerGroups.has(groupId)) return advance(context, group, applicant, request);

  const hasRoom =
    hasRoomFor(context, group, applicant) && context.budget.hasRoom('groupsAndOffsets', sizeOfGroup(groupId));
  if (!hasRoom) return GROUP_IS_FULL;
  const errorCode = context.write({ records: [{ type: 'target-epoch', groupId, value: group.targetEpoch }] });
  const created = context.consumerGroups.get(groupId);
  return created === undefined ? errorCode : advance(context, created, applicant, request);
}

function takeOverClassicGroup(context: ConsumerContext, request: Request): Refusal | ErrorCode | undefined {
  const classic = context.groups.get(request.groupId);
  if (classic === undefined) return undefined;
  const group = upgrade(context, classic, request.instanceId);
  if (!(group instanceof ConsumerGroup)) return group;
  resumeMembers(context, group);
  return undefined;
}

function checkPattern(context: ConsumerContext, group: ConsumerGroup | undefined, source: string): Refusal | undefined {
  if (source === '' || group?.subscriptions.patterns.has(source) === true) return undefined;
  const errorMessage = context.patternMatcher.faultOf(source);
  return errorMessage === undefined ? undefined : { errorCode: ErrorCode.INVALID_REGULAR_EXPRESSION, errorMessage };
}

/** The same object if nothing has changed. */
function profileOf(old: ConsumerProfile, request: Request, { clientId, clientHost }: JoiningClient): ConsumerProfile {
  const { subscribedTopicNames, rebalanceTimeoutMs } = request;
  const profile: ConsumerProfile = {
    instanceId: request.instanceId ?? old.instanceId,
    rackId: request.rackId ?? old.rackId,
    clientId,
    clientHost: `/${clientHost}`,
    topicNames: subscribedTopicNames === null ? old.topicNames : topicNamesOf(subscribedTopicNames),
    pattern: request.subscribedTopicRegex ?? old.pattern,
    rebalanceTimeoutMs:
      rebalanceTimeoutMs === UNCHANGED_TIMEOUT ? old.rebalanceTimeoutMs : Math.max(0, rebalanceTimeoutMs),
    assignor: request.serverAssignor ?? old.assignor,
    classic: null,
  };
  const fields = Object.keys(profile) as (keyof ConsumerProfile)[];
  const isSame = fields.every((field) => field === 'topicNames' || profile[field] === old[field]);
  return isSame && subscribeAlike(profile, old) ? old : profile;
}

function advance(
  context: ConsumerContext,
  group: ConsumerGroup,
  applicant: Applicant,
  request: Request,
): Reply | ErrorCode {
  if (!hasRoomFor(context, group, applicant)) return GROUP_IS_FULL;
  const before = group.members.get(applicant.memberId)?.progress;
  const member = enrol(context, group, applicant);
  if (typeof member === 'number') return member === ErrorCode.GROUP_MAX_SIZE_REACHED ? GROUP_IS_FULL : member;

  const { progress, profile } = member;
  if (progress.stage !== Stage.REVOKING) clearDeadline(member);
  else if (progress !== before) startDeadline(context, group, member);

  const { heartbeatIntervalMs } = groupPolicyOf(context.imageSource.image, context.settings, group.id);
  const isNews = before === undefined || startsAfresh(request) || !areSame(before.assigned, progress.assigned);
  return {
    memberId: member.id,
    memberEpoch: progress.epoch,
    heartbeatIntervalMs: group.subscriptions.isUnmatched(profile.pattern)
      ? Math.min(heartbeatIntervalMs, MATCHING_INTERVAL_MS)
      : heartbeatIntervalMs,
    assignment: isNews ? { topicPartitions: listOf(progress.assigned) } : null,
  };
}

/** A client sends every field when it joins, and after any failure. So a lost reply is made up for. */
function startsAfresh(request: Request): boolean {
  const subscribes = request.subscribedTopicNames !== null || request.subscribedTopicRegex !== null;
  return subscribes && request.rebalanceTimeoutMs !== UNCHANGED_TIMEOUT && request.topicPartitions !== null;
}

function leave(
  context: ConsumerContext,
  group: ConsumerGroup,
  member: ConsumerMember,
  memberEpoch: number,
): Reply | ErrorCode {
  const value = { ...member.progress, epoch: AWAY, revoking: NOTHING };
  const errorCode =
    memberEpoch === LEAVING
      ? removeMembers(context, group, new Set([member]))
      : context.write({ records: [{ type: 'member-progress', groupId: group.id, memberId: member.id, value }] });
  if (errorCode !== ErrorCode.NONE) return errorCode;
  clearDeadline(member);
  return { memberId: member.id, memberEpoch };
}
