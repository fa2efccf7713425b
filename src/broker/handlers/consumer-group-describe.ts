import { quoted } from '../../base/settings/quoted';
import type { GroupCoordinator } from '../../coordinator/group-coordinator';
import type {
  ConsumerGroupDescribeRequest,
  ConsumerGroupDescribeResponseInput,
  DescribedConsumerGroup,
} from '../../protocol/apis/consumer-group-describe';
import { ErrorCode } from '../../protocol/error-codes';
import type { RequestContext } from '../../rpc/request-context';
import { groupDenial, topicDenial } from '../authorization/denials';
import { rightsOf, type AuthorizerPart, type Rights } from '../authorization/rights';

export async function handleConsumerGroupDescribe(
  parts: AuthorizerPart & { groups: Pick<GroupCoordinator, 'answerEach' | 'describeConsumerGroup'> },
  request: ConsumerGroupDescribeRequest,
  context: RequestContext,
): Promise<ConsumerGroupDescribeResponseInput> {
  const rights = rightsOf(parts, context);
  const describe = async (groupId: string): Promise<DescribedConsumerGroup> => {
    if (!rights.onGroup('DESCRIBE', groupId)) return { groupId, ...groupDenial('DESCRIBE') };
    if (groupId === '') return { errorCode: ErrorCode.INVALID_GROUP_ID };
    const description = await parts.groups.describeConsumerGroup(groupId);
    if (typeof description !== 'number') {
      if (!seesTopicsOf(description, rights)) return { groupId, ...topicDenial('DESCRIBE') };
      if (!request.includeAuthorizedOperations) return description;
      return { ...description, authorizedOperations: rights.groupOperations(groupId) };
    }
    if (description !== ErrorCode.GROUP_ID_NOT_FOUND) return { groupId, errorCode: description };
    // Admin clients answer this by trying DescribeGroups.
    const errorMessage = `There is no group ${quoted(groupId)} of the consumer protocol.`;
    return { groupId, errorCode: description, errorMessage };
  };
  // As in Kafka, the answer that names no group comes first.
  const groupIds = new Set([...request.groupIds.filter((groupId) => groupId === ''), ...request.groupIds]);
  return { groups: await parts.groups.answerEach([...groupIds], describe) };
}

function seesTopicsOf({ members = [] }: DescribedConsumerGroup, rights: Rights): boolean {
  return members
    .flatMap(({ assignment, targetAssignment }) => [assignment, targetAssignment])
    .flatMap((assignment) => assignment?.topicPartitions ?? [])
    .every(({ topicName = '' }) => rights.onTopic('DESCRIBE', topicName));
}
