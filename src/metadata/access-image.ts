import type { AclOperation, AclPermission, PatternType, ResourceType } from '../protocol/acl-codes';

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

/** Who may come in, do what, and how fast. Each field stays the same object until it changes. */
export interface AccessImage {
  readonly acls: readonly AclBinding[];
  /** By user name. */
  readonly scramCredentials: ReadonlyMap<string, readonly ScramCredential[]>;
  readonly quotas: readonly ClientQuota[];
}

export const EMPTY_ACCESS: AccessImage = { acls: [], scramCredentials: new Map(), quotas: [] };
