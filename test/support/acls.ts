import { expect } from 'vitest';
import type { AclBinding } from '../../src/metadata/access-image';
import { AclOperation, AclPermission, CLUSTER_RESOURCE, PatternType, ResourceType } from '../../src/protocol/acl-codes';
import { createAclsApi } from '../../src/protocol/apis/create-acls';
import { saslAuthenticateApi } from '../../src/protocol/apis/sasl-authenticate';
import { saslHandshakeApi } from '../../src/protocol/apis/sasl-handshake';
import { ErrorCode } from '../../src/protocol/error-codes';
import { aclCreation } from './access-changes';
import { WireClient } from './wire-client';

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

export async function createAcls(wire: WireClient, acls: readonly AclBinding[]) {
  const { results } = await wire.send(createAclsApi, 3, { creations: acls.map(aclCreation) });
  expect(results.map(({ errorCode }) => errorCode)).toEqual(acls.map(() => ErrorCode.NONE));
}

/** For a listener named SASL_PLAINTEXT. Each password is its user's name, and the broker itself is the first user. */
export function plainLogins(users: readonly string[]) {
  const options = [`username="${users[0]}" password="${users[0]}"`, ...users.map((user) => `user_${user}="${user}"`)];
  return {
    'sasl.enabled.mechanisms': 'PLAIN',
    'sasl.mechanism.inter.broker.protocol': 'PLAIN',
    'listener.name.sasl_plaintext.plain.sasl.jaas.config': `org.apache.kafka.common.security.plain.PlainLoginModule required ${options.join(' ')};`,
  };
}

export async function logIn(port: number, user: string): Promise<WireClient> {
  const wire = await WireClient.connect(port);
  await wire.send(saslHandshakeApi, 1, { mechanism: 'PLAIN' });
  const { errorCode } = await wire.send(saslAuthenticateApi, 2, { authBytes: Buffer.from(`\0${user}\0${user}`) });
  expect(errorCode).toBe(ErrorCode.NONE);
  return wire;
}
