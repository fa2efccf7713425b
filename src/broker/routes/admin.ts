import { alterConfigsApi } from '../../protocol/apis/alter-configs';
import { alterPartitionReassignmentsApi } from '../../protocol/apis/alter-partition-reassignments';
import { createPartitionsApi } from '../../protocol/apis/create-partitions';
import { createTopicsApi } from '../../protocol/apis/create-topics';
import { deleteTopicsApi } from '../../protocol/apis/delete-topics';
import { describeClusterApi } from '../../protocol/apis/describe-cluster';
import { describeConfigsApi } from '../../protocol/apis/describe-configs';
import { describeLogDirsApi } from '../../protocol/apis/describe-log-dirs';
import { describeTopicPartitionsApi } from '../../protocol/apis/describe-topic-partitions';
import { electLeadersApi } from '../../protocol/apis/elect-leaders';
import { incrementalAlterConfigsApi } from '../../protocol/apis/incremental-alter-configs';
import { listConfigResourcesApi } from '../../protocol/apis/list-config-resources';
import { listPartitionReassignmentsApi } from '../../protocol/apis/list-partition-reassignments';
import { metadataApi } from '../../protocol/apis/metadata';
import type { Route } from '../../rpc/route';
import { handleAlterConfigs } from '../handlers/alter-configs';
import { handleAlterPartitionReassignments } from '../handlers/alter-partition-reassignments';
import { handleCreatePartitions } from '../handlers/create-partitions';
import { handleCreateTopics } from '../handlers/create-topics';
import { handleDeleteTopics } from '../handlers/delete-topics';
import { handleDescribeCluster } from '../handlers/describe-cluster';
import { handleDescribeConfigs } from '../handlers/describe-configs';
import { handleDescribeLogDirs } from '../handlers/describe-log-dirs';
import { handleDescribeTopicPartitions } from '../handlers/describe-topic-partitions';
import { handleElectLeaders } from '../handlers/elect-leaders';
import { handleIncrementalAlterConfigs } from '../handlers/incremental-alter-configs';
import { handleListConfigResources } from '../handlers/list-config-resources';
import { handleListPartitionReassignments } from '../handlers/list-partition-reassignments';
import { handleMetadata } from '../handlers/metadata';
import { type BrokerParts, routesWith } from './route-table';

/** Describing and changing the cluster, its topics and their settings. */
export function adminRoutes(broker: BrokerParts): Route[] {
  const route = routesWith({
    ...broker,
    isOffline: (topicId: string, partition: number) => broker.logs.get(topicId, partition)?.isOffline === true,
  });
  return [
    route(metadataApi, handleMetadata),
    route(createTopicsApi, handleCreateTopics),
    route(deleteTopicsApi, handleDeleteTopics),
    route(createPartitionsApi, handleCreatePartitions),
    route(electLeadersApi, handleElectLeaders),
    route(alterPartitionReassignmentsApi, handleAlterPartitionReassignments),
    route(listPartitionReassignmentsApi, handleListPartitionReassignments),
    route(describeConfigsApi, handleDescribeConfigs),
    route(alterConfigsApi, handleAlterConfigs),
    route(incrementalAlterConfigsApi, handleIncrementalAlterConfigs),
    route(listConfigResourcesApi, handleListConfigResources),
    route(describeClusterApi, handleDescribeCluster),
    route(describeLogDirsApi, handleDescribeLogDirs),
    route(describeTopicPartitionsApi, handleDescribeTopicPartitions),
  ];
}
