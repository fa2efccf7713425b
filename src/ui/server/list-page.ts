import { ROWS_PER_PAGE, type ListAsk, type ListPage } from '../api/call';

const byName = new Intl.Collator('en', { numeric: true }).compare;

/** Rows whose `rankOf` is null, because it isn't known, come last in either direction. Ties go by name. */
export function listPage<Row>(
  all: readonly Row[],
  { search, isDescending, page }: ListAsk<string>,
  nameOf: (row: Row) => string,
  rankOf?: (row: Row) => number | null,
): ListPage<Row> {
  const wanted = search.trim().toLowerCase();
  const direction = isDescending ? -1 : 1;
  const matches = all
    .filter((row) => nameOf(row).toLowerCase().includes(wanted))
    .sort((one, other) => {
      if (rankOf === undefined) return direction * byName(nameOf(one), nameOf(other));
      const [first, second] = [rankOf(one), rankOf(other)];
      if (first === second) return byName(nameOf(one), nameOf(other));
      if (first === null || second === null) return first === null ? 1 : -1;
      return direction * (first - second);
    });
  return pageOf(matches, page, all.length);
}

/** For rows that are filtered and sorted already. A page past the end gives the last. */
export function pageOf<Row>(matches: readonly Row[], page: number, totalCount: number): ListPage<Row> {
  const shown = Math.max(1, Math.min(page, Math.ceil(matches.length / ROWS_PER_PAGE)));
  const rows = matches.slice((shown - 1) * ROWS_PER_PAGE, shown * ROWS_PER_PAGE);
  return { rows, page: shown, matchCount: matches.length, totalCount };
}
