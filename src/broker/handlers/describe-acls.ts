import type { AclBinding } from '../../metadata/access-image';
import { matchesAcl, type AclFilter } from '../../metadata/acl-filter';
import type { ImageSource } from '../../metadata/cluster-image';
import type { DescribeAclsRequest, DescribeAclsResponseInput } from '../../protocol/apis/describe-acls';
import { aclApiRefusal } from '../access-refusals';
import type { Authorizer, Caller } from '../authorization/authorizer';

type Resource = Pick<AclBinding, 'resourceType' | 'patternType' | 'resourceName'> & { acls: AclBinding[] };

export function aclFilterOf(wire: DescribeAclsRequest): AclFilter {
  return {
    resourceType: wire.resourceTypeFilter,
    resourceName: wire.resourceNameFilter,
    patternType: wire.patternTypeFilter,
    principal: wire.principalFilter,
    host: wire.hostFilter,
    operation: wire.operation,
    permissionType: wire.permissionType,
  };
}

/** A code that we don't know, as a newer client may send, matches nothing. */
export function handleDescribeAcls(
  { authorizer, cluster }: { authorizer: Authorizer; cluster: ImageSource },
  request: DescribeAclsRequest,
  caller: Caller,
): DescribeAclsResponseInput {
  const refused = aclApiRefusal(authorizer, caller, 'DESCRIBE');
  if (refused !== undefined) return refused;
  const filter = aclFilterOf(request);
  const resources = new Map<string, Resource>();
  for (const acl of cluster.image.access.acls) {
    if (!matchesAcl(filter, acl)) continue;
    const { resourceType, patternType, resourceName } = acl;
    const key = `${resourceType} ${patternType} ${resourceName}`;
    const resource = resources.get(key) ?? { resourceType, patternType, resourceName, acls: [] };
    resource.acls.push(acl);
    resources.set(key, resource);
  }
  return { resources: [...resources.values()] };
}
