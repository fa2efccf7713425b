import type { Random } from '../../../src/ports/random';
import { KEYS, type Input, type Plan } from './plan';

const RECORD_COUNT = 80;

/** Time creeps on from near 0, and jumps at times. A third of the records are out of order, some by far. */
export function randomInputs(plan: Plan, random: Random): Input[] {
  const topics = plan.flatMap(({ topic }) => topic ?? []);
  const oneIn = (count: number) => random.below(count) === 0;
  const keyCount = 2 + random.below(KEYS.length - 1);
  const hasWallClock = plan.some(({ op }) => op === 'process');
  // Java gives no old value for a second record in a session of one instant, which spoils the steps after it.
  const needsOwnTimes = plan.some(({ windows, isFinal }) => windows?.type === 'session' && !isFinal) && plan.length > 2;
  const taken = new Set<string>();
  let time = oneIn(2) ? 0 : random.below(40);
  return Array.from({ length: RECORD_COUNT }, (_, index): Input[] => {
    time += oneIn(20) ? random.below(25) : random.below(3);
    const record = {
      topic: topics[random.below(topics.length)] ?? '',
      key: oneIn(12) ? null : (KEYS[random.below(keyCount)] ?? null),
      value: oneIn(8) ? null : `v${index}`,
      timestamp: Math.max(0, time - (oneIn(3) ? random.below(oneIn(3) ? 35 : 8) : 0)),
    };
    const place = `${record.key} ${record.timestamp}`;
    if (needsOwnTimes && taken.has(place)) return [];
    taken.add(place);
    return hasWallClock && oneIn(4) ? [record, { waitMs: random.below(12) }] : [record];
  }).flat();
}
