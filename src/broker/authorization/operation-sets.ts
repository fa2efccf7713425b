import { AclOperation, ResourceType } from '../../protocol/acl-codes';

export type OperationName = Exclude<keyof typeof AclOperation, 'ANY' | 'ALL'>;

/** A set has the bit of each operation's number, as it has in replies. */
function setOf(...names: OperationName[]): number {
  return names.reduce((set, name) => set | (1 << AclOperation[name]), 0);
}

export function includes(set: number, operation: AclOperation): boolean {
  return (set & (1 << operation)) !== 0;
}

export const EVERY_OPERATION = 0xffff;

/** What a reply's `authorizedOperations` can hold. */
export const REPORTED_OPERATIONS = {
  [ResourceType.TOPIC]:
    setOf('READ', 'WRITE', 'CREATE', 'DELETE', 'ALTER') | setOf('DESCRIBE', 'DESCRIBE_CONFIGS', 'ALTER_CONFIGS'),
  [ResourceType.GROUP]: setOf('READ', 'DELETE', 'DESCRIBE', 'DESCRIBE_CONFIGS', 'ALTER_CONFIGS'),
  [ResourceType.CLUSTER]:
    setOf('CREATE', 'ALTER', 'CLUSTER_ACTION', 'IDEMPOTENT_WRITE') |
    setOf('DESCRIBE', 'DESCRIBE_CONFIGS', 'ALTER_CONFIGS'),
};

const IMPLY_DESCRIBE = setOf('READ', 'WRITE', 'DELETE', 'ALTER');

/** A denial implies nothing: one who may not write may still describe. */
export function deniedBy(operation: AclOperation): number {
  return operation === AclOperation.ALL ? EVERY_OPERATION : 1 << operation;
}

export function allowedBy(operation: AclOperation): number {
  if (operation === AclOperation.ALTER_CONFIGS) return (1 << operation) | (1 << AclOperation.DESCRIBE_CONFIGS);
  return deniedBy(operation) | (includes(IMPLY_DESCRIBE, operation) ? 1 << AclOperation.DESCRIBE : 0);
}
