import type { ConnectionFlags } from '../../connection/connection-flags';
import { printTable, type Column } from '../../shell/table';
import type { Terminal } from '../../shell/terminal';

/** `cells` are by heading. */
export function printRows<Row>(
  terminal: Terminal,
  { json }: ConnectionFlags,
  rows: readonly Row[],
  cells: Readonly<Record<string, Column<Row>['cell']>>,
): void {
  if (json) {
    terminal.printJson(rows);
    return;
  }
  const columns = Object.entries(cells).map(([heading, cell]) => ({
    heading,
    cell: (row: Row) => cell(row) ?? 'None',
    grows: true,
  }));
  printTable(terminal, columns, rows, { separator: '\t', lineEnd: '\t' });
}
