import type { ClientError } from '../client-error';
import type {
  Acl,
  AclFilter,
  ClientQuotas,
  DeletedAcls,
  NewAcl,
  NewScramCredential,
  QuotaChange,
  QuotaEntity,
  QuotaFilter,
  ScramCredentialId,
  ScramUser,
} from './admin-access';
import type {
  ClusterDescription,
  Election,
  ElectionType,
  LogDir,
  Reassignment,
  ReplicaPlacement,
} from './admin-cluster';
import type {
  GroupDescription,
  GroupListing,
  GroupOffset,
  GroupState,
  GroupType,
  PartitionLag,
  ResetOffset,
  ResetTarget,
} from './admin-groups';
import type {
  ConfigChange,
  ConfigResource,
  CreatedTopic,
  DeletedRecords,
  FoundOffset,
  NewPartitions,
  NewTopic,
  OffsetSpec,
  PartitionSelection,
  RecordDeletion,
  ResourceConfigs,
  TopicDescription,
  TopicListing,
} from './admin-topics';
import type {
  FencedProducer,
  PartitionProducers,
  PartitionTransaction,
  TransactionDescription,
  TransactionListing,
  TransactionState,
} from './admin-transactions';
import type { IsolationLevel, Optional, PartitionOffset, TopicPartition, WaitOptions } from './common';

/** How one item of a call ended. A failure's `item` names it: `orders`, `orders-0`, a group's id, `broker 2`. */
export type Outcome<Value> =
  | { readonly ok: true; readonly value: Value }
  | { readonly ok: false; readonly item: string; readonly error: ClientError };

export type AdminCallOptions<Others> = WaitOptions & Optional<Others>;

/**
 * A call on several items tries them all. If each succeeds, it resolves to their results in the order given.
 * If any fails, it rejects with an `ItemsError` that has every item's outcome: see `outcomesOf`.
 */
export interface Admin extends AsyncDisposable {
  describeCluster(options?: WaitOptions): Promise<ClusterDescription>;
  /** Of every live broker, unless some are named. */
  describeLogDirs(
    options?: AdminCallOptions<{ brokerIds: readonly number[]; partitions: PartitionSelection }>,
  ): Promise<LogDir[]>;

  listTopics(options?: AdminCallOptions<{ includeInternal: boolean }>): Promise<TopicListing[]>;
  describeTopics(topics: readonly string[], options?: WaitOptions): Promise<TopicDescription[]>;
  /** Resolves once the brokers know the topics and their leaders serve them. */
  createTopics(
    topics: readonly NewTopic[],
    options?: AdminCallOptions<{ validateOnly: boolean }>,
  ): Promise<CreatedTopic[]>;
  /** Keys then map to other partitions, which can break their order. */
  createPartitions(
    topics: readonly NewPartitions[],
    options?: AdminCallOptions<{ validateOnly: boolean }>,
  ): Promise<{ readonly topic: string; readonly partitionCount: number }[]>;
  deleteTopics(topics: readonly string[], options?: WaitOptions): Promise<{ readonly topic: string }[]>;

  /** Every topic and broker, and the groups that have been given settings. */
  listConfigResources(options?: WaitOptions): Promise<ConfigResource[]>;
  describeConfigs(
    resources: readonly ConfigResource[],
    options?: AdminCallOptions<{ includeDocumentation: boolean }>,
  ): Promise<ResourceConfigs[]>;
  alterConfigs(
    changes: readonly ConfigChange[],
    options?: AdminCallOptions<{ validateOnly: boolean }>,
  ): Promise<ConfigResource[]>;

  listOffsets(
    partitions: PartitionSelection,
    at: OffsetSpec,
    options?: AdminCallOptions<{ isolationLevel: IsolationLevel }>,
  ): Promise<FoundOffset[]>;
  deleteRecords(deletions: readonly RecordDeletion[], options?: WaitOptions): Promise<DeletedRecords[]>;

  listGroups(
    options?: AdminCallOptions<{ states: readonly GroupState[]; types: readonly GroupType[] }>,
  ): Promise<GroupListing[]>;
  describeGroups(groupIds: readonly string[], options?: WaitOptions): Promise<GroupDescription[]>;
  deleteGroups(groupIds: readonly string[], options?: WaitOptions): Promise<{ readonly groupId: string }[]>;
  /** For static members that won't return, so that the group needn't wait out their sessions. */
  removeGroupMembers(
    groupId: string,
    instanceIds: readonly string[],
    options?: WaitOptions,
  ): Promise<{ readonly instanceId: string }[]>;
  /** Static or not. One that still runs joins again. */
  removeAllGroupMembers(groupId: string, options?: WaitOptions): Promise<{ readonly memberId: string }[]>;

  /** With `requireStable`, it waits for transactions that may yet change an offset. */
  listGroupOffsets(groupId: string, options?: AdminCallOptions<{ requireStable: boolean }>): Promise<GroupOffset[]>;
  /** For each partition that has a committed offset or an owner. */
  listGroupLag(
    groupId: string,
    options?: AdminCallOptions<{ isolationLevel: IsolationLevel }>,
  ): Promise<PartitionLag[]>;
  /** The group must have no members. */
  alterGroupOffsets(
    groupId: string,
    offsets: readonly PartitionOffset[],
    options?: WaitOptions,
  ): Promise<PartitionOffset[]>;
  /** Of the partitions that have a committed offset, unless some are named. Only a dry run allows members. */
  resetGroupOffsets(
    groupId: string,
    to: ResetTarget,
    options?: AdminCallOptions<{ partitions: PartitionSelection; dryRun: boolean }>,
  ): Promise<ResetOffset[]>;
  deleteGroupOffsets(groupId: string, partitions: PartitionSelection, options?: WaitOptions): Promise<TopicPartition[]>;

  /** In every partition, unless some are named. An unclean election can lose acknowledged records. */
  electLeaders(type: ElectionType, options?: AdminCallOptions<{ partitions: PartitionSelection }>): Promise<Election[]>;
  /** Resolves when the moves have begun. Each is over once `listReassignments` leaves it out. */
  alterReassignments(
    targets: readonly ReplicaPlacement[],
    options?: AdminCallOptions<{ allowReplicationFactorChange: boolean }>,
  ): Promise<TopicPartition[]>;
  cancelReassignments(partitions: PartitionSelection, options?: WaitOptions): Promise<TopicPartition[]>;
  listReassignments(options?: WaitOptions): Promise<Reassignment[]>;

  listTransactions(
    options?: AdminCallOptions<{
      states: readonly TransactionState[];
      producerIds: readonly number[];
      minDurationMs: number;
    }>,
  ): Promise<TransactionListing[]>;
  describeTransactions(transactionalIds: readonly string[], options?: WaitOptions): Promise<TransactionDescription[]>;
  /** As each leader has them, or with `brokerId`, as that broker's replicas do. */
  describeProducers(
    partitions: PartitionSelection,
    options?: AdminCallOptions<{ brokerId: number }>,
  ): Promise<PartitionProducers[]>;
  /** Only for one that its coordinator has forgotten: it aborts this partition's part alone. Else use `fenceProducers`. */
  abortTransaction(transaction: PartitionTransaction, options?: WaitOptions): Promise<void>;
  /** Aborts each id's open transaction, and shuts out the producer that has the id. */
  fenceProducers(transactionalIds: readonly string[], options?: WaitOptions): Promise<FencedProducer[]>;

  /** All of them, unless a filter is given. */
  describeAcls(filter?: AclFilter, options?: WaitOptions): Promise<Acl[]>;
  /** One that is there already counts as created. */
  createAcls(acls: readonly NewAcl[], options?: WaitOptions): Promise<Acl[]>;
  /** All that each filter finds, which may be none. An empty filter is refused. */
  deleteAcls(filters: readonly AclFilter[], options?: WaitOptions): Promise<DeletedAcls[]>;

  /** With `strict`, only of entities that have no other parts than the filter's. */
  describeClientQuotas(filter?: QuotaFilter, options?: AdminCallOptions<{ strict: boolean }>): Promise<ClientQuotas[]>;
  alterClientQuotas(
    changes: readonly QuotaChange[],
    options?: AdminCallOptions<{ validateOnly: boolean }>,
  ): Promise<QuotaEntity[]>;

  /** Of every user that has some, unless users are named. */
  describeScramCredentials(options?: AdminCallOptions<{ users: readonly string[] }>): Promise<ScramUser[]>;
  /** Creates or replaces them. Each password is salted here, and is never sent. */
  setScramCredentials(credentials: readonly NewScramCredential[], options?: WaitOptions): Promise<ScramCredentialId[]>;
  deleteScramCredentials(
    credentials: readonly ScramCredentialId[],
    options?: WaitOptions,
  ): Promise<ScramCredentialId[]>;

  /** Refuses new calls, and lets those in progress end within the wait. */
  close(options?: WaitOptions): Promise<void>;
}
