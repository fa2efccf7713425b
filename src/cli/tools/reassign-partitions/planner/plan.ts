import { required } from '../../../../base/assert';
import type { BrokerDescription, ReplicaPlacement } from '../../../../client/api/admin-cluster';
import { nameOf } from '../../../../client/partitions';
import { balance } from './balance';
import type { Demand } from './layout';
import { rackRule } from './rack-rule';

export type PlannedBroker = Pick<BrokerDescription, 'id' | 'rack'>;

/**
 * Puts the partitions on these brokers, each with as many replicas as it has. Each aim yields to those before it:
 *
 * 1. A partition's replicas are spread over the racks as evenly as they can be.
 * 2. The brokers' replica counts are as even as they can be.
 * 3. The fewest replicas move.
 * 4. With those replicas, the brokers' counts of preferred leaders are as even as they can be.
 * 5. The fewest preferred leaders change.
 */
export function planPlacements(
  current: readonly ReplicaPlacement[],
  brokers: readonly PlannedBroker[],
): ReplicaPlacement[] {
  const tooWide = current.find(({ replicas }) => replicas.length > brokers.length);
  if (tooWide !== undefined) {
    throw new Error(
      `${nameOf(tooWide)} has ${tooWide.replicas.length} replicas, so --broker-list needs at least that many live brokers. It has ${brokers.length}.`,
    );
  }
  const numbers = new Map(brokers.map(({ id }, number) => [id, number]));
  const numbersOf = (ids: readonly number[]): number[] => ids.flatMap((id) => numbers.get(id) ?? []);
  const idsOf = (chosen: readonly number[] = []): number[] => chosen.flatMap((number) => brokers[number]?.id ?? []);

  const racks = brokers.map(({ rack }) => rack);
  const sizes = new Set(current.map(({ replicas }) => replicas.length));
  const rules = new Map([...sizes].map((size) => [size, rackRule(racks, size)]));
  const holders = balance(
    brokers.length,
    current.map(({ topic, replicas }): Demand => {
      const admits = required(rules.get(replicas.length), 'a rack rule');
      return { topic, size: replicas.length, home: numbersOf(replicas), admits };
    }),
  );
  const leaders = balance(
    brokers.length,
    current.map(({ topic, replicas }, index): Demand => {
      const isHolder = (broker: number): boolean => holders[index]?.includes(broker) === true;
      return { topic, size: 1, home: numbersOf(replicas.slice(0, 1)), admits: () => isHolder };
    }),
  );
  // A set keeps the first mention of each: the leader, those that stay in their old order, and then the new ones.
  return current.map(({ topic, partition, replicas }, index) => {
    const held = idsOf(holders[index]);
    const order = new Set([...idsOf(leaders[index]), ...replicas.filter((id) => held.includes(id)), ...held]);
    return { topic, partition, replicas: [...order] };
  });
}
