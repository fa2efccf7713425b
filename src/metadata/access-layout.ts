import { required } from '../base/assert';
import type { MetadataSession, StoreOperation } from '../ports/metadata-store';
import { parentFolder as parentOf } from '../ports/whole-files';
import { ScramMechanismCode } from '../protocol/apis/describe-user-scram-credentials';
import type { AccessEntry, AclBinding, ScramCredential } from './access-image';
import { BINDING_CODES } from './acl-filter';
import type { ImageDelta } from './image-delta';
import { createBranch, nodeWith, parseNode, unusable } from './store-layout';
import { isBetween, isKeyOf, isText, optional, recordOf, type Check, type Shape } from './value-checks';

/** A node's name is a random id, since what it is about can be any text. */
export const ACCESS_BRANCHES = { acl: '/acls', scram: '/scram', quota: '/quotas' } as const;

export const LOGIN_NEEDED =
  'Anyone could read SCRAM credentials in ZooKeeper, since the brokers use it without a login. Set millrace.zookeeper.username and millrace.zookeeper.password on every broker.';

type NameOf<Field extends keyof typeof BINDING_CODES> = keyof (typeof BINDING_CODES)[Field];

interface AclValue {
  resource_type: NameOf<'resourceType'>;
  resource_name: string;
  pattern_type: NameOf<'patternType'>;
  principal: string;
  host: string;
  operation: NameOf<'operation'>;
  permission: NameOf<'permissionType'>;
}

/** The bytes are in base64. */
interface CredentialValue {
  user: string;
  mechanism: ScramCredential['mechanism'];
  iterations: number;
  salt: string;
  stored_key: string;
  server_key: string;
}

interface QuotaValue {
  user?: string | null | undefined;
  client_id?: string | null | undefined;
  ip?: string | null | undefined;
  values: Record<string, number>;
}

const isBase64: Check = (value) => typeof value === 'string' && /^[A-Za-z0-9+/]+={0,2}$/.test(value);
const isEntityName = optional((value) => value === null || isText(value));

const ACL_SHAPE: Shape<AclValue> = {
  resource_type: isKeyOf(BINDING_CODES.resourceType),
  resource_name: isText,
  pattern_type: isKeyOf(BINDING_CODES.patternType),
  principal: isText,
  host: isText,
  operation: isKeyOf(BINDING_CODES.operation),
  permission: isKeyOf(BINDING_CODES.permissionType),
};

const CREDENTIAL_SHAPE: Shape<CredentialValue> = {
  user: isText,
  mechanism: isKeyOf(ScramMechanismCode),
  iterations: isBetween(1, 2 ** 31 - 1),
  salt: isBase64,
  stored_key: isBase64,
  server_key: isBase64,
};

const QUOTA_SHAPE: Shape<QuotaValue> = {
  user: isEntityName,
  client_id: isEntityName,
  ip: isEntityName,
  values: recordOf((value) => typeof value === 'number' && value > 0 && value < Infinity),
};

function nameOf<Name extends string>(codes: Readonly<Record<Name, number>>, code: number): Name {
  const name = (Object.keys(codes) as Name[]).find((each) => codes[each] === code);
  return required(name, 'the name of a code');
}

function aclValue(acl: AclBinding): AclValue {
  return {
    resource_type: nameOf(BINDING_CODES.resourceType, acl.resourceType),
    resource_name: acl.resourceName,
    pattern_type: nameOf(BINDING_CODES.patternType, acl.patternType),
    principal: acl.principal,
    host: acl.host,
    operation: nameOf(BINDING_CODES.operation, acl.operation),
    permission: nameOf(BINDING_CODES.permissionType, acl.permissionType),
  };
}

function aclOf(value: AclValue): AclBinding {
  return {
    resourceType: BINDING_CODES.resourceType[value.resource_type],
    resourceName: value.resource_name,
    patternType: BINDING_CODES.patternType[value.pattern_type],
    principal: value.principal,
    host: value.host,
    operation: BINDING_CODES.operation[value.operation],
    permissionType: BINDING_CODES.permissionType[value.permission],
  };
}

function valueOf(entry: AccessEntry): AclValue | CredentialValue | QuotaValue {
  if (entry.kind === 'acl') return aclValue(entry.acl);
  if (entry.kind === 'quota') {
    const { entity, values } = entry.quota;
    return { user: entity.user, client_id: entity.clientId, ip: entity.ip, values: Object.fromEntries(values) };
  }
  const { mechanism, iterations, salt, storedKey, serverKey } = entry.credential;
  return {
    user: entry.user,
    mechanism,
    iterations,
    salt: salt.toString('base64'),
    stored_key: storedKey.toString('base64'),
    server_key: serverKey.toString('base64'),
  };
}

export function accessNodeData(entry: AccessEntry): string {
  return nodeWith<object>('', valueOf(entry)).data;
}

/** In memory of their own: a slice of Node's pool would keep all of the pool alive. */
function bytesOf(base64: string): Buffer {
  return Buffer.alloc(Buffer.byteLength(base64, 'base64'), base64, 'base64');
}

/** Throws a MillraceError that names the node and the field. */
export function parseAccessNode(path: string, data: string): AccessEntry {
  switch (parentOf(path)) {
    case ACCESS_BRANCHES.acl:
      return { kind: 'acl', acl: aclOf(parseNode(path, data, ACL_SHAPE)) };
    case ACCESS_BRANCHES.scram: {
      const { user, mechanism, iterations, salt, ...keys } = parseNode(path, data, CREDENTIAL_SHAPE);
      const [storedKey, serverKey] = [bytesOf(keys.stored_key), bytesOf(keys.server_key)];
      return { kind: 'scram', user, credential: { mechanism, iterations, salt: bytesOf(salt), storedKey, serverKey } };
    }
    case ACCESS_BRANCHES.quota: {
      const { user, client_id: clientId, ip, values } = parseNode(path, data, QUOTA_SHAPE);
      const parts = Object.entries({ user, clientId, ip }).filter(([, name]) => name !== undefined);
      if (parts.length === 0) throw unusable(path, 'names no user, client_id or ip');
      return { kind: 'quota', quota: { entity: Object.fromEntries(parts), values: new Map(Object.entries(values)) } };
    }
    default:
      throw unusable(path, 'is no ACL, credential or quota');
  }
}

/**
 * A branch is made with its first node. So that of the credentials is private even in a ZooKeeper tree that was begun
 * without a login, and nobody else can add to it.
 */
export async function missingBranchSteps(session: MetadataSession, delta: ImageDelta): Promise<StoreOperation[][]> {
  const kinds = new Set(delta.flatMap((change) => (change.type === 'access' && change.added?.entry.kind) || []));
  const steps = [];
  for (const kind of kinds) {
    if ((await session.read(ACCESS_BRANCHES[kind])) === undefined) steps.push([createBranch(ACCESS_BRANCHES[kind])]);
  }
  return steps;
}
