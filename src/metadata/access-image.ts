import type { AclOperation, AclPermission, PatternType, ResourceType } from '../protocol/acl-codes';
import { LayeredMap } from './layered-map';

export interface AclBinding {
  readonly resourceType: ResourceType;
  /** As a literal, `*` stands for every name. */
  readonly resourceName: string;
  readonly patternType: PatternType;
  /** Like `User:billing`, or `User:*` for all. */
  readonly principal: string;
  /** An address, or `*` for all. */
  readonly host: string;
  readonly operation: AclOperation;
  readonly permissionType: AclPermission;
}

/** What RFC 5802 has a server keep. The password can't be had from it but by guessing. */
export interface ScramCredential {
  readonly mechanism: 'SCRAM-SHA-256' | 'SCRAM-SHA-512';
  readonly iterations: number;
  readonly salt: Buffer;
  readonly storedKey: Buffer;
  readonly serverKey: Buffer;
}

/** A part that is left out is no part of the entity. Null is the default for all names of that kind. */
export interface QuotaEntity {
  readonly user?: string | null;
  readonly clientId?: string | null;
  readonly ip?: string | null;
}

export interface ClientQuota {
  readonly entity: QuotaEntity;
  /** By Kafka's names, such as `producer_byte_rate`. */
  readonly values: ReadonlyMap<string, number>;
}

/** What one node of the store holds. It never changes: a new entry, at a new path, takes its place. */
export type AccessEntry =
  | { readonly kind: 'acl'; readonly acl: AclBinding }
  | { readonly kind: 'scram'; readonly user: string; readonly credential: ScramCredential }
  | { readonly kind: 'quota'; readonly quota: ClientQuota };

/** Who may come in, do what, and how fast. A change to one of the three leaves the others the same objects. */
export interface AccessImage {
  readonly acls: readonly AclBinding[];
  /** By user name. */
  readonly scramCredentials: ReadonlyMap<string, readonly ScramCredential[]>;
  readonly quotas: readonly ClientQuota[];
  /** All of the above, by their paths in the store. */
  readonly entries: ReadonlyMap<string, AccessEntry>;
}

export const EMPTY_ACCESS: AccessImage = { acls: [], scramCredentials: new Map(), quotas: [], entries: new Map() };

export function aclKey(acl: AclBinding): string {
  const { resourceType, patternType, operation, permissionType, resourceName, principal, host } = acl;
  return JSON.stringify(['acl', resourceType, patternType, operation, permissionType, resourceName, principal, host]);
}

export function credentialKey(user: string, mechanism: ScramCredential['mechanism']): string {
  return `${mechanism} ${user}`;
}

export function quotaKey({ user, clientId, ip }: QuotaEntity): string {
  return JSON.stringify({ user, clientId, ip });
}

/** No two entries have the same. */
export function keyOf(entry: AccessEntry): string {
  if (entry.kind === 'acl') return aclKey(entry.acl);
  return entry.kind === 'scram' ? credentialKey(entry.user, entry.credential.mechanism) : quotaKey(entry.quota.entity);
}

function changedList<T>(list: readonly T[], removed: ReadonlySet<unknown>, added: readonly T[]): readonly T[] {
  if (removed.size === 0) return added.length === 0 ? list : list.concat(added);
  return list.filter((item) => !removed.has(item)).concat(added);
}

/** `changes` are by path, and null removes an entry. */
export function changedAccess(access: AccessImage, changes: ReadonlyMap<string, AccessEntry | null>): AccessImage {
  if (changes.size === 0) return access;
  const acls = { removed: new Set<AclBinding>(), added: new Array<AclBinding>() };
  const quotas = { removed: new Set<ClientQuota>(), added: new Array<ClientQuota>() };
  const users = new Map<string, readonly ScramCredential[] | null>();
  const credentialsOf = (user: string): readonly ScramCredential[] =>
    (users.has(user) ? users : access.scramCredentials).get(user) ?? [];

  for (const [path, added] of changes) {
    const removed = access.entries.get(path);
    if (removed?.kind === 'acl') acls.removed.add(removed.acl);
    if (removed?.kind === 'quota') quotas.removed.add(removed.quota);
    if (removed?.kind === 'scram') {
      const left = credentialsOf(removed.user).filter((credential) => credential !== removed.credential);
      users.set(removed.user, left.length === 0 ? null : left);
    }
    if (added?.kind === 'acl') acls.added.push(added.acl);
    if (added?.kind === 'quota') quotas.added.push(added.quota);
    if (added?.kind === 'scram') {
      const all = [...credentialsOf(added.user), added.credential];
      all.sort((left, right) => (left.mechanism < right.mechanism ? -1 : 1));
      users.set(added.user, all);
    }
  }
  return {
    acls: changedList(access.acls, acls.removed, acls.added),
    scramCredentials: LayeredMap.changed(access.scramCredentials, users),
    quotas: changedList(access.quotas, quotas.removed, quotas.added),
    entries: LayeredMap.changed(access.entries, changes),
  };
}
