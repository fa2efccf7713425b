import type { Optional } from './optional';

/** Here and below, `unknown` is what a newer broker may report. It can't be asked for. */
export type AclResourceType =
  'topic' | 'group' | 'cluster' | 'transactional-id' | 'delegation-token' | 'user' | 'unknown';

export type AclPatternType = 'literal' | 'prefixed' | 'unknown';

export type AclOperation =
  | 'all'
  | 'read'
  | 'write'
  | 'create'
  | 'delete'
  | 'alter'
  | 'describe'
  | 'cluster-action'
  | 'describe-configs'
  | 'alter-configs'
  | 'idempotent-write'
  | 'create-tokens'
  | 'describe-tokens'
  | 'two-phase-commit'
  | 'unknown';

export type AclPermission = 'allow' | 'deny' | 'unknown';

export interface Acl {
  readonly resourceType: AclResourceType;
  /** As a literal, `*` stands for every name. The cluster's is `kafka-cluster`. */
  readonly resourceName: string;
  readonly patternType: AclPatternType;
  /** Like `User:billing`, or `User:*` for everyone. */
  readonly principal: string;
  /** The client's IP address, or `*` for any. */
  readonly host: string;
  readonly operation: AclOperation;
  readonly permission: AclPermission;
}

/** By default it is literal, for any host, and allows. Only the cluster needs no name. */
export type NewAcl = Pick<Acl, 'resourceType' | 'principal' | 'operation'> &
  Optional<Pick<Acl, 'resourceName' | 'patternType' | 'host' | 'permission'>>;

/** Finds the ACLs that have each field given, to the letter: `*` finds only `*`. An `Acl` finds itself. */
export interface AclFilter extends Partial<Omit<Acl, 'patternType'>> {
  /** `match` finds those that apply to `resourceName`: its literal, its prefixes and the wildcard. */
  readonly patternType?: AclPatternType | 'match';
}

export interface DeletedAcls {
  readonly filter: AclFilter;
  readonly acls: Acl[];
}

/** A user, a client id, both, or an address. Null is the default, for each name that has no quota of its own. */
export interface QuotaEntity {
  readonly user?: string | null;
  readonly clientId?: string | null;
  readonly ip?: string | null;
}

/** Finds the entities that have each part given. `true` stands for any name, and for the default. */
export type QuotaFilter = { readonly [Part in keyof QuotaEntity]?: string | null | true };

export interface ClientQuotas {
  readonly entity: QuotaEntity;
  /** By Kafka's names, such as `producer_byte_rate`. */
  readonly quotas: Readonly<Record<string, number>>;
}

export interface QuotaChange {
  readonly entity: QuotaEntity;
  readonly set?: Readonly<Record<string, number>> | undefined;
  readonly delete?: readonly string[] | undefined;
}

export type ScramMechanism = 'SCRAM-SHA-256' | 'SCRAM-SHA-512';

export interface ScramCredentialId {
  readonly user: string;
  readonly mechanism: ScramMechanism;
}

export interface NewScramCredential extends ScramCredentialId {
  readonly password: string;
  /** From 4,096, the default, to 16,384. */
  readonly iterations?: number | undefined;
}

export interface ScramUser {
  readonly user: string;
  readonly credentials: { readonly mechanism: ScramMechanism | 'unknown'; readonly iterations: number }[];
}
