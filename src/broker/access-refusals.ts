import { refusal, type Refusal } from '../controller/controller-api';
import { ErrorCode } from '../protocol/error-codes';
import type { Authorizer, Caller } from './authorization/authorizer';
import { clusterDenial } from './authorization/denials';
import type { OperationName } from './authorization/operation-sets';
import { rightsOf } from './authorization/rights';

const NO_AUTHORIZER = refusal(
  ErrorCode.SECURITY_DISABLED,
  'No Authorizer is configured on the broker. Set authorizer.class.name to switch ACLs on.',
);

/** Undefined if the caller may do this to the cluster. */
export function clusterRefusal(authorizer: Authorizer, caller: Caller, operation: OperationName): Refusal | undefined {
  return rightsOf({ authorizer }, caller).onCluster(operation) ? undefined : clusterDenial(operation);
}

/** For the APIs of ACLs themselves, which a broker that enforces none doesn't serve. */
export function aclApiRefusal(
  authorizer: Authorizer,
  caller: Caller,
  operation: 'DESCRIBE' | 'ALTER',
): Refusal | undefined {
  return authorizer.isEnabled ? clusterRefusal(authorizer, caller, operation) : NO_AUTHORIZER;
}
