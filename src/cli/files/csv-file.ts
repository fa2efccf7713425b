import { CsvError, parse } from 'csv-parse/sync';
import { readTextFile } from './text-file';

/** Of equally frequent ones the first wins, as a comma may also be part of a number. */
const DELIMITERS = ['\t', ';', ','];
/** Excel's way to name the delimiter. */
const DELIMITER_LINE = /^sep=(.)$/im;

export interface CsvRow {
  /** `file:line`, to start a message with. */
  readonly place: string;
  /** Trimmed, and without the empty ones at the end. */
  readonly cells: readonly string[];
}

/** The rows and columns that aren't empty. Cells are parted by commas, semicolons or tabs. */
export function readCsvFile(path: string): CsvRow[] {
  const text = readTextFile(path, 'CSV file').replace(/\r\n?/g, '\n');
  const named = DELIMITER_LINE.exec(text);
  const isNamed = named?.index === 0;
  const rows: CsvRow[] = [];
  let lastLine = isNamed ? 1 : 0;
  try {
    parse(text, {
      delimiter: (isNamed ? named[1] : undefined) ?? commonestDelimiter(text),
      from_line: lastLine + 1,
      relax_column_count: true,
      trim: true,
      on_record(record, { lines }) {
        const cells = record.slice(0, record.findLastIndex((cell) => cell !== '') + 1);
        if (cells.length > 0) rows.push({ place: `${path}:${lastLine + 1}`, cells });
        lastLine = lines;
        return null;
      },
    });
  } catch (cause) {
    if (!(cause instanceof CsvError)) throw cause;
    const problem =
      cause.code === 'CSV_QUOTE_NOT_CLOSED'
        ? 'a closing quote is missing'
        : 'quotes must enclose a whole value, and one within it is written twice';
    throw new Error(`${path}:${lastLine + 1}: ${problem}.`, { cause });
  }
  return withoutEmptyColumns(rows);
}

function withoutEmptyColumns(rows: readonly CsvRow[]): CsvRow[] {
  const used = new Set(rows.flatMap(({ cells }) => cells.flatMap((cell, column) => (cell === '' ? [] : column))));
  return rows.map(({ place, cells }) => ({ place, cells: cells.filter((_, column) => used.has(column)) }));
}

function commonestDelimiter(text: string): string {
  const unquoted = text.replace(/"[^"]*"/g, '');
  const countOf = (delimiter: string): number => unquoted.length - unquoted.replaceAll(delimiter, '').length;
  return DELIMITERS.reduce((best, each) => (countOf(each) > countOf(best) ? each : best));
}
