interface PartitionRange {
  readonly first: number;
  /** Infinity for a range that was typed without its end. */
  readonly last: number;
}

/** The items of a list like "0-3, 7 9-". One that is neither a number nor a range is undefined. */
export function partitionRangesIn(text: string): (PartitionRange | undefined)[] {
  const items = text.split(/[\s,]+/).filter((item) => item !== '');
  return items.map((item) => {
    const [, first, last = first] = /^(\d+)(?:-(\d*))?$/.exec(item) ?? [];
    return first === undefined ? undefined : { first: Number(first), last: last === '' ? Infinity : Number(last) };
  });
}
