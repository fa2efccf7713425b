import { refusal, type Refusal } from '../controller/controller-api';
import { AclOperation, CLUSTER_RESOURCE, ResourceType } from '../protocol/acl-codes';
import { ErrorCode } from '../protocol/error-codes';
import type { Authorizer, Caller } from './authorization/authorizer';

const NO_AUTHORIZER = refusal(
  ErrorCode.SECURITY_DISABLED,
  'No Authorizer is configured on the broker. Set authorizer.class.name to switch ACLs on.',
);

/** Undefined if the caller may do this to the cluster. */
export function clusterRefusal(
  authorizer: Pick<Authorizer, 'allows'>,
  caller: Caller,
  operation: keyof typeof AclOperation,
): Refusal | undefined {
  if (authorizer.allows(caller, AclOperation[operation], ResourceType.CLUSTER, CLUSTER_RESOURCE)) return undefined;
  return refusal(ErrorCode.CLUSTER_AUTHORIZATION_FAILED, `This request needs an ACL for ${operation} on the cluster.`);
}

/** For the APIs of ACLs themselves, which a broker that enforces none doesn't serve. */
export function aclApiRefusal(
  authorizer: Pick<Authorizer, 'allows' | 'isEnabled'>,
  caller: Caller,
  operation: 'DESCRIBE' | 'ALTER',
): Refusal | undefined {
  return authorizer.isEnabled ? clusterRefusal(authorizer, caller, operation) : NO_AUTHORIZER;
}
