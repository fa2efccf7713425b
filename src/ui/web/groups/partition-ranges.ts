import { MAX_RESET_PARTITIONS } from '../../api/groups';
import { partitionRangesIn } from '../../api/partition-ranges';

const HIGHEST_PARTITION = 999_999_999;

/** Ascending numbers, as "0–3, 7". */
export function rangesOf(partitions: readonly number[]): string {
  const ranges: [number, number][] = [];
  for (const partition of partitions) {
    const last = ranges.at(-1);
    if (last?.[1] === partition - 1) last[1] = partition;
    else ranges.push([partition, partition]);
  }
  return ranges.map(([first, last]) => (first === last ? `${first}` : `${first}–${last}`)).join(', ');
}

/** The other way. Undefined if the text is no such list, or has more than one reset may move. */
export function partitionsIn(text: string): number[] | undefined {
  const partitions = new Set<number>();
  for (const range of partitionRangesIn(text.replace(/\s*[-–]\s*/g, '-'))) {
    if (range === undefined || range.last < range.first || range.last > HIGHEST_PARTITION) return undefined;
    for (let partition = range.first; partition <= range.last; partition++) {
      if (partitions.add(partition).size > MAX_RESET_PARTITIONS) return undefined;
    }
  }
  return partitions.size === 0 ? undefined : [...partitions].sort((one, other) => one - other);
}
