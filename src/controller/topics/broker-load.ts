import type { Replicas } from '../partitions/replica-sets';

interface Share {
  replicas: number;
  leaders: number;
  /** Of the partitions that prefer this broker, how many have each other broker as their second choice. */
  readonly successors: Map<number, number>;
}

/** Counts of assigned replicas and preferred leaders, by broker. */
export class BrokerLoad {
  private readonly shares = new Map<number, Share>();

  /** The counts start from those of `base`, which stays as it is. */
  constructor(private readonly base?: BrokerLoad) {}

  replicasOn(id: number): number {
    return (this.base?.replicasOn(id) ?? 0) + (this.shares.get(id)?.replicas ?? 0);
  }

  leadersOn(id: number): number {
    return (this.base?.leadersOn(id) ?? 0) + (this.shares.get(id)?.leaders ?? 0);
  }

  /** How many leaderships `successor` gets when `leader` dies. */
  handOvers(leader: number, successor: number): number {
    return (this.base?.handOvers(leader, successor) ?? 0) + (this.shares.get(leader)?.successors.get(successor) ?? 0);
  }

  add(replicas: Replicas, count = 1): void {
    const [leader, successor] = replicas;
    for (const id of replicas) {
      let share = this.shares.get(id);
      if (share === undefined) this.shares.set(id, (share = { replicas: 0, leaders: 0, successors: new Map() }));
      share.replicas += count;
      if (id !== leader) continue;
      share.leaders += count;
      if (successor !== undefined) share.successors.set(successor, (share.successors.get(successor) ?? 0) + count);
    }
  }

  remove(replicas: Replicas): void {
    this.add(replicas, -1);
  }
}
