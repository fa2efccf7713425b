import { format, resolveConfig } from 'prettier';
import { MAX_LONG } from '../src/base/settings/whole-numbers';

export const code = (text: string): string => `\`${text}\``;

export function shownDefault(text: string | null): string {
  if (text === null) return 'unset';
  if (text === MAX_LONG) return 'no limit';
  return text === '' ? 'empty' : code(text);
}

export function table(headings: string[], rows: string[][]): string {
  const line = (cells: string[]): string => `| ${cells.join(' | ')} |`;
  return [headings, headings.map(() => '---'), ...rows].map(line).join('\n');
}

/** For text that isn't Markdown. */
export const escaped = (text: string): string => text.replace(/[_*[\]]/g, '\\$&');

export async function formattedPage(path: string, sections: readonly string[]): Promise<string> {
  return format(sections.join('\n\n'), { ...(await resolveConfig(path)), filepath: path });
}
