import type { Uuid } from '../base/uuid';
import type { AclBinding } from '../metadata/access-image';
import type { AclFilter } from '../metadata/acl-filter';
import type { ConfigOverrides } from '../metadata/cluster-image';
import type { BrokerIdentity, ReplicaControl } from '../metadata/replica-control';
import type { AclCodes } from '../protocol/acl-codes';
import type { ErrorCode } from '../protocol/error-codes';

/** Why nothing was changed. The fields are named as in replies, so that a handler can spread it into one. */
export interface Refusal {
  readonly errorCode: ErrorCode;
  readonly errorMessage: string;
}

export function refusal(errorCode: ErrorCode, errorMessage: string): Refusal {
  return { errorCode, errorMessage };
}

export function isRefusal(outcome: object | undefined): outcome is Refusal {
  return outcome !== undefined && 'errorCode' in outcome;
}

/** In place of a count, where the assignments settle it. */
export const UNSET = -1;

/** As the client gave it, faults and all: which fault is reported first depends on what the controller knows. */
export interface NewTopic {
  readonly name: string;
  readonly partitionCount: number;
  readonly replicationFactor: number;
  /** Empty leaves the choice of brokers to the controller. */
  readonly assignments: readonly { readonly partitionIndex: number; readonly brokerIds: readonly number[] }[];
  readonly configs: readonly { readonly name: string; readonly value: string | null }[];
}

export interface CreatedTopic {
  readonly id: Uuid;
  readonly partitionCount: number;
  readonly replicationFactor: number;
}

export type TopicReference = { readonly name: string } | { readonly id: Uuid };

export interface DeletedTopic {
  readonly name: string;
  readonly id: Uuid;
}

export interface TopicGrowth {
  readonly name: string;
  /** The new total. */
  readonly partitionCount: number;
  /** The brokers of each added partition; null leaves the choice to the controller. */
  readonly assignments: readonly (readonly number[])[] | null;
}

export interface ConfigResource {
  readonly type: 'topic' | 'broker' | 'group';
  /** A topic's name, a key of the image's `brokerConfigs`, or a group's id. */
  readonly name: string;
}

export type ConfigEdit =
  | { readonly operation: 'delete'; readonly name: string }
  /** `append` and `subtract` take a comma list. */
  | { readonly operation: 'set' | 'append' | 'subtract'; readonly name: string; readonly value: string };

export interface ConfigChange {
  /** The edits start from no overrides at all, rather than from the current ones. */
  readonly replacesAll: boolean;
  readonly edits: readonly ConfigEdit[];
}

export interface PartitionName {
  readonly topic: string;
  readonly partition: number;
}

export type ElectionType = 'preferred' | 'unclean';

export interface ElectionResult extends PartitionName {
  /** Null when a leader was elected. */
  readonly refusal: Refusal | null;
}

export interface Reassignment extends PartitionName {
  /** Null cancels the one under way. */
  readonly replicas: readonly number[] | null;
}

/** As in a request, with the mechanism by its code. */
export interface CredentialChange {
  readonly user: string;
  readonly mechanism: number;
  /** Null deletes it. */
  readonly credential: {
    readonly iterations: number;
    readonly salt: Buffer;
    readonly storedKey: Buffer;
    readonly serverKey: Buffer;
  } | null;
}

export interface QuotaChange {
  readonly entity: readonly { readonly entityType: string; readonly entityName: string | null }[];
  readonly ops: readonly { readonly key: string; readonly value: number; readonly remove: boolean }[];
}

/** What the controller must be told about settings. Both functions are pure. */
export interface ConfigRules {
  /** What `append` and `subtract` start from when there is no override. Undefined for a setting that isn't a list. */
  listDefault(resource: ConfigResource, name: string): readonly string[] | undefined;
  /** Judges all the overrides that the resource would have, a new topic's too. Undefined lets them be stored. */
  check(resource: ConfigResource, overrides: ConfigOverrides): Refusal | undefined;
}

/**
 * All that a broker may ask of the controller, as plain data that can cross the wire. A call never rejects, and
 * resolves once the caller's own image shows the change. A list is answered item by item, in order; undefined is success.
 */
export interface ControllerApi extends ReplicaControl {
  createTopics(topics: readonly NewTopic[], validateOnly: boolean): Promise<(CreatedTopic | Refusal)[]>;
  deleteTopics(topics: readonly TopicReference[]): Promise<(DeletedTopic | Refusal)[]>;
  createPartitions(growths: readonly TopicGrowth[], validateOnly: boolean): Promise<(Refusal | undefined)[]>;
  alterConfigs(resource: ConfigResource, change: ConfigChange, validateOnly: boolean): Promise<Refusal | undefined>;
  /** Null stands for every partition, and then those that need no election are left out of the answer. */
  electLeaders(type: ElectionType, partitions: readonly PartitionName[] | null): Promise<ElectionResult[] | Refusal>;
  reassignPartitions(
    reassignments: readonly Reassignment[],
    mayChangeReplicationFactor: boolean,
  ): Promise<(Refusal | undefined)[] | Refusal>;
  createAcls(acls: readonly AclCodes[]): Promise<(Refusal | undefined)[]>;
  /** Each filter is answered with all that it matches, though another may match the same. */
  deleteAcls(filters: readonly AclFilter[]): Promise<({ readonly deleted: readonly AclBinding[] } | Refusal)[]>;
  alterCredentials(changes: readonly CredentialChange[]): Promise<(Refusal | undefined)[]>;
  alterQuotas(changes: readonly QuotaChange[], validateOnly: boolean): Promise<(Refusal | undefined)[]>;
  /** Moves the broker's leaderships to in-sync replicas, where there are any, and takes it out of the other ISRs. */
  prepareStop(broker: BrokerIdentity): Promise<Refusal | undefined>;
  /** The broker has durably removed its logs of a deleted topic. Harmless to repeat, and after a refusal it must be. */
  confirmDeletion(brokerId: number, topicId: Uuid): Promise<Refusal | undefined>;
  /** Ids that nobody was given before and nobody will be again. */
  allocateProducerIds(): Promise<{ readonly firstId: number; readonly count: number } | Refusal>;
}
