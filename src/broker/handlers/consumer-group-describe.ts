import { quoted } from '../../base/settings/quoted';
import type { GroupCoordinator } from '../../coordinator/group-coordinator';
import type {
  ConsumerGroupDescribeRequest,
  ConsumerGroupDescribeResponseInput,
  DescribedConsumerGroup,
} from '../../protocol/apis/consumer-group-describe';
import { ErrorCode } from '../../protocol/error-codes';
import { GROUP_OPERATIONS } from '../authorized-operations';

export async function handleConsumerGroupDescribe(
  parts: { groups: Pick<GroupCoordinator, 'answerEach' | 'describeConsumerGroup'> },
  request: ConsumerGroupDescribeRequest,
): Promise<ConsumerGroupDescribeResponseInput> {
  const operations = request.includeAuthorizedOperations ? { authorizedOperations: GROUP_OPERATIONS } : {};
  const describe = async (groupId: string): Promise<DescribedConsumerGroup> => {
    if (groupId === '') return { errorCode: ErrorCode.INVALID_GROUP_ID };
    const description = await parts.groups.describeConsumerGroup(groupId);
    if (typeof description !== 'number') return { ...description, ...operations };
    if (description !== ErrorCode.GROUP_ID_NOT_FOUND) return { groupId, errorCode: description };
    // Admin clients answer this by trying DescribeGroups.
    const errorMessage = `There is no group ${quoted(groupId)} of the consumer protocol.`;
    return { groupId, errorCode: description, errorMessage };
  };
  // As in Kafka, the answer that names no group comes first.
  const groupIds = new Set([...request.groupIds.filter((groupId) => groupId === ''), ...request.groupIds]);
  return { groups: await parts.groups.answerEach([...groupIds], describe) };
}
