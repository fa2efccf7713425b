import { Layout, type Demand } from './layout';
import { Trades, type Trade } from './trades';

/** Trades that take one place from the first broker and give one to the last. Those between keep their load. */
interface Chain {
  readonly to: number;
  readonly cost: number;
  readonly trades: readonly Trade[];
}

/**
 * The brokers of each demand: as even a load as the demands allow, and of all such layouts one with the fewest moves.
 *
 * This is a minimum-cost flow by successive shortest paths. The layout starts as the cheapest for its loads, and stays so
 * because load only travels along cheapest chains. It is the best of all once no chain evens the loads or saves a move.
 */
export function balance(brokerCount: number, demands: readonly Demand[]): number[][] {
  const layout = new Layout(brokerCount, demands);
  const trades = new Trades(layout);
  const { load } = layout;
  for (let hasImproved = true; hasImproved;) {
    hasImproved = false;
    for (const open = new Set(layout.brokers); open.size > 0;) {
      const heaviest = [...open].reduce((best, broker) => (load.on(broker) > load.on(best) ? broker : best));
      if (relieve(layout, trades, heaviest)) hasImproved = true;
      else open.delete(heaviest);
    }
  }
  return layout.holdings.map(({ brokers }) => brokers);
}

/** Shifts load to the lightest broker that it can reach, if that is a gain. */
function relieve({ brokers, load }: Layout, trades: Trades, from: number): boolean {
  const gapTo = (to: number): number => load.on(from) - load.on(to);
  if (brokers.every((to) => gapTo(to) < 1)) return false;
  const [chain] = cheapestChains(brokers, trades, from)
    .filter(({ to, cost }) => gapTo(to) > 1 || (gapTo(to) === 1 && cost < 0))
    .sort((left, right) => gapTo(right.to) - gapTo(left.to) || left.cost - right.cost);
  if (chain === undefined) return false;
  // Load that goes past the mean would mostly have to come back.
  const mean = load.total / brokers.length;
  const toMean = Math.min(load.on(from) - mean, mean - load.on(chain.to));
  const count = Math.max(1, Math.floor(toMean > 0 ? toMean : gapTo(chain.to) / 2));
  const isOpen = (trade: Trade): boolean => trades.costOf(trade.from, trade.to) === trade.cost;
  for (let made = 0; made < count && chain.trades.every(isOpen); made++) {
    for (const trade of chain.trades) trades.make(trade);
  }
  return true;
}

/** By Bellman-Ford, a trade longer in each round. In the shortest of the cheapest chains, no trade spoils a later one. */
function cheapestChains(brokers: readonly number[], trades: Trades, start: number): Chain[] {
  const empty: Chain = { to: start, cost: 0, trades: [] };
  const best = brokers.map((broker) => (broker === start ? empty : undefined));
  for (let newest = [empty]; newest.length > 0;) {
    const longer = new Map<number, Chain>();
    for (const { to: from, cost: costSoFar, trades: tradesSoFar } of newest) {
      for (const to of brokers) {
        const cost = trades.costOf(from, to);
        if (cost === undefined || costSoFar + cost >= (best[to]?.cost ?? Infinity)) continue;
        const chain = { to, cost: costSoFar + cost, trades: [...tradesSoFar, { from, to, cost }] };
        best[to] = chain;
        longer.set(to, chain);
      }
    }
    newest = [...longer.values()];
  }
  return best.filter((chain) => chain !== undefined);
}
