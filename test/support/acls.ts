import type { AclBinding } from '../../src/metadata/access-image';
import { AclOperation, AclPermission, CLUSTER_RESOURCE, PatternType, ResourceType } from '../../src/protocol/acl-codes';

export const STANDARD_AUTHORIZER = 'org.apache.kafka.metadata.authorizer.StandardAuthorizer';

/** `right` is like `READ TOPIC orders`, `READ GROUP billing-…` for a prefix, or `ALTER CLUSTER`. */
export function allow(user: string, right: string): AclBinding {
  const [operationName, typeName, name = CLUSTER_RESOURCE] = right.split(' ');
  const operation = AclOperation[operationName as keyof typeof AclOperation];
  const resourceType = ResourceType[typeName as keyof typeof ResourceType];
  if (!operation || !resourceType) throw new Error(`"${right}" is not a right`);
  return {
    resourceType,
    resourceName: name.replace(/…$/, ''),
    patternType: name.endsWith('…') ? PatternType.PREFIXED : PatternType.LITERAL,
    principal: `User:${user}`,
    host: '*',
    operation,
    permissionType: AclPermission.ALLOW,
  };
}

export function deny(user: string, right: string): AclBinding {
  return { ...allow(user, right), permissionType: AclPermission.DENY };
}
