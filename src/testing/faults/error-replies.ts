import { addOffsetsToTxnApi } from '../../protocol/apis/add-offsets-to-txn';
import { addPartitionsToTxnApi } from '../../protocol/apis/add-partitions-to-txn';
import { alterClientQuotasApi } from '../../protocol/apis/alter-client-quotas';
import { alterConfigsApi } from '../../protocol/apis/alter-configs';
import { alterPartitionReassignmentsApi } from '../../protocol/apis/alter-partition-reassignments';
import { alterUserScramCredentialsApi } from '../../protocol/apis/alter-user-scram-credentials';
import { apiVersionsApi } from '../../protocol/apis/api-versions';
import { consumerGroupDescribeApi } from '../../protocol/apis/consumer-group-describe';
import { consumerGroupHeartbeatApi } from '../../protocol/apis/consumer-group-heartbeat';
import { createAclsApi } from '../../protocol/apis/create-acls';
import { createPartitionsApi } from '../../protocol/apis/create-partitions';
import { createTopicsApi } from '../../protocol/apis/create-topics';
import { deleteAclsApi } from '../../protocol/apis/delete-acls';
import { deleteGroupsApi } from '../../protocol/apis/delete-groups';
import { deleteRecordsApi } from '../../protocol/apis/delete-records';
import { deleteTopicsApi } from '../../protocol/apis/delete-topics';
import { describeAclsApi } from '../../protocol/apis/describe-acls';
import { describeClientQuotasApi } from '../../protocol/apis/describe-client-quotas';
import { describeClusterApi } from '../../protocol/apis/describe-cluster';
import { describeConfigsApi } from '../../protocol/apis/describe-configs';
import { describeGroupsApi } from '../../protocol/apis/describe-groups';
import { describeLogDirsApi } from '../../protocol/apis/describe-log-dirs';
import { describeProducersApi } from '../../protocol/apis/describe-producers';
import { describeTopicPartitionsApi } from '../../protocol/apis/describe-topic-partitions';
import { describeTransactionsApi } from '../../protocol/apis/describe-transactions';
import { describeUserScramCredentialsApi } from '../../protocol/apis/describe-user-scram-credentials';
import { electLeadersApi } from '../../protocol/apis/elect-leaders';
import { endTxnApi } from '../../protocol/apis/end-txn';
import { fetchApi } from '../../protocol/apis/fetch';
import { findCoordinatorApi } from '../../protocol/apis/find-coordinator';
import { heartbeatApi } from '../../protocol/apis/heartbeat';
import { incrementalAlterConfigsApi } from '../../protocol/apis/incremental-alter-configs';
import { initProducerIdApi } from '../../protocol/apis/init-producer-id';
import { joinGroupApi } from '../../protocol/apis/join-group';
import { leaveGroupApi } from '../../protocol/apis/leave-group';
import { listConfigResourcesApi } from '../../protocol/apis/list-config-resources';
import { listGroupsApi } from '../../protocol/apis/list-groups';
import { listOffsetsApi } from '../../protocol/apis/list-offsets';
import { listPartitionReassignmentsApi } from '../../protocol/apis/list-partition-reassignments';
import { listTransactionsApi } from '../../protocol/apis/list-transactions';
import { offsetCommitApi } from '../../protocol/apis/offset-commit';
import { offsetDeleteApi } from '../../protocol/apis/offset-delete';
import { offsetFetchApi } from '../../protocol/apis/offset-fetch';
import { offsetForLeaderEpochApi } from '../../protocol/apis/offset-for-leader-epoch';
import { produceApi } from '../../protocol/apis/produce';
import { saslAuthenticateApi } from '../../protocol/apis/sasl-authenticate';
import { saslHandshakeApi } from '../../protocol/apis/sasl-handshake';
import { syncGroupApi } from '../../protocol/apis/sync-group';
import { txnOffsetCommitApi } from '../../protocol/apis/txn-offset-commit';
import { writeTxnMarkersApi } from '../../protocol/apis/write-txn-markers';
import { ErrorCode } from '../../protocol/error-codes';
import type { Api, RequestOf, ResponseInputOf } from '../../protocol/schema/api';

type ErrorReply<A extends Api = Api> = (
  request: RequestOf<A>,
  errorCode: number,
  version: number,
) => ResponseInputOf<A>;

const NO_RECORDS = Buffer.alloc(0);

function failure<A extends Api>(api: A, reply: ErrorReply<A>): [string, ErrorReply] {
  return [api.name, reply];
}

function whole(_request: unknown, errorCode: number): { errorCode: number } {
  return { errorCode };
}

/** A reply names its items as the request did, and an encoder passes over the fields that it doesn't know. */
function marked<Item>(items: readonly Item[], errorCode: number): (Item & { errorCode: number })[] {
  return items.map((item) => ({ ...item, errorCode }));
}

function byPartition(
  topics: readonly { name: string; partitions: readonly { partitionIndex: number }[] }[],
  errorCode: number,
  others?: object,
): { name: string; partitions: { partitionIndex: number; errorCode: number }[] }[] {
  return topics.map((topic) => ({
    ...topic,
    partitions: topic.partitions.map(({ partitionIndex }) => ({ partitionIndex, errorCode, ...others })),
  }));
}

function byIndex(
  topics: readonly { name: string; partitionIndexes: readonly number[] }[],
  errorCode: number,
  others?: object,
): ReturnType<typeof byPartition> {
  const partitioned = topics.map(({ name, partitionIndexes }) => ({
    name,
    partitions: partitionIndexes.map((partitionIndex) => ({ partitionIndex })),
  }));
  return byPartition(partitioned, errorCode, others);
}

/** By API name: a reply that has the error wherever that version's clients look for one. Metadata needs the broker's help. */
export const ERROR_REPLIES: ReadonlyMap<string, ErrorReply> = new Map([
  failure(addOffsetsToTxnApi, whole),
  failure(addPartitionsToTxnApi, ({ transactions, v3AndBelowTopics }, partitionErrorCode) => {
    const results = (topics: typeof v3AndBelowTopics): { name: string; resultsByPartition: object[] }[] =>
      topics.map(({ name, partitions }) => ({
        name,
        resultsByPartition: partitions.map((partitionIndex) => ({ partitionIndex, partitionErrorCode })),
      }));
    return {
      resultsByTransaction: transactions.map(({ transactionalId, topics }) => ({
        transactionalId,
        topicResults: results(topics),
      })),
      resultsByTopicV3AndBelow: results(v3AndBelowTopics),
    };
  }),
  failure(alterClientQuotasApi, ({ entries }, errorCode) => ({ entries: marked(entries, errorCode) })),
  failure(alterConfigsApi, ({ resources }, errorCode) => ({ responses: marked(resources, errorCode) })),
  failure(alterPartitionReassignmentsApi, ({ topics }, errorCode) => ({
    errorCode,
    responses: byPartition(topics, errorCode),
  })),
  failure(alterUserScramCredentialsApi, ({ deletions, upsertions }, errorCode) => ({
    results: [...new Set([...deletions, ...upsertions].map(({ name }) => name))].map((user) => ({ user, errorCode })),
  })),
  failure(apiVersionsApi, whole),
  failure(consumerGroupDescribeApi, ({ groupIds }, errorCode) => ({
    groups: groupIds.map((groupId) => ({ groupId, errorCode })),
  })),
  failure(consumerGroupHeartbeatApi, whole),
  failure(createAclsApi, ({ creations }, errorCode) => ({ results: marked(creations, errorCode) })),
  failure(createPartitionsApi, ({ topics }, errorCode) => ({ results: marked(topics, errorCode) })),
  failure(createTopicsApi, ({ topics }, errorCode) => ({ topics: topics.map(({ name }) => ({ name, errorCode })) })),
  failure(deleteAclsApi, ({ filters }, errorCode) => ({ filterResults: marked(filters, errorCode) })),
  failure(deleteGroupsApi, ({ groupsNames }, errorCode) => ({
    results: groupsNames.map((groupId) => ({ groupId, errorCode })),
  })),
  failure(deleteRecordsApi, ({ topics }, errorCode) => ({
    topics: byPartition(topics, errorCode, { lowWatermark: -1 }),
  })),
  failure(deleteTopicsApi, ({ topics, topicNames }, errorCode) => ({
    responses: marked([...topics, ...topicNames.map((name) => ({ name }))], errorCode),
  })),
  failure(describeAclsApi, whole),
  failure(describeClientQuotasApi, whole),
  failure(describeClusterApi, whole),
  failure(describeConfigsApi, ({ resources }, errorCode) => ({ results: marked(resources, errorCode) })),
  failure(describeGroupsApi, ({ groups }, errorCode) => ({
    groups: groups.map((groupId) => ({ groupId, errorCode })),
  })),
  failure(describeLogDirsApi, (_, errorCode, version) => (version >= 3 ? { errorCode } : { results: [{ errorCode }] })),
  failure(describeProducersApi, ({ topics }, errorCode) => ({ topics: byIndex(topics, errorCode) })),
  failure(describeTopicPartitionsApi, ({ topics }, errorCode) => ({ topics: marked(topics, errorCode) })),
  failure(describeTransactionsApi, ({ transactionalIds }, errorCode) => ({
    transactionStates: transactionalIds.map((transactionalId) => ({ transactionalId, errorCode })),
  })),
  failure(describeUserScramCredentialsApi, whole),
  failure(electLeadersApi, ({ topicPartitions }, errorCode, version) => ({
    errorCode: version >= 1 ? errorCode : ErrorCode.NONE,
    replicaElectionResults: topicPartitions?.map(({ topic, partitions }) => ({
      topic,
      partitionResult: partitions.map((partitionId) => ({ partitionId, errorCode })),
    })),
  })),
  failure(endTxnApi, whole),
  failure(fetchApi, ({ topics }, errorCode) => ({
    responses: topics.map(({ topic, topicId, partitions }) => ({
      topic,
      topicId,
      partitions: partitions.map(({ partition }) => ({
        partitionIndex: partition,
        errorCode,
        highWatermark: -1,
        records: NO_RECORDS,
      })),
    })),
  })),
  failure(findCoordinatorApi, ({ coordinatorKeys }, errorCode, version) => {
    const nowhere = { errorCode, nodeId: -1, port: -1 };
    return version >= 4 ? { coordinators: coordinatorKeys.map((key) => ({ key, ...nowhere })) } : nowhere;
  }),
  failure(heartbeatApi, whole),
  failure(incrementalAlterConfigsApi, ({ resources }, errorCode) => ({ responses: marked(resources, errorCode) })),
  failure(initProducerIdApi, (_, errorCode) => ({ errorCode, producerEpoch: -1 })),
  failure(joinGroupApi, ({ memberId }, errorCode) => ({ errorCode, memberId })),
  failure(leaveGroupApi, whole),
  failure(listConfigResourcesApi, whole),
  failure(listGroupsApi, whole),
  failure(listOffsetsApi, ({ topics }, errorCode) => ({
    topics: topics.map(({ name, partitions }) => ({
      name,
      partitions: partitions.map(({ partitionIndex }) => ({ partitionIndex, errorCode })),
    })),
  })),
  failure(listPartitionReassignmentsApi, whole),
  failure(listTransactionsApi, whole),
  failure(offsetCommitApi, ({ topics }, errorCode) => ({ topics: byPartition(topics, errorCode) })),
  failure(offsetDeleteApi, whole),
  failure(offsetFetchApi, ({ groups, topics }, errorCode, version) => {
    if (version >= 8) return { groups: groups.map(({ groupId }) => ({ groupId, errorCode })) };
    return version >= 2 ? { errorCode } : { topics: byIndex(topics ?? [], errorCode, { committedOffset: -1n }) };
  }),
  failure(offsetForLeaderEpochApi, ({ topics }, errorCode) => ({
    topics: topics.map(({ topic, partitions }) => ({
      topic,
      partitions: partitions.map(({ partition }) => ({ partition, errorCode })),
    })),
  })),
  failure(produceApi, ({ topicData }, errorCode) => ({
    responses: topicData.map(({ name, topicId, partitionData }) => ({
      name,
      topicId,
      partitionResponses: partitionData.map(({ index }) => ({ index, errorCode, baseOffset: -1 })),
    })),
  })),
  failure(saslAuthenticateApi, whole),
  failure(saslHandshakeApi, whole),
  failure(syncGroupApi, whole),
  failure(txnOffsetCommitApi, ({ topics }, errorCode) => ({ topics: byPartition(topics, errorCode) })),
  failure(writeTxnMarkersApi, ({ markers }, errorCode) => ({
    markers: markers.map(({ producerId, topics }) => ({ producerId, topics: byIndex(topics, errorCode) })),
  })),
]);
