import { required } from '../../../../base/assert';
import { Queue } from '../../../../base/queue';
import type { Holding, Layout } from './layout';

/** One broker hands one place to another. */
export interface Trade {
  readonly from: number;
  readonly to: number;
  /** What it adds to the number of moves: 1 to leave home, −1 to return, and otherwise 0. */
  readonly cost: number;
}

const COSTS = [-1, 0, 1];
/** To compare all the candidates for each trade would take quadratic time. */
const CANDIDATES_COMPARED = 32;

const costAt = ({ demand }: Holding, broker: number): number => (demand.home.includes(broker) ? 0 : 1);

function takersOf({ demand, brokers }: Holding, from: number): (to: number) => boolean {
  return demand.admits(brokers.filter((broker) => broker !== from));
}

/** The trades that a layout allows, counted for each pair of brokers, so that a search needn't look at partitions. */
export class Trades {
  private readonly counts: Int32Array;
  /** What each broker holds. One that was looked at goes to the back. */
  private readonly shelves: readonly Queue<Holding>[];

  constructor(private readonly layout: Layout) {
    this.counts = new Int32Array(layout.brokers.length ** 2 * COSTS.length);
    this.shelves = layout.brokers.map(() => new Queue<Holding>());
    for (const holding of layout.scattered) {
      this.count(holding, 1);
      for (const broker of holding.brokers) this.shelves[broker]?.push(holding);
    }
  }

  /** Of the cheapest trade between them, if there is any. */
  costOf(from: number, to: number): number | undefined {
    return COSTS.find((cost) => this.counts[this.indexOf(from, to, cost)] !== 0);
  }

  make(trade: Trade): void {
    const holding = this.takeBestFor(trade);
    this.count(holding, -1);
    this.layout.remove(holding, trade.from);
    this.layout.add(holding, trade.to);
    this.count(holding, 1);
    this.shelves[trade.to]?.push(holding);
  }

  /** Any candidate gives the same totals. The best is of a topic that the giver has too much of, and the taker too little. */
  private takeBestFor({ from, to, cost }: Trade): Holding {
    const shelf = required(this.shelves[from], "a broker's shelf");
    let wanted = Math.min(CANDIDATES_COMPARED, this.counts[this.indexOf(from, to, cost)] ?? 0);
    let best: { holding: Holding; gain: number } | undefined;
    for (let unseen = shelf.length; unseen > 0 && wanted > 0; unseen--) {
      const holding = required(shelf.shift(), 'a holding');
      const fits = costAt(holding, to) - costAt(holding, from) === cost && takersOf(holding, from)(to);
      const { topicLoad } = holding;
      const share = topicLoad.total / this.layout.brokers.length;
      const gain = fits ? Math.min(topicLoad.on(from) - share, share - topicLoad.on(to)) : -Infinity;
      if (fits) wanted--;
      if (gain <= (best?.gain ?? -Infinity)) {
        shelf.push(holding);
      } else {
        if (best) shelf.push(best.holding);
        best = { holding, gain };
      }
    }
    return required(best, 'a partition to trade').holding;
  }

  private count(holding: Holding, change: number): void {
    for (const from of holding.brokers) {
      const isTaker = takersOf(holding, from);
      const saved = costAt(holding, from);
      for (const to of this.layout.brokers) {
        if (to === from || !isTaker(to)) continue;
        const index = this.indexOf(from, to, costAt(holding, to) - saved);
        this.counts[index] = (this.counts[index] ?? 0) + change;
      }
    }
  }

  private indexOf(from: number, to: number, cost: number): number {
    return (from * this.layout.brokers.length + to) * COSTS.length + cost + 1;
  }
}
