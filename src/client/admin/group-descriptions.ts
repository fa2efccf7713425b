import { consumerGroupDescribeApi } from '../../protocol/apis/consumer-group-describe';
import { describeGroupsApi } from '../../protocol/apis/describe-groups';
import { listGroupsApi } from '../../protocol/apis/list-groups';
import { CONSUMER_PROTOCOL_TYPE, decodeAssignment, decodeSubscribedTopics } from '../../protocol/consumer-protocol';
import { ErrorCode } from '../../protocol/error-codes';
import type { Outcome } from '../api/admin';
import type { GroupDescription, GroupListing, GroupMember, GroupState, GroupType } from '../api/admin-groups';
import type { Optional, TopicPartition } from '../api/common';
import { checkChoice } from '../arguments';
import { hasCode } from '../client-error';
import type { BrokerLink } from '../cluster/broker-link';
import { checkFilter, checkIds } from './admin-arguments';
import type { Call } from './call';
import { runErrand, type Reply } from './errand';
import { askEveryBroker, onceEach } from './every-broker';
import { valuesOf } from './outcomes';
import { brokerIdAt, toCoordinators } from './routes';
import { flatPartitions } from './selection';

const STATES: readonly GroupState[] = [
  'Empty',
  'PreparingRebalance',
  'CompletingRebalance',
  'Assigning',
  'Reconciling',
  'Stable',
  'NotReady',
  'Dead',
];
const TYPES: readonly GroupType[] = ['classic', 'consumer', 'share', 'streams'];
const CLASSIC_MEMBER = 0;
/** What ConsumerGroupDescribe says of a group that may be a classic one. */
const NO_CONSUMER_GROUP: readonly number[] = [ErrorCode.GROUP_ID_NOT_FOUND, ErrorCode.UNSUPPORTED_VERSION];

export async function listGroups(
  call: Call,
  { states, types }: Optional<{ states: readonly GroupState[]; types: readonly GroupType[] }>,
): Promise<GroupListing[]> {
  const request = {
    statesFilter: checkFilter(call.name, 'states', states, (each) => checkChoice(call.name, 'a state', each, STATES)),
    typesFilter: checkFilter(call.name, 'types', types, (each) => checkChoice(call.name, 'a type', each, TYPES)),
  };
  const outcomes = await askEveryBroker(call, 'list the groups of', async (link, coordinatorId) => {
    const { errorCode, groups } = await link.request(listGroupsApi, request);
    const value = groups.map(({ groupId, groupType, groupState, protocolType }) => ({
      groupId,
      type: (groupType.toLowerCase() || 'classic') as GroupType,
      state: groupState as GroupState,
      protocolType,
      coordinatorId,
    }));
    return { errorCode, value };
  });
  return valuesOf(onceEach(outcomes, ({ groupId }) => groupId));
}

export async function describeGroups(call: Call, groupIds: readonly string[]): Promise<GroupDescription[]> {
  return valuesOf(await findGroups(call, checkIds(call.name, 'groupIds', groupIds)));
}

export function findGroups(call: Call, groupIds: readonly string[]): Promise<Outcome<GroupDescription>[]> {
  return runErrand(call, groupIds, {
    doing: 'describe group',
    nameOf: String,
    route: toCoordinators('group'),
    async ask(link, asked: string[]) {
      const coordinatorId = brokerIdAt(call, link);
      const replies = await describeConsumerGroups(link, asked, coordinatorId).catch((error: unknown) => {
        if (hasCode(error, 'UNSUPPORTED_VERSION')) return [];
        throw error;
      });
      const answered = replies.filter(({ errorCode }) => !NO_CONSUMER_GROUP.includes(errorCode));
      const names = new Set(answered.map(({ name }) => name));
      const others = asked.filter((groupId) => !names.has(groupId));
      return others.length === 0
        ? answered
        : [...answered, ...(await describeClassicGroups(link, others, coordinatorId))];
    },
  });
}

async function describeConsumerGroups(
  link: BrokerLink,
  groupIds: readonly string[],
  coordinatorId: number,
): Promise<Reply<GroupDescription>[]> {
  const flat = (held: { topicPartitions: { topicName: string; partitions: number[] }[] }): TopicPartition[] =>
    flatPartitions(held.topicPartitions.map(({ topicName, partitions }) => ({ topic: topicName, partitions })));
  const { groups } = await link.request(consumerGroupDescribeApi, { groupIds });
  return groups.map(({ groupId, errorCode, errorMessage, ...group }) => {
    const members = group.members.map((member): GroupMember => ({
      memberId: member.memberId,
      instanceId: member.instanceId,
      clientId: member.clientId,
      clientHost: member.clientHost,
      protocol: member.memberType === CLASSIC_MEMBER ? 'classic' : 'consumer',
      topics: member.subscribedTopicNames,
      assignment: flat(member.assignment),
      topicPattern: member.subscribedTopicRegex || null,
      memberEpoch: member.memberEpoch,
      targetAssignment: flat(member.targetAssignment),
    }));
    const value: GroupDescription = {
      groupId,
      type: 'consumer',
      state: group.groupState as GroupState,
      protocolType: CONSUMER_PROTOCOL_TYPE,
      coordinatorId,
      assignor: group.assignorName || null,
      groupEpoch: group.groupEpoch,
      targetAssignmentEpoch: group.assignmentEpoch,
      members,
    };
    return { name: groupId, errorCode, errorMessage, value };
  });
}

async function describeClassicGroups(
  link: BrokerLink,
  groupIds: readonly string[],
  coordinatorId: number,
): Promise<Reply<GroupDescription>[]> {
  const { groups } = await link.request(describeGroupsApi, { groups: groupIds });
  return groups.map(({ groupId, errorCode, errorMessage, protocolType, ...group }) => {
    const hasConsumers = protocolType === CONSUMER_PROTOCOL_TYPE;
    const members = group.members.map((member): GroupMember => ({
      memberId: member.memberId,
      instanceId: member.groupInstanceId,
      clientId: member.clientId,
      clientHost: member.clientHost,
      protocol: 'classic',
      topics: hasConsumers ? (decodeSubscribedTopics(member.memberMetadata) ?? []) : [],
      assignment: hasConsumers ? flatPartitions(decodeAssignment(member.memberAssignment)?.assigned ?? []) : [],
      topicPattern: null,
      memberEpoch: null,
      targetAssignment: null,
    }));
    const value: GroupDescription = {
      groupId,
      type: 'classic',
      state: group.groupState as GroupState,
      protocolType,
      coordinatorId,
      assignor: group.protocolData || null,
      groupEpoch: null,
      targetAssignmentEpoch: null,
      members,
    };
    // Before version 6, a group that doesn't exist is described as dead.
    const isMissing = errorCode === ErrorCode.NONE && value.state === 'Dead';
    return { name: groupId, errorCode: isMissing ? ErrorCode.GROUP_ID_NOT_FOUND : errorCode, errorMessage, value };
  });
}
