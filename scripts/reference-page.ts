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

const LINK_OR_MARK = /(\[[^[\]]+\]\([\w/-]+\.md(?:#[\w-]+)?\))|[_*[\]]/g;

/** For text that isn't Markdown, but for its links to other pages. */
export const escaped = (text: string): string =>
  text.replace(LINK_OR_MARK, (mark, link?: string) => link ?? `\\${mark}`);

export async function formattedPage(path: string, sections: readonly string[]): Promise<string> {
  return format(sections.join('\n\n'), { ...(await resolveConfig(path)), filepath: path });
}
