import { caller } from '../../../protocol/internal/internal-api';
import type { Api } from '../../../protocol/schema/api';
import { brokersOnly, CLUSTER_GATES } from './cluster-gates';
import type { Gate } from './gate';
import { GROUP_GATES } from './group-gates';
import { TRANSACTION_GATES } from './transaction-gates';

type Rule = Gate | 'open' | 'checked by its handler';

const OPEN = ['ApiVersions', 'SaslHandshake', 'SaslAuthenticate'];

/** Mostly because each topic, group or other resource in the request gets an answer of its own. */
const CHECKED_BY_HANDLER = [
  'AlterClientQuotas',
  'AlterConfigs',
  'AlterUserScramCredentials',
  'ConsumerGroupDescribe',
  'CreateAcls',
  'CreatePartitions',
  'CreateTopics',
  'DeleteAcls',
  'DeleteGroups',
  'DeleteRecords',
  'DeleteTopics',
  'DescribeAcls',
  'DescribeClientQuotas',
  'DescribeCluster',
  'DescribeConfigs',
  'DescribeGroups',
  'DescribeProducers',
  'DescribeTopicPartitions',
  'DescribeTransactions',
  'DescribeUserScramCredentials',
  'Fetch',
  'FindCoordinator',
  'IncrementalAlterConfigs',
  'ListGroups',
  'ListOffsets',
  'ListTransactions',
  'Metadata',
  'OffsetFetch',
  'OffsetForLeaderEpoch',
  'Produce',
];

const GATES = [...GROUP_GATES, ...TRANSACTION_GATES, ...CLUSTER_GATES];

/** Undefined for an API that nobody has given a rule. */
export function ruleOf(api: Api): Rule | undefined {
  if (api.request.caller === caller) return brokersOnly(api);
  if (OPEN.includes(api.name)) return 'open';
  return CHECKED_BY_HANDLER.includes(api.name) ? 'checked by its handler' : GATES.find((gate) => gate.api === api);
}
