import type { BrokerDetails, BrokerRow } from '../api/overview';
import type { ClusterSnapshot } from './cluster-snapshot';
import { sumOfKnown } from './sum-of-known';

const LARGEST_SHOWN = 10;

type Counts = Record<'leaderCount' | 'preferredCount' | 'replicaCount' | 'outOfSyncCount', number>;

const noLoad = (): Counts & { rates: (number | null)[] } => ({
  leaderCount: 0,
  preferredCount: 0,
  replicaCount: 0,
  outOfSyncCount: 0,
  rates: [],
});

export function brokerRowsOf({ brokers, topics, controllerId, outage }: ClusterSnapshot): BrokerRow[] {
  const loads = new Map(brokers.map(({ id }) => [id, noLoad()]));
  for (const { partitions, isInternal } of topics.values()) {
    for (const { leader, replicas, isr, offsetsPerSecond } of partitions) {
      for (const id of replicas) {
        const load = loads.get(id) ?? noLoad();
        load.replicaCount++;
        if (id === replicas[0]) load.preferredCount++;
        if (leader === null || !isr.includes(id)) load.outOfSyncCount++;
        if (id === leader) load.leaderCount++;
        if (id === leader && !isInternal) load.rates.push(offsetsPerSecond);
      }
    }
  }
  return brokers.map(({ logDirs, ...broker }) => {
    const { rates, ...load } = loads.get(broker.id) ?? noLoad();
    const fullnesses = (logDirs ?? []).flatMap(({ fullness }) => fullness ?? []);
    return {
      ...broker,
      ...load,
      isController: outage === null && broker.id === controllerId,
      offsetsPerSecond: broker.state !== 'up' ? null : rates.length === 0 ? 0 : sumOfKnown(rates),
      sizeBytes: sumOfKnown((logDirs ?? []).map(({ sizeBytes }) => sizeBytes)),
      fullness: fullnesses.length === 0 ? null : Math.max(...fullnesses),
    };
  });
}

export function largestTopicsOn(brokerId: number, { topics }: ClusterSnapshot): BrokerDetails['largest'] {
  return [...topics.values()]
    .map(({ topic, partitions }) => {
      const here = partitions.filter(({ replicas }) => replicas.includes(brokerId));
      const sizes = here.map(
        ({ replicas, replicaSizesBytes }) => replicaSizesBytes[replicas.indexOf(brokerId)] ?? null,
      );
      return { topic, replicaCount: here.length, sizeBytes: sumOfKnown(sizes) ?? 0 };
    })
    .filter(({ sizeBytes }) => sizeBytes > 0)
    .sort((one, other) => other.sizeBytes - one.sizeBytes)
    .slice(0, LARGEST_SHOWN);
}
