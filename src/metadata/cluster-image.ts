import type { Uuid } from '../base/uuid';

export const NO_LEADER = -1;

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
}

export interface PartitionImage {
  /** The first is the preferred leader. */
  readonly replicas: readonly number[];
  readonly isr: readonly number[];
  readonly leader: number;
  readonly leaderEpoch: number;
  /** Grows with every change to the partition. */
  readonly partitionEpoch: number;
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
  /** The live ones. */
  readonly brokers: ReadonlyMap<number, BrokerImage>;
  readonly topics: ReadonlyMap<string, TopicImage>;
  readonly topicsById: ReadonlyMap<Uuid, TopicImage>;
  readonly deletions: ReadonlyMap<Uuid, TopicDeletion>;
  /** By broker id in decimal; the empty name holds the defaults of all brokers. */
  readonly brokerConfigs: ReadonlyMap<string, ConfigOverrides>;
}

/** One broker's view. Read `image` again after every await. */
export interface ImageSource {
  readonly image: ClusterImage;
}
