import type { Host } from '../../ports/host';
import { alterClientQuotasApi } from '../../protocol/apis/alter-client-quotas';
import { alterUserScramCredentialsApi } from '../../protocol/apis/alter-user-scram-credentials';
import { createAclsApi } from '../../protocol/apis/create-acls';
import { deleteAclsApi } from '../../protocol/apis/delete-acls';
import { describeAclsApi } from '../../protocol/apis/describe-acls';
import { describeClientQuotasApi } from '../../protocol/apis/describe-client-quotas';
import { describeUserScramCredentialsApi } from '../../protocol/apis/describe-user-scram-credentials';
import type { Route } from '../../rpc/route';
import { handleAlterClientQuotas } from '../handlers/alter-client-quotas';
import { handleAlterUserScramCredentials } from '../handlers/alter-user-scram-credentials';
import { handleCreateAcls } from '../handlers/create-acls';
import { handleDeleteAcls } from '../handlers/delete-acls';
import { handleDescribeAcls } from '../handlers/describe-acls';
import { handleDescribeClientQuotas } from '../handlers/describe-client-quotas';
import { handleDescribeUserScramCredentials } from '../handlers/describe-user-scram-credentials';
import { routesWith, type BrokerParts } from './route-table';

/** ACLs, SCRAM credentials and quotas. */
export function accessRoutes(broker: BrokerParts, { crypto }: Pick<Host, 'crypto'>): Route[] {
  const route = routesWith({ ...broker, crypto });
  return [
    route(describeAclsApi, handleDescribeAcls),
    route(createAclsApi, handleCreateAcls),
    route(deleteAclsApi, handleDeleteAcls),
    route(describeClientQuotasApi, handleDescribeClientQuotas),
    route(alterClientQuotasApi, handleAlterClientQuotas),
    route(describeUserScramCredentialsApi, handleDescribeUserScramCredentials),
    route(alterUserScramCredentialsApi, handleAlterUserScramCredentials),
  ];
}
