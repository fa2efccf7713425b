import type { Uuid } from '../base/uuid';
import type { AccessImage } from './access-image';

export const NO_LEADER = -1;
export const NO_CONTROLLER = -1;
/** Most lists of most partitions are empty, and share this one. */
export const NOBODY: readonly number[] = [];

/** Settings that were set through the admin API, by their Kafka names. */
export type ConfigOverrides = ReadonlyMap<string, string>;

export interface Endpoint {
  readonly listenerName: string;
  /** Empty for a wildcard listener with nothing advertised: a client is told the address that it came in on. */
  readonly host: string;
  readonly port: number;
}

export interface BrokerImage {
  readonly id: number;
  /** Grows each time the broker registers. */
  readonly epoch: number;
  readonly endpoints: readonly Endpoint[];
  readonly rack: string | null;
  /** Stays the same for as long as the broker can't have lost a record: through a clean stop, but not through a crash. */
  readonly continuityId: string;
  /** It has asked to stop, so it is given no leadership and joins no ISR. */
  readonly isStopping: boolean;
}

export interface PartitionImage {
  /** The first is the preferred leader. */
  readonly replicas: readonly number[];
  /** Empty when there is no leader. */
  readonly isr: readonly number[];
  /**
   * Replicas that left the ISR when it was, or thereby fell, under its minimum. They hold every committed record,
   * because the leader keeps the high watermark still while this list or the next has anyone in it.
   */
  readonly eligible: readonly number[];
  /** Replicas that were in sync or eligible until they may have lost records. */
  readonly lastEligible: readonly number[];
  /** Replicas whose brokers have reported their logs offline. */
  readonly offline: readonly number[];
  /** Those of `replicas` that a reassignment under way adds, and those that it will drop. */
  readonly adding: readonly number[];
  readonly removing: readonly number[];
  readonly leader: number;
  /** Grows when the leader changes or registers again, or a replica is dropped, but not when only the ISR changes. */
  readonly leaderEpoch: number;
  /** Grows with every change to the partition. */
  readonly partitionEpoch: number;
  /** While there is no leader, the last one. */
  readonly lastLeader?: number;
  /** While a reassignment is under way, the replicas that cancelling it restores. */
  readonly originalReplicas?: readonly number[];
  /** Brokers that reassignments have dropped. One that was down may still have its log. */
  readonly formerReplicas?: readonly number[];
}

export interface TopicImage {
  readonly name: string;
  readonly id: Uuid;
  /** By partition index. */
  readonly partitions: readonly PartitionImage[];
  readonly configs: ConfigOverrides;
}

/** The only proof that a log may be removed. It stays until every broker that held a replica has removed its own. */
export interface TopicDeletion {
  readonly name: string;
  readonly id: Uuid;
  readonly pendingBrokers: readonly number[];
}

/** The cluster at one moment. Immutable; what a change leaves alone is shared with the image before it. */
export interface ClusterImage {
  readonly clusterId: string;
  readonly controllerId: number;
  /** Of the controller that made this image. */
  readonly controllerEpoch: number;
  /** The live ones. */
  readonly brokers: ReadonlyMap<number, BrokerImage>;
  readonly topics: ReadonlyMap<string, TopicImage>;
  readonly topicsById: ReadonlyMap<Uuid, TopicImage>;
  readonly deletions: ReadonlyMap<Uuid, TopicDeletion>;
  /** By broker id in decimal; the empty name holds the defaults of all brokers. */
  readonly brokerConfigs: ReadonlyMap<string, ConfigOverrides>;
  /** By group id. The group need not exist, and they outlive it. */
  readonly groupConfigs: ReadonlyMap<string, ConfigOverrides>;
  readonly access: AccessImage;
}

/** One broker's view. Read `image` again after every await. */
export interface ImageSource {
  readonly image: ClusterImage;
}

/**
 * How many in-sync replicas a commit needs. Those that a move is adding don't raise it, or a partition with fewer
 * replicas than the setting would take no writes until they had caught up.
 */
export function minIsrOf({ replicas, adding }: PartitionImage, minInsyncReplicas: number): number {
  return Math.min(minInsyncReplicas, replicas.length - adding.length);
}

export function isSameList<T>(left: readonly T[], right: readonly T[]): boolean {
  return left === right || (left.length === right.length && left.every((item, index) => item === right[index]));
}

const BROKER_LISTS = ['replicas', 'isr', 'eligible', 'lastEligible', 'offline', 'adding', 'removing'] as const;

/** In all that brokers are told of a partition. */
export function isSamePartition(left: PartitionImage, right: PartitionImage): boolean {
  return (
    left.partitionEpoch === right.partitionEpoch &&
    left.leaderEpoch === right.leaderEpoch &&
    left.leader === right.leader &&
    BROKER_LISTS.every((list) => isSameList(left[list], right[list]))
  );
}

export function isSameOverrides(known: ConfigOverrides | undefined, other: ConfigOverrides): boolean {
  return (known?.size ?? 0) === other.size && [...other].every(([name, value]) => known?.get(name) === value);
}
