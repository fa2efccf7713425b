import type { Change, ListAsk, ListPage, Query, Timeline } from './call';

/** The protocols' states, as the list filters them. A group is `unknown` while no broker lists it. */
const GROUP_PHASES = ['stable', 'rebalancing', 'empty', 'unknown'] as const;
export type GroupPhase = (typeof GROUP_PHASES)[number];

export const GROUP_FILTERS = ['all', 'stuck', 'lagging', ...GROUP_PHASES] as const;
export type GroupFilter = (typeof GROUP_FILTERS)[number];

export const GROUP_COLUMNS = ['name', 'members', 'topics', 'lag', 'stuck'] as const;
export const PARTITION_COLUMNS = ['status', 'partition', 'lag'] as const;

export const MAX_RESET_PARTITIONS = 2000;

/** Why a partition has the lag that it has, worst first. docs/console/groups.md defines each. */
export const VERDICTS = [
  'stuck',
  'no-owner',
  'open-transaction',
  'unknown',
  'behind',
  'no-commit',
  'caught-up',
] as const;
export type Verdict = (typeof VERDICTS)[number];

export interface Owner {
  readonly memberId: string;
  readonly instanceId: string | null;
  readonly clientId: string;
  readonly clientHost: string;
}

/** Its figures are null until the group has been sampled. Lag is in offsets, here and everywhere. */
export interface GroupRow {
  readonly groupId: string;
  readonly phase: GroupPhase;
  /** The broker's own word, such as `PreparingRebalance`. */
  readonly state: string;
  /** `classic`, `consumer`, `share` or `streams`. */
  readonly type: string;
  /** `consumer`, another such as `connect`, or empty for a group that only holds offsets. */
  readonly protocolType: string;
  readonly memberCount: number | null;
  readonly topicCount: number | null;
  /** The first three. */
  readonly topics: readonly string[];
  readonly lag: number | null;
  readonly stuckCount: number | null;
  /** Why the figures are old or missing. */
  readonly problem: string | null;
}

/** Lag is known for `sampledCount` of the `groupCount` groups that can have any. */
export interface Coverage {
  readonly groupCount: number;
  readonly sampledCount: number;
  /** Why the list of groups may lack some. */
  readonly problem: string | null;
}

export interface PartitionRow {
  readonly topic: string;
  readonly partition: number;
  readonly verdict: Verdict;
  readonly committedOffset: number | null;
  readonly endOffset: number | null;
  readonly lag: number | null;
  /** How long the commit has been seen to stay as it is. */
  readonly stillForMs: number;
  /** If not, it may have been still for longer. */
  readonly wasSeenToMove: boolean;
  /** Of the first record that a stuck partition's owner has not got past. */
  readonly stuckAtOffset: number | null;
  readonly owner: Owner | null;
}

export interface StuckPartition extends PartitionRow {
  readonly groupId: string;
}

/** For the overview. */
export interface LagSummary extends Coverage {
  /** Null until a group has been sampled. */
  readonly totalLag: number | null;
  /** One line. */
  readonly timeline: Timeline;
  /** Up to 10, and only those with lag. */
  readonly mostLagging: readonly GroupRow[];
  /** Up to 50, the largest lag first. */
  readonly stuck: readonly StuckPartition[];
  readonly stuckCount: number;
}

/** For a topic's page. A row's `lag` and `stuckCount` are of that topic alone. */
export interface TopicReaders extends Coverage {
  /** Up to 200, the largest lag first. */
  readonly rows: readonly GroupRow[];
  readonly readerCount: number;
}

export interface MemberRow extends Owner {
  readonly partitionCount: number;
  /** Its first 20 topics. */
  readonly assignment: readonly { readonly topic: string; readonly partitions: readonly number[] }[];
  readonly lag: number | null;
  readonly stuckCount: number;
}

export interface GroupDetails extends GroupRow {
  readonly coordinatorId: number;
  readonly assignor: string | null;
  readonly stuckAfterMs: number;
  /** Offsets a second over the last minute, which the commits and the ends have moved by. */
  readonly commitRate: number | null;
  readonly writeRate: number | null;
  /** Up to 1,000. */
  readonly allTopics: readonly string[];
  /** Of the worst partitions among those that match the search. */
  readonly timeline: Timeline;
  readonly partitions: ListPage<PartitionRow>;
  readonly members: ListPage<MemberRow>;
  /** Why its offsets can't be reset now, nor the group deleted. */
  readonly obstacle: string | null;
}

export type ResetTo =
  'earliest' | 'latest' | { readonly timestamp: number } | { readonly offset: number } | { readonly shiftBy: number };

export interface ResetAsk {
  readonly groupId: string;
  readonly to: ResetTo;
  /** Null is every partition with a commit. Null `partitions` are all of the topic's. */
  readonly scope: { readonly topic: string; readonly partitions: readonly number[] | null } | null;
}

export interface OffsetMove {
  readonly topic: string;
  readonly partition: number;
  readonly from: number | null;
  readonly to: number;
}

export interface ResetPreview {
  readonly moves: readonly OffsetMove[];
  /** Of the partitions for which no offset could be worked out, and why not for the first. */
  readonly leftOut: { readonly count: number; readonly reason: string } | null;
}

export interface GroupCalls {
  listGroups: Query<
    ListAsk<(typeof GROUP_COLUMNS)[number]> & { readonly filter: GroupFilter },
    ListPage<GroupRow> & Coverage
  >;
  describeGroup: Query<
    ListAsk<(typeof PARTITION_COLUMNS)[number]> & { readonly groupId: string; readonly memberPage: number },
    GroupDetails
  >;
  previewReset: Query<ResetAsk, ResetPreview>;
  /** Commits each `to`, unless a `from` is no longer what is committed. */
  resetOffsets: Change<{ readonly groupId: string; readonly moves: readonly OffsetMove[] }, null>;
  deleteGroup: Change<{ readonly groupId: string }, null>;
}
