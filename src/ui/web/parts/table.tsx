import type { ComponentChildren, VNode } from 'preact';
import { ROWS_PER_PAGE } from '../../api/call';
import { count } from '../format';
import type { Sorting } from '../use-parameters';

export interface Column<Row, SortName extends string = never> {
  readonly label: string;
  readonly cell: (row: Row) => ComponentChildren;
  readonly isNumber?: boolean;
  /** Left out in a narrow window. */
  readonly isMinor?: boolean;
  /** What the column means, on hover. */
  readonly hint?: string;
  readonly sortName?: SortName;
}

interface TableProps<Row, SortName extends string> {
  readonly label: string;
  readonly columns: readonly Column<Row, NoInfer<SortName>>[];
  readonly rows: readonly Row[];
  readonly keyOf: (row: Row) => string | number;
  readonly sorting?: Sorting<SortName>;
}

export function Table<Row, SortName extends string = never>(props: TableProps<Row, SortName>): VNode {
  const { label, columns, rows, keyOf, sorting } = props;
  const classOf = ({ isNumber, isMinor }: Column<Row, SortName>): string =>
    `${isNumber ? 'number' : ''} ${isMinor ? 'minor' : ''}`;
  const heading = (column: Column<Row, SortName>): VNode => {
    const { sortName } = column;
    const direction = sorting?.isDescending ? 'descending' : 'ascending';
    const isSorted = sortName !== undefined && sortName === sorting?.by;
    return (
      <th key={column.label} class={classOf(column)} title={column.hint} aria-sort={isSorted ? direction : undefined}>
        {sorting && sortName ? (
          <button type="button" onClick={() => sorting.choose(sortName)}>
            {column.label}
          </button>
        ) : (
          column.label
        )}
      </th>
    );
  };
  return (
    <div class="table-frame" tabIndex={0} role="group" aria-label={label}>
      <table aria-label={label}>
        <thead>
          <tr>{columns.map(heading)}</tr>
        </thead>
        <tbody>
          {rows.map((row) => (
            <tr key={keyOf(row)}>
              {columns.map((column) => (
                <td key={column.label} class={classOf(column)}>
                  {column.cell(row)}
                </td>
              ))}
            </tr>
          ))}
        </tbody>
      </table>
    </div>
  );
}

interface PagerProps {
  readonly page: number;
  readonly matchCount: number;
  readonly setPage: (page: number) => void;
}

export function Pager({ page, matchCount, setPage }: PagerProps): VNode | null {
  if (matchCount <= ROWS_PER_PAGE) return null;
  const last = Math.min(page * ROWS_PER_PAGE, matchCount);
  return (
    <div class="pager">
      <span class="muted">
        {count((page - 1) * ROWS_PER_PAGE + 1)}–{count(last)} of {count(matchCount)}
      </span>
      <button type="button" disabled={page === 1} onClick={() => setPage(page - 1)}>
        Previous
      </button>
      <button type="button" disabled={last === matchCount} onClick={() => setPage(page + 1)}>
        Next
      </button>
    </div>
  );
}
