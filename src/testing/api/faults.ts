import type { ErrorName as AnyErrorName } from '../../protocol/error-codes';
import type { WaitOptions } from './records';

/** Kafka's name for one of the requests that the broker serves. */
export type ApiName =
  | 'AddOffsetsToTxn'
  | 'AddPartitionsToTxn'
  | 'AlterClientQuotas'
  | 'AlterConfigs'
  | 'AlterPartitionReassignments'
  | 'AlterUserScramCredentials'
  | 'ApiVersions'
  | 'ConsumerGroupDescribe'
  | 'ConsumerGroupHeartbeat'
  | 'CreateAcls'
  | 'CreatePartitions'
  | 'CreateTopics'
  | 'DeleteAcls'
  | 'DeleteGroups'
  | 'DeleteRecords'
  | 'DeleteTopics'
  | 'DescribeAcls'
  | 'DescribeClientQuotas'
  | 'DescribeCluster'
  | 'DescribeConfigs'
  | 'DescribeGroups'
  | 'DescribeLogDirs'
  | 'DescribeProducers'
  | 'DescribeTopicPartitions'
  | 'DescribeTransactions'
  | 'DescribeUserScramCredentials'
  | 'ElectLeaders'
  | 'EndTxn'
  | 'Fetch'
  | 'FindCoordinator'
  | 'Heartbeat'
  | 'IncrementalAlterConfigs'
  | 'InitProducerId'
  | 'JoinGroup'
  | 'LeaveGroup'
  | 'ListConfigResources'
  | 'ListGroups'
  | 'ListOffsets'
  | 'ListPartitionReassignments'
  | 'ListTransactions'
  | 'Metadata'
  | 'OffsetCommit'
  | 'OffsetDelete'
  | 'OffsetFetch'
  | 'OffsetForLeaderEpoch'
  | 'Produce'
  | 'SaslAuthenticate'
  | 'SaslHandshake'
  | 'SyncGroup'
  | 'TxnOffsetCommit'
  | 'WriteTxnMarkers';

/** Kafka's name for an error code, such as `NOT_LEADER_OR_FOLLOWER`. */
export type ErrorName = Exclude<AnyErrorName, 'NONE'>;

/** Which requests a fault hits. Those between brokers, and the kit's own, are never hit. */
export interface FaultOptions {
  /** How many. 1 by default; with `Infinity`, all until the fault is removed. */
  readonly count?: number | undefined;
  /** Only those to this broker. */
  readonly brokerId?: number | undefined;
  /** Only those from clients with this id. */
  readonly clientId?: string | undefined;
}

export interface Fault {
  /** Resolves once it has hit `count` requests, by default one. */
  waitForHits(options?: WaitOptions & { readonly count?: number | undefined }): Promise<void>;
  /** Ends it, and lets the requests that it delays go on. Resolves to how many it has hit. */
  remove(): Promise<number>;
}
