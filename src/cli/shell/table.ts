import type { Terminal } from './terminal';

export interface Column<Row> {
  readonly heading: string;
  /** Null is shown as a dash. */
  readonly cell: (row: Row) => string | number | boolean | null;
  /** A longer cell pushes the rest of its line along, unless the column `grows` to fit it. */
  readonly width?: number;
  readonly grows?: boolean;
}

interface TableStyle {
  readonly separator?: string;
  readonly lineEnd?: string;
}

/** Scripts cut Kafka's tables by position, so a caller states each width, and trailing blanks stay. */
export function printTable<Row>(
  terminal: Terminal,
  columns: readonly Column<Row>[],
  rows: readonly Row[],
  { separator = ' ', lineEnd = '' }: TableStyle = {},
): void {
  const padded = columns.map(({ heading, cell, width = 0, grows = false }) => {
    const texts = [heading, ...rows.map((row) => String(cell(row) ?? '-'))];
    const fullWidth = grows ? texts.reduce((widest, { length }) => Math.max(widest, length), width) : width;
    return texts.map((text) => text.padEnd(fullWidth));
  });
  for (let line = 0; line <= rows.length; line++) {
    terminal.print(padded.map((texts) => texts[line]).join(separator) + lineEnd);
  }
}
