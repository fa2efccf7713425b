import type { AclOperation, ResourceType } from '../../protocol/acl-codes';
import type { RequestContext } from '../../rpc/request-context';
import { EVERY_OPERATION } from './operation-sets';

export type Caller = Pick<RequestContext, 'principal' | 'clientHost'>;

export interface Authorizer {
  /** False without `authorizer.class.name`, when all is allowed. */
  readonly isEnabled: boolean;
  /** How often `allows` has said no. */
  readonly denialCount: number;
  /** For what a request asks for. A denial is logged and counted. */
  allows(caller: Caller, operation: AclOperation, type: ResourceType, name: string): boolean;
  /** On at least one resource of the type, which needn't exist. It leaves no trace. */
  allowsOnAny(caller: Caller, operation: AclOperation, type: ResourceType): boolean;
  /** A bit for each operation that is allowed. It leaves no trace, so it serves to filter a list. */
  operationsOn(caller: Caller, type: ResourceType, name: string): number;
}

export const ALLOW_ALL: Authorizer = {
  isEnabled: false,
  denialCount: 0,
  allows: () => true,
  allowsOnAny: () => true,
  operationsOn: () => EVERY_OPERATION,
};
