import { alterPartitionReassignmentsApi } from '../../../protocol/apis/alter-partition-reassignments';
import { describeLogDirsApi } from '../../../protocol/apis/describe-log-dirs';
import { electLeadersApi } from '../../../protocol/apis/elect-leaders';
import { listConfigResourcesApi } from '../../../protocol/apis/list-config-resources';
import { listPartitionReassignmentsApi } from '../../../protocol/apis/list-partition-reassignments';
import { ErrorCode } from '../../../protocol/error-codes';
import type { Api } from '../../../protocol/schema/api';
import { FIRST_VERSION_WITH_ERROR_CODE } from '../../handlers/elect-leaders';
import { clusterDenial } from '../denials';
import { gate, type Gate } from './gate';

const DENIED = { errorCode: ErrorCode.CLUSTER_AUTHORIZATION_FAILED };

export const CLUSTER_GATES: readonly Gate[] = [
  gate(describeLogDirsApi, (rights) => (rights.onCluster('DESCRIBE') ? undefined : DENIED)),
  gate(listConfigResourcesApi, (rights) => (rights.onCluster('DESCRIBE_CONFIGS') ? undefined : DENIED)),
  gate(listPartitionReassignmentsApi, (rights) =>
    rights.onCluster('DESCRIBE') ? undefined : clusterDenial('DESCRIBE'),
  ),
  gate(alterPartitionReassignmentsApi, (rights, { topics }) => {
    if (rights.onCluster('ALTER')) return undefined;
    const denial = clusterDenial('ALTER');
    const responses = topics.map(({ name, partitions }) => ({
      name,
      partitions: partitions.map(({ partitionIndex }) => ({ partitionIndex, ...denial })),
    }));
    return { ...denial, responses };
  }),
  gate(electLeadersApi, (rights, { topicPartitions }, version) => {
    if (rights.onCluster('ALTER')) return undefined;
    const denial = clusterDenial('ALTER');
    const replicaElectionResults = (topicPartitions ?? []).map(({ topic, partitions }) => ({
      topic,
      partitionResult: partitions.map((partitionId) => ({ partitionId, ...denial })),
    }));
    return { ...(version >= FIRST_VERSION_WITH_ERROR_CODE && DENIED), replicaElectionResults };
  }),
];

/** For any request that only brokers send. Each has an `errorCode` in its reply. */
export function brokersOnly(api: Api): Gate {
  return gate(api, (rights) => (rights.onCluster('CLUSTER_ACTION') ? undefined : DENIED));
}
