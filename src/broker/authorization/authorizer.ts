import type { AclOperation, ResourceType } from '../../protocol/acl-codes';
import type { RequestContext } from '../../rpc/request-context';

export type Caller = Pick<RequestContext, 'principal' | 'clientHost'>;

export interface Authorizer {
  /** False without `authorizer.class.name`, when all is allowed. */
  readonly isEnabled: boolean;
  allows(caller: Caller, operation: AclOperation, type: ResourceType, name: string): boolean;
}

export const ALLOW_ALL: Authorizer = { isEnabled: false, allows: () => true };
