import { type Comparison, rounded, type Summary } from './figures';

export function markdownTable(headings: readonly string[], rows: readonly (readonly string[])[]): string {
  const alignments = headings.map((_, index) => (index === 0 ? '---' : '--:'));
  return [headings, alignments, ...rows].map((cells) => `| ${cells.join(' | ')} |`).join('\n');
}

export function cell(summary: Summary | undefined): string {
  if (summary === undefined) return '–';
  const { median, min, max } = summary;
  return min === max ? rounded(median) : `${rounded(median)} (${rounded(min)}–${rounded(max)})`;
}

/** Two decimals, but no fewer than two significant digits. */
export const ratioText = (ratio: number): string => (ratio < 0.1 ? ratio.toPrecision(2) : ratio.toFixed(2));

/** Millrace's, Kafka's and their ratio. */
export function comparisonCells(comparison: Comparison | undefined): string[] {
  const ratio = comparison?.ratio;
  return [cell(comparison?.millrace), cell(comparison?.kafka), ratio === undefined ? '–' : ratioText(ratio)];
}
