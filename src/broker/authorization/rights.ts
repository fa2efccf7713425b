import { AclOperation, CLUSTER_RESOURCE, ResourceType } from '../../protocol/acl-codes';
import type { Authorizer, Caller } from './authorizer';
import { includes, REPORTED_OPERATIONS, type OperationName } from './operation-sets';

export interface AuthorizerPart {
  readonly authorizer: Authorizer;
}

/** What one caller may do. */
export class Rights {
  constructor(
    private readonly authorizer: Authorizer,
    private readonly caller: Caller,
    private readonly isQuiet: boolean,
  ) {}

  /** A no that isn't logged or counted: for filtering a list, or for a right that another can stand in for. */
  get quietly(): Rights {
    return new Rights(this.authorizer, this.caller, true);
  }

  onTopic(operation: OperationName, name: string): boolean {
    return this.on(operation, ResourceType.TOPIC, name);
  }

  onGroup(operation: OperationName, groupId: string): boolean {
    return this.on(operation, ResourceType.GROUP, groupId);
  }

  onTransactionalId(operation: OperationName, transactionalId: string): boolean {
    return this.on(operation, ResourceType.TRANSACTIONAL_ID, transactionalId);
  }

  onCluster(operation: OperationName): boolean {
    return this.on(operation, ResourceType.CLUSTER, CLUSTER_RESOURCE);
  }

  onAnyTopic(operation: OperationName): boolean {
    return this.authorizer.allowsOnAny(this.caller, AclOperation[operation], ResourceType.TOPIC);
  }

  mayCreateTopic(name: string): boolean {
    return this.quietly.onCluster('CREATE') || this.onTopic('CREATE', name);
  }

  mayDeleteTopic(name: string, naming: 'by-name' | 'by-id'): boolean {
    if (this.quietly.onCluster('DELETE')) return true;
    return this.onTopic('DELETE', name) && (naming === 'by-id' || this.onTopic('DESCRIBE', name));
  }

  /** This and the next two are the bit fields of replies. */
  topicOperations(name: string): number {
    return this.reported(ResourceType.TOPIC, name);
  }

  groupOperations(groupId: string): number {
    return this.reported(ResourceType.GROUP, groupId);
  }

  clusterOperations(): number {
    return this.onCluster('DESCRIBE') ? this.reported(ResourceType.CLUSTER, CLUSTER_RESOURCE) : 0;
  }

  private reported(type: keyof typeof REPORTED_OPERATIONS, name: string): number {
    return this.authorizer.operationsOn(this.caller, type, name) & REPORTED_OPERATIONS[type];
  }

  private on(operation: OperationName, type: ResourceType, name: string): boolean {
    const { authorizer, caller } = this;
    if (!authorizer.isEnabled) return true;
    if (this.isQuiet) return includes(authorizer.operationsOn(caller, type, name), AclOperation[operation]);
    return authorizer.allows(caller, AclOperation[operation], type, name);
  }
}

export function rightsOf({ authorizer }: AuthorizerPart, caller: Caller): Rights {
  return new Rights(authorizer, caller, false);
}
