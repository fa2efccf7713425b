import { alterConfigsApi } from '../../src/protocol/apis/alter-configs';
import { apiVersionsApi } from '../../src/protocol/apis/api-versions';
import { createPartitionsApi } from '../../src/protocol/apis/create-partitions';
import { createTopicsApi } from '../../src/protocol/apis/create-topics';
import { deleteGroupsApi } from '../../src/protocol/apis/delete-groups';
import { deleteRecordsApi } from '../../src/protocol/apis/delete-records';
import { deleteTopicsApi } from '../../src/protocol/apis/delete-topics';
import { describeClusterApi } from '../../src/protocol/apis/describe-cluster';
import { describeConfigsApi } from '../../src/protocol/apis/describe-configs';
import { describeGroupsApi } from '../../src/protocol/apis/describe-groups';
import { describeLogDirsApi } from '../../src/protocol/apis/describe-log-dirs';
import { describeTopicPartitionsApi } from '../../src/protocol/apis/describe-topic-partitions';
import { fetchApi } from '../../src/protocol/apis/fetch';
import { findCoordinatorApi } from '../../src/protocol/apis/find-coordinator';
import { heartbeatApi } from '../../src/protocol/apis/heartbeat';
import { incrementalAlterConfigsApi } from '../../src/protocol/apis/incremental-alter-configs';
import { initProducerIdApi } from '../../src/protocol/apis/init-producer-id';
import { joinGroupApi } from '../../src/protocol/apis/join-group';
import { leaveGroupApi } from '../../src/protocol/apis/leave-group';
import { listGroupsApi } from '../../src/protocol/apis/list-groups';
import { listOffsetsApi } from '../../src/protocol/apis/list-offsets';
import { metadataApi } from '../../src/protocol/apis/metadata';
import { offsetCommitApi } from '../../src/protocol/apis/offset-commit';
import { offsetDeleteApi } from '../../src/protocol/apis/offset-delete';
import { offsetFetchApi } from '../../src/protocol/apis/offset-fetch';
import { offsetForLeaderEpochApi } from '../../src/protocol/apis/offset-for-leader-epoch';
import { produceApi } from '../../src/protocol/apis/produce';
import { syncGroupApi } from '../../src/protocol/apis/sync-group';
import type { Api } from '../../src/protocol/schema/api';

/** In the order of their keys. */
export const allApis: readonly Api[] = [
  produceApi,
  fetchApi,
  listOffsetsApi,
  metadataApi,
  offsetCommitApi,
  offsetFetchApi,
  findCoordinatorApi,
  joinGroupApi,
  heartbeatApi,
  leaveGroupApi,
  syncGroupApi,
  describeGroupsApi,
  listGroupsApi,
  apiVersionsApi,
  createTopicsApi,
  deleteTopicsApi,
  deleteRecordsApi,
  initProducerIdApi,
  offsetForLeaderEpochApi,
  describeConfigsApi,
  alterConfigsApi,
  describeLogDirsApi,
  createPartitionsApi,
  deleteGroupsApi,
  incrementalAlterConfigsApi,
  offsetDeleteApi,
  describeClusterApi,
  describeTopicPartitionsApi,
];

export function versionsOf(api: { minVersion: number; maxVersion: number }): number[] {
  return Array.from({ length: api.maxVersion - api.minVersion + 1 }, (_, index) => api.minVersion + index);
}
