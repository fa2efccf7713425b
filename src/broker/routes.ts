import type { ControllerApi } from '../controller/controller-api';
import type { GroupCoordinator } from '../coordinator/group-coordinator';
import type { ImageSource } from '../metadata/cluster-image';
import type { Host } from '../ports/host';
import { alterConfigsApi } from '../protocol/apis/alter-configs';
import { alterPartitionReassignmentsApi } from '../protocol/apis/alter-partition-reassignments';
import { apiVersionsApi } from '../protocol/apis/api-versions';
import { createPartitionsApi } from '../protocol/apis/create-partitions';
import { createTopicsApi } from '../protocol/apis/create-topics';
import { deleteGroupsApi } from '../protocol/apis/delete-groups';
import { deleteRecordsApi } from '../protocol/apis/delete-records';
import { deleteTopicsApi } from '../protocol/apis/delete-topics';
import { describeClusterApi } from '../protocol/apis/describe-cluster';
import { describeConfigsApi } from '../protocol/apis/describe-configs';
import { describeGroupsApi } from '../protocol/apis/describe-groups';
import { describeLogDirsApi } from '../protocol/apis/describe-log-dirs';
import { describeTopicPartitionsApi } from '../protocol/apis/describe-topic-partitions';
import { electLeadersApi } from '../protocol/apis/elect-leaders';
import { fetchApi } from '../protocol/apis/fetch';
import { findCoordinatorApi } from '../protocol/apis/find-coordinator';
import { heartbeatApi } from '../protocol/apis/heartbeat';
import { incrementalAlterConfigsApi } from '../protocol/apis/incremental-alter-configs';
import { initProducerIdApi } from '../protocol/apis/init-producer-id';
import { joinGroupApi } from '../protocol/apis/join-group';
import { leaveGroupApi } from '../protocol/apis/leave-group';
import { listGroupsApi } from '../protocol/apis/list-groups';
import { listOffsetsApi } from '../protocol/apis/list-offsets';
import { listPartitionReassignmentsApi } from '../protocol/apis/list-partition-reassignments';
import { metadataApi } from '../protocol/apis/metadata';
import { offsetCommitApi } from '../protocol/apis/offset-commit';
import { offsetDeleteApi } from '../protocol/apis/offset-delete';
import { offsetFetchApi } from '../protocol/apis/offset-fetch';
import { offsetForLeaderEpochApi } from '../protocol/apis/offset-for-leader-epoch';
import { produceApi } from '../protocol/apis/produce';
import { syncGroupApi } from '../protocol/apis/sync-group';
import { BatchValidator } from '../protocol/records/batch-validator';
import type { Api, RequestOf, ResponseInputOf } from '../protocol/schema/api';
import type { Leaders } from '../replication/local-replicas';
import { RefusedBatches } from '../replication/refused-batches';
import type { RequestContext } from '../rpc/request-context';
import { simpleRoute, type Route } from '../rpc/route';
import type { LogStore } from '../storage/log-store';
import { FetchReplyBuilder } from './fetch/fetch-reply';
import { FetchSessions } from './fetch/fetch-sessions';
import { handleAlterConfigs } from './handlers/alter-configs';
import { handleAlterPartitionReassignments } from './handlers/alter-partition-reassignments';
import { handleApiVersions, unsupportedApiVersionsResponse } from './handlers/api-versions';
import { handleCreatePartitions } from './handlers/create-partitions';
import { handleCreateTopics } from './handlers/create-topics';
import { handleDeleteGroups } from './handlers/delete-groups';
import { handleDeleteRecords } from './handlers/delete-records';
import { handleDeleteTopics } from './handlers/delete-topics';
import { handleDescribeCluster } from './handlers/describe-cluster';
import { handleDescribeConfigs } from './handlers/describe-configs';
import { handleDescribeGroups } from './handlers/describe-groups';
import { handleDescribeLogDirs } from './handlers/describe-log-dirs';
import { handleDescribeTopicPartitions } from './handlers/describe-topic-partitions';
import { handleElectLeaders } from './handlers/elect-leaders';
import { handleFetch } from './handlers/fetch';
import { handleFindCoordinator } from './handlers/find-coordinator';
import { handleHeartbeat } from './handlers/heartbeat';
import { handleIncrementalAlterConfigs } from './handlers/incremental-alter-configs';
import { handleInitProducerId } from './handlers/init-producer-id';
import { handleJoinGroup } from './handlers/join-group';
import { handleLeaveGroup } from './handlers/leave-group';
import { handleListGroups } from './handlers/list-groups';
import { handleListOffsets } from './handlers/list-offsets';
import { handleListPartitionReassignments } from './handlers/list-partition-reassignments';
import { handleMetadata } from './handlers/metadata';
import { handleOffsetCommit } from './handlers/offset-commit';
import { handleOffsetDelete } from './handlers/offset-delete';
import { handleOffsetFetch } from './handlers/offset-fetch';
import { handleOffsetForLeaderEpoch } from './handlers/offset-for-leader-epoch';
import { handleProduce } from './handlers/produce';
import { handleSyncGroup } from './handlers/sync-group';
import type { ProducerIds } from './producer-ids';
import type { LiveSettings } from './settings/live-settings';
import type { TopicAutoCreation } from './topic-auto-creation';

export interface BrokerParts {
  readonly settings: LiveSettings;
  readonly cluster: ImageSource;
  readonly controller: ControllerApi;
  readonly logs: LogStore;
  readonly leaders: Leaders;
  readonly groups: GroupCoordinator;
  readonly producerIds: ProducerIds;
  readonly autoCreation: TopicAutoCreation;
}

/** The dispatch table. ApiVersions advertises exactly what is in it. */
export function brokerRoutes(broker: BrokerParts, host: Host): Route[] {
  const { clock } = host;
  const { fetchMaxBytes, maxIncrementalFetchSessionCacheSlots } = broker.settings.broker;
  const servedApis: Api[] = [];
  // Each handler's own signature says which few of these it may use.
  const parts = {
    ...broker,
    clock,
    servedApis,
    fetchMaxBytes,
    validator: new BatchValidator(host),
    refusedBatches: new RefusedBatches(clock),
    sessions: new FetchSessions(maxIncrementalFetchSessionCacheSlots, host),
    replies: new FetchReplyBuilder(),
    isOffline: (topicId: string, partition: number) => broker.logs.get(topicId, partition)?.isOffline === true,
  };
  const route = <A extends Api>(
    api: A,
    handler: (
      handlerParts: typeof parts,
      request: RequestOf<A>,
      context: RequestContext,
    ) => ResponseInputOf<A> | Promise<ResponseInputOf<A>>,
  ): Route<A> => simpleRoute(api, (request, context) => handler(parts, request, context));

  const produce: Route<typeof produceApi> = {
    api: produceApi,
    overlaps: true,
    handle: (request, exchange) => handleProduce(parts, request, exchange),
  };
  const fetch: Route<typeof fetchApi> = {
    api: fetchApi,
    handle: (request, exchange) => handleFetch(parts, request, exchange),
  };
  const routes: Route[] = [
    produce,
    fetch,
    { ...route(apiVersionsApi, handleApiVersions), unsupportedVersionResponse: unsupportedApiVersionsResponse },
    route(metadataApi, handleMetadata),
    route(listOffsetsApi, handleListOffsets),
    route(offsetForLeaderEpochApi, handleOffsetForLeaderEpoch),
    route(initProducerIdApi, handleInitProducerId),
    route(findCoordinatorApi, handleFindCoordinator),
    route(joinGroupApi, handleJoinGroup),
    route(syncGroupApi, handleSyncGroup),
    route(heartbeatApi, handleHeartbeat),
    route(leaveGroupApi, handleLeaveGroup),
    route(offsetCommitApi, handleOffsetCommit),
    route(offsetFetchApi, handleOffsetFetch),
    route(offsetDeleteApi, handleOffsetDelete),
    route(describeGroupsApi, handleDescribeGroups),
    route(listGroupsApi, handleListGroups),
    route(deleteGroupsApi, handleDeleteGroups),
    route(createTopicsApi, handleCreateTopics),
    route(deleteTopicsApi, handleDeleteTopics),
    route(createPartitionsApi, handleCreatePartitions),
    route(electLeadersApi, handleElectLeaders),
    route(alterPartitionReassignmentsApi, handleAlterPartitionReassignments),
    route(listPartitionReassignmentsApi, handleListPartitionReassignments),
    route(deleteRecordsApi, handleDeleteRecords),
    route(describeConfigsApi, handleDescribeConfigs),
    route(alterConfigsApi, handleAlterConfigs),
    route(incrementalAlterConfigsApi, handleIncrementalAlterConfigs),
    route(describeClusterApi, handleDescribeCluster),
    route(describeLogDirsApi, handleDescribeLogDirs),
    route(describeTopicPartitionsApi, handleDescribeTopicPartitions),
  ];
  servedApis.push(...routes.map(({ api }) => api).sort((left, right) => left.key - right.key));
  return routes;
}
