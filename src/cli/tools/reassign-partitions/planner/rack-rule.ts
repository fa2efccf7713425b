import { groupBy } from '../../../../base/group-by';
import type { Demand } from './layout';

/**
 * Spreads `size` replicas as evenly as the racks allow: a rack gets another only when every rack with a broker to spare
 * has as many. `racks` has the rack of each broker.
 */
export function rackRule(racks: readonly (string | null)[], size: number): Demand['admits'] {
  const rackSizes = [...groupBy(racks, (rack) => rack).values()].map(({ length }) => length);
  const roomUpTo = (level: number): number => rackSizes.reduce((sum, each) => sum + Math.min(each, level), 0);
  // Every rack is filled to the level below this one, as far as it has brokers, and some to this one.
  let topLevel = 1;
  while (topLevel < size && roomUpTo(topLevel) < size) topLevel++;
  const placesAtTop = size - roomUpTo(topLevel - 1);
  const rackNumbers = racks.map((rack) => racks.indexOf(rack));

  return (others) => {
    const countBeside = (broker: number): number =>
      others.reduce((count, other) => count + Number(rackNumbers[other] === rackNumbers[broker]), 0);
    const racksAtTop = others.filter((other) => countBeside(other) === topLevel).length / topLevel;
    const highestLevel = racksAtTop < placesAtTop ? topLevel : topLevel - 1;
    return (broker) => countBeside(broker) < highestLevel && !others.includes(broker);
  };
}
