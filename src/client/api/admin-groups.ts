import type { TopicPartition } from './common';

export type GroupState =
  'Empty' | 'PreparingRebalance' | 'CompletingRebalance' | 'Assigning' | 'Reconciling' | 'Stable' | 'NotReady' | 'Dead';

/** Kafka lists share and streams groups too, but they can't be described here. */
export type GroupType = 'classic' | 'consumer' | 'share' | 'streams';

export interface GroupListing {
  readonly groupId: string;
  readonly type: GroupType;
  readonly state: GroupState;
  /** `consumer`, another such as `connect`, or empty for a group that only holds offsets. */
  readonly protocolType: string;
  readonly coordinatorId: number;
}

export interface GroupDescription extends GroupListing {
  readonly assignor: string | null;
  /** Both are null in a classic group. */
  readonly groupEpoch: number | null;
  readonly targetAssignmentEpoch: number | null;
  readonly members: readonly GroupMember[];
}

export interface GroupMember {
  readonly memberId: string;
  /** Of a static member. */
  readonly instanceId: string | null;
  readonly clientId: string;
  readonly clientHost: string;
  /** A consumer group may have classic members while it changes over. */
  readonly protocol: 'classic' | 'consumer';
  /** Both are empty if it is no consumer, and while a classic group rebalances. */
  readonly topics: readonly string[];
  readonly assignment: readonly TopicPartition[];
  /** These three are null in a classic group. */
  readonly topicPattern: string | null;
  readonly memberEpoch: number | null;
  readonly targetAssignment: readonly TopicPartition[] | null;
}

export interface GroupOffset extends TopicPartition {
  readonly offset: number;
  readonly leaderEpoch: number | undefined;
  readonly metadata: string;
}

export interface PartitionLag extends TopicPartition {
  /** Null, like `lag`, if the group has committed nothing here. */
  readonly committedOffset: number | null;
  readonly endOffset: number;
  /** A difference of offsets, which counts transaction markers and removed records too. */
  readonly lag: number | null;
  readonly owner: Pick<GroupMember, 'memberId' | 'instanceId' | 'clientId' | 'clientHost'> | null;
}

/** The result is kept between the log's start and its end. A time after the last record gives the end. */
export type ResetTarget =
  'earliest' | 'latest' | { readonly timestamp: number } | { readonly offset: number } | { readonly shiftBy: number };

export interface ResetOffset extends TopicPartition {
  readonly previousOffset: number | null;
  readonly offset: number;
}
