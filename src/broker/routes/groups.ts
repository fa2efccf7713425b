import { consumerGroupDescribeApi } from '../../protocol/apis/consumer-group-describe';
import { consumerGroupHeartbeatApi } from '../../protocol/apis/consumer-group-heartbeat';
import { deleteGroupsApi } from '../../protocol/apis/delete-groups';
import { describeGroupsApi } from '../../protocol/apis/describe-groups';
import { findCoordinatorApi } from '../../protocol/apis/find-coordinator';
import { heartbeatApi } from '../../protocol/apis/heartbeat';
import { joinGroupApi } from '../../protocol/apis/join-group';
import { leaveGroupApi } from '../../protocol/apis/leave-group';
import { listGroupsApi } from '../../protocol/apis/list-groups';
import { offsetCommitApi } from '../../protocol/apis/offset-commit';
import { offsetDeleteApi } from '../../protocol/apis/offset-delete';
import { offsetFetchApi } from '../../protocol/apis/offset-fetch';
import { syncGroupApi } from '../../protocol/apis/sync-group';
import type { Route } from '../../rpc/route';
import { handleConsumerGroupDescribe } from '../handlers/consumer-group-describe';
import { handleConsumerGroupHeartbeat } from '../handlers/consumer-group-heartbeat';
import { handleDeleteGroups } from '../handlers/delete-groups';
import { handleDescribeGroups } from '../handlers/describe-groups';
import { handleFindCoordinator } from '../handlers/find-coordinator';
import { handleHeartbeat } from '../handlers/heartbeat';
import { handleJoinGroup } from '../handlers/join-group';
import { handleLeaveGroup } from '../handlers/leave-group';
import { handleListGroups } from '../handlers/list-groups';
import { handleOffsetCommit } from '../handlers/offset-commit';
import { handleOffsetDelete } from '../handlers/offset-delete';
import { handleOffsetFetch } from '../handlers/offset-fetch';
import { handleSyncGroup } from '../handlers/sync-group';
import { type BrokerParts, routesWith } from './route-table';

/** Groups and their offsets. */
export function groupRoutes(broker: BrokerParts): Route[] {
  const route = routesWith(broker);
  return [
    route(findCoordinatorApi, handleFindCoordinator),
    route(joinGroupApi, handleJoinGroup),
    route(syncGroupApi, handleSyncGroup),
    route(heartbeatApi, handleHeartbeat),
    route(leaveGroupApi, handleLeaveGroup),
    route(consumerGroupHeartbeatApi, handleConsumerGroupHeartbeat),
    route(consumerGroupDescribeApi, handleConsumerGroupDescribe),
    route(offsetCommitApi, handleOffsetCommit),
    route(offsetFetchApi, handleOffsetFetch),
    route(offsetDeleteApi, handleOffsetDelete),
    route(describeGroupsApi, handleDescribeGroups),
    route(listGroupsApi, handleListGroups),
    route(deleteGroupsApi, handleDeleteGroups),
  ];
}
