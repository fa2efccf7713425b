import { quoted } from '../../base/settings/quoted';
import type { ConsumerGroupHeartbeatRequest } from '../../protocol/apis/consumer-group-heartbeat';
import { ErrorCode } from '../../protocol/error-codes';
import { MAX_NAME_LENGTH } from '../classic-group/admission';
import type { GroupSettings } from '../group-settings';
import { AWAY, JOINING } from './consumer-record';

export const UNCHANGED_TIMEOUT = -1;
const FIRST_VERSION_WITH_CLIENTS_MEMBER_ID = 1;

export interface Refusal {
  readonly errorCode: ErrorCode;
  readonly errorMessage: string;
}

export const GROUP_IS_FULL: Refusal = {
  errorCode: ErrorCode.GROUP_MAX_SIZE_REACHED,
  errorMessage: 'The group is at group.consumer.max.size, or groups take all of millrace.groups.max.bytes.',
};

/** What can be judged without the group. */
export function checkHeartbeat(
  request: ConsumerGroupHeartbeatRequest,
  apiVersion: number,
  { groupConsumerAssignors }: GroupSettings,
): Refusal | undefined {
  const errorMessage = faultOfNames(request, apiVersion) ?? faultOfEpoch(request);
  if (errorMessage !== undefined) return { errorCode: ErrorCode.INVALID_REQUEST, errorMessage };
  const { serverAssignor } = request;
  if (serverAssignor === null || groupConsumerAssignors.some((name) => name === serverAssignor)) return undefined;
  return {
    errorCode: ErrorCode.UNSUPPORTED_ASSIGNOR,
    errorMessage: `There is no assignor ${quoted(serverAssignor)}. The broker has ${groupConsumerAssignors.join(' and ')}.`,
  };
}

function faultOfNames(request: ConsumerGroupHeartbeatRequest, apiVersion: number): string | undefined {
  const isGivenAnId = request.memberId === '' && request.memberEpoch === JOINING;
  const names = {
    'group id': request.groupId,
    'member id': isGivenAnId && apiVersion < FIRST_VERSION_WITH_CLIENTS_MEMBER_ID ? null : request.memberId,
    'instance id': request.instanceId,
    rack: request.rackId,
  };
  for (const [kind, name] of Object.entries(names)) {
    if (name?.trim() === '') return `The ${kind} is blank.`;
    if ((name?.length ?? 0) > MAX_NAME_LENGTH) return `The ${kind} has more than ${MAX_NAME_LENGTH} characters.`;
  }
  const isAnyTooLong = request.subscribedTopicNames?.some((name) => name.length > MAX_NAME_LENGTH) === true;
  return isAnyTooLong ? `A topic's name has more than ${MAX_NAME_LENGTH} characters.` : undefined;
}

function faultOfEpoch(request: ConsumerGroupHeartbeatRequest): string | undefined {
  const { memberEpoch } = request;
  if (memberEpoch < AWAY) return `${memberEpoch} is not a member epoch.`;
  if (memberEpoch === AWAY && request.instanceId === null) return 'Only a static member can leave for a while.';
  if (memberEpoch !== JOINING) return undefined;
  if (request.rebalanceTimeoutMs === UNCHANGED_TIMEOUT) return 'A member that joins must give its rebalance timeout.';
  if (request.topicPartitions?.length !== 0) return 'A member that joins must give an empty list of partitions.';
  const subscribes = request.subscribedTopicNames !== null || request.subscribedTopicRegex !== null;
  return subscribes ? undefined : 'A member that joins must give topics or a pattern.';
}
