import { groupBy } from '../../../../base/group-by';
import { required } from '../../../../base/assert';

/** A partition's need of brokers, to hold its replicas or to lead it. Brokers are numbered from 0. */
export interface Demand {
  readonly topic: string;
  readonly size: number;
  /** The brokers that meet it today. To take any other costs one move. */
  readonly home: readonly number[];
  /**
   * The test of whether a broker may join these, which are fewer than `size`. The balancing is exact because the sets
   * that pass form a matroid: any of them can be filled up from any full one.
   */
  readonly admits: (others: readonly number[]) => (broker: number) => boolean;
}

/** How many places each broker has. */
class Tally {
  total = 0;
  private readonly counts = new Map<number, number>();

  on(broker: number): number {
    return this.counts.get(broker) ?? 0;
  }

  add(broker: number, count: number): void {
    this.counts.set(broker, this.on(broker) + count);
    this.total += count;
  }
}

export interface Holding {
  readonly demand: Demand;
  readonly brokers: number[];
  /** Shared by all of its topic. */
  readonly topicLoad: Tally;
}

const GOLDEN_RATIO = (1 + Math.sqrt(5)) / 2;

/** The brokers that meet each demand. It starts with the fewest moves that the demands allow, however uneven that is. */
export class Layout {
  readonly brokers: readonly number[];
  readonly load = new Tally();
  /** In the order of the demands. */
  readonly holdings: readonly Holding[];
  /** In an order in which every stretch is a fair sample of the topics. */
  readonly scattered: readonly Holding[];

  constructor(brokerCount: number, demands: readonly Demand[]) {
    this.brokers = Array.from({ length: brokerCount }, (_, broker) => broker);
    const topicLoads = new Map([...groupBy(demands, ({ topic }) => topic).keys()].map((topic) => [topic, new Tally()]));
    this.holdings = demands.map((demand) => ({
      demand,
      brokers: [],
      topicLoad: required(topicLoads.get(demand.topic), "a topic's load"),
    }));
    this.scattered = this.holdings
      .map((holding, index) => ({ holding, rank: (index * GOLDEN_RATIO) % 1 }))
      .sort((left, right) => left.rank - right.rank)
      .map(({ holding }) => holding);
    for (const holding of this.holdings) this.keepAtHome(holding);
    for (const holding of this.scattered) this.fillUp(holding);
  }

  add(holding: Holding, broker: number): void {
    holding.brokers.push(broker);
    for (const tally of [this.load, holding.topicLoad]) tally.add(broker, 1);
  }

  remove(holding: Holding, broker: number): void {
    holding.brokers.splice(holding.brokers.indexOf(broker), 1);
    for (const tally of [this.load, holding.topicLoad]) tally.add(broker, -1);
  }

  private keepAtHome(holding: Holding): void {
    const { demand, brokers } = holding;
    for (const broker of demand.home) if (demand.admits(brokers)(broker)) this.add(holding, broker);
  }

  private fillUp(holding: Holding): void {
    const { demand, brokers, topicLoad } = holding;
    const compare = (left: number, right: number): number =>
      topicLoad.on(left) - topicLoad.on(right) || this.load.on(left) - this.load.on(right);
    while (brokers.length < demand.size) {
      const admitted = this.brokers.filter(demand.admits(brokers));
      this.add(
        holding,
        admitted.reduce((best, broker) => (compare(broker, best) < 0 ? broker : best)),
      );
    }
  }
}
