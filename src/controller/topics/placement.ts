import { required } from '../../base/assert';
import { NOBODY, type BrokerImage, type PartitionImage } from '../../metadata/cluster-image';
import { ErrorCode } from '../../protocol/error-codes';
import { BrokerLoad } from './broker-load';
import { refusal, type Refusal } from '../controller-api';
import type { Replicas } from '../partitions/replica-sets';
import { isActive, type Brokers } from '../roster';

/** Lower is better. */
type Measure = (broker: BrokerImage) => number;

/** Each measure settles the ties of those before it. */
function bestOf(candidates: readonly BrokerImage[], measures: readonly Measure[]): BrokerImage {
  return candidates.reduce((best, broker) => {
    for (const measure of measures) {
      const difference = measure(broker) - measure(best);
      if (difference !== 0) return difference < 0 ? broker : best;
    }
    return best;
  });
}

/** Places new partitions of one topic: evenly within the topic first, and then wherever the cluster has least. */
class TopicPlacement {
  private readonly topic = new BrokerLoad();
  private readonly cluster: BrokerLoad;

  constructor(
    private readonly brokers: readonly BrokerImage[],
    cluster: BrokerLoad,
    existing: readonly Replicas[],
  ) {
    this.cluster = new BrokerLoad(cluster);
    for (const replicas of existing) this.topic.add(replicas);
  }

  /** All leaders are dealt first, so that the followers can fill the gaps that they leave. */
  place(partitionCount: number, replicationFactor: number): Replicas[] {
    const leaders = Array.from({ length: partitionCount }, () => this.nextLeader());
    return leaders.map((leader, index) => {
      const isLastRound = partitionCount - index <= this.brokers.length;
      const replicas = this.withFollowers(
        leader,
        replicationFactor,
        isLastRound ? leaders.slice(index + 1) : undefined,
      );
      for (const load of [this.topic, this.cluster]) {
        load.remove([leader.id]);
        load.add(replicas);
      }
      return replicas;
    });
  }

  private nextLeader(): BrokerImage {
    const { topic, cluster } = this;
    const leader = bestOf(this.brokers, [
      ({ id }) => topic.leadersOn(id),
      ({ id }) => topic.replicasOn(id),
      ({ id }) => cluster.leadersOn(id),
      ({ id }) => cluster.replicasOn(id),
    ]);
    for (const load of [topic, cluster]) load.add([leader.id]);
    return leader;
  }

  private withFollowers(
    leader: BrokerImage,
    replicationFactor: number,
    lastLeaders?: readonly BrokerImage[],
  ): Replicas {
    const { topic, cluster } = this;
    const replicasByRack = new Map([[leader.rack, 1]]);
    const bySuccession: Measure[] = [
      ({ id }) => topic.handOvers(leader.id, id),
      ({ id }) => cluster.handOvers(leader.id, id),
    ];
    // A broker can't follow where it leads, so near the end one that is still to lead has fewer chances to catch up.
    // And one that is a leadership short is left a replica short, for when the topic grows.
    const byChances: Measure[] = lastLeaders
      ? [(broker) => -Number(lastLeaders.includes(broker)), ({ id }) => -topic.leadersOn(id)]
      : [];
    const measures: Measure[] = [
      ({ rack }) => replicasByRack.get(rack) ?? 0,
      ({ id }) => topic.replicasOn(id),
      ...byChances,
      ({ id }) => topic.handOvers(leader.id, id),
      ({ id }) => cluster.replicasOn(id),
      ({ id }) => cluster.handOvers(leader.id, id),
    ];
    let free = this.brokers.filter((broker) => broker !== leader);
    const followers = Array.from({ length: replicationFactor - 1 }, () => {
      const follower = bestOf(free, measures);
      free = free.filter((broker) => broker !== follower);
      replicasByRack.set(follower.rack, (replicasByRack.get(follower.rack) ?? 0) + 1);
      return follower;
    });
    if (followers.length === 0) return [leader.id];
    // The followers take turns to be second, so that a lost broker's partitions don't all fall to one other.
    const successor = bestOf(followers, bySuccession);
    return [leader, successor, ...followers.filter((broker) => broker !== successor)].map(({ id }) => id);
  }
}

interface PlacementOrder {
  readonly partitionCount: number;
  readonly replicationFactor: number;
  /** Those of the partitions that the topic has already. */
  readonly existing: readonly Replicas[];
}

export function placeReplicas(brokers: Brokers, load: BrokerLoad, order: PlacementOrder): Replicas[] | Refusal {
  const { partitionCount, replicationFactor, existing } = order;
  const active = [...brokers.values()]
    .filter(({ isStopping }) => !isStopping)
    .sort((left, right) => left.id - right.id);
  if (replicationFactor > active.length) {
    return refusal(
      ErrorCode.INVALID_REPLICATION_FACTOR,
      `The replication factor, ${replicationFactor}, is above the number of live brokers, ${active.length}.`,
    );
  }
  return new TopicPlacement(active, load, existing).place(partitionCount, replicationFactor);
}

/** All its replicas are empty, so each whose broker is up is in sync. */
export function newPartition(replicas: Replicas, brokers: Brokers): PartitionImage {
  const isr = replicas.filter((id) => isActive(brokers, id));
  return {
    replicas,
    isr,
    eligible: NOBODY,
    lastEligible: NOBODY,
    offline: NOBODY,
    adding: NOBODY,
    removing: NOBODY,
    leader: required(isr[0], 'a replica that is up'),
    leaderEpoch: 0,
    partitionEpoch: 0,
  };
}
