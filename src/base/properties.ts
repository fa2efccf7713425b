import { MillraceError } from './millrace-error';
import { decodeText } from './text-decoding';

export const MAX_PROPERTIES_BYTES = 1024 * 1024;

interface Property {
  readonly name: string;
  readonly value: string;
  /** Where it starts, counted from 1. */
  readonly line: number;
  /** Why the format's rules give a value that its writer is unlikely to have meant, as the end of a sentence. */
  readonly doubt: string | undefined;
}

/** Besides Java's three blanks, the no-break and zero-width spaces that come along with text pasted from a page. */
const BLANK = /[\s\u200b]/;
const ESCAPED_CONTROLS: Readonly<Record<string, string>> = { t: '\t', n: '\n', r: '\r', f: '\f' };
const LOST_BACKSLASH =
  'has a single backslash, which a properties file reads as an escape. In a path, write / or \\\\ instead.';

/** Reads Java's `.properties` format. A name that is set twice appears twice. */
export function parseProperties(content: Buffer, fileName: string): Property[] {
  if (content.length > MAX_PROPERTIES_BYTES) {
    throw new MillraceError('INVALID_SETTING', `${fileName} is over the limit of 1 MiB for a properties file.`);
  }
  const lines = decodeText(content, fileName).split(/\r\n|\r|\n/);
  const properties: Property[] = [];
  for (let index = 0; index < lines.length; index++) {
    const line = index + 1;
    const first = withoutLeadingBlanks(lines[index] ?? '');
    if (first === '' || first.startsWith('#') || first.startsWith('!')) continue;

    const parts: string[] = [];
    let part = first;
    for (let kept = continued(part, lines[index + 1]); kept !== undefined; kept = continued(part, lines[index + 1])) {
      parts.push(kept);
      part = withoutLeadingBlanks(lines[++index] ?? '');
    }
    const text = parts.join('') + part;
    if (text === '') continue;

    const [rawName, rawValue] = splitAtSeparator(text);
    const doubt = doubtAboutJoining(lines.slice(line - 1, index + 1)) ?? doubtAbout(rawValue);
    properties.push({ name: unescape(rawName), value: unescape(rawValue), line, doubt });
  }
  return properties;
}

function skipBlanks(text: string, start: number): number {
  let at = start;
  while (BLANK.test(text.charAt(at))) at++;
  return at;
}

function withoutLeadingBlanks(text: string): string {
  return text.slice(skipBlanks(text, 0));
}

/** The line without its last backslash, if it goes on in the next one. */
function continued(line: string, nextLine: string | undefined): string | undefined {
  const trimmed = line.trimEnd();
  let backslashes = 0;
  while (trimmed[trimmed.length - 1 - backslashes] === '\\') backslashes++;
  if (backslashes % 2 === 0) return undefined;
  const kept = trimmed.slice(0, -1);
  if (trimmed.length === line.length) return kept;
  // Java ends the value at a backslash with unseen blanks after it, and so drops the rest of a list.
  const plainlyGoesOn = kept.trimEnd().endsWith(',') || /^\s+\S/.test(nextLine ?? '');
  return plainlyGoesOn ? kept : undefined;
}

function splitAtSeparator(text: string): [name: string, value: string] {
  const isSeparator = (at: number): boolean => text[at] === '=' || text[at] === ':';
  let nameEnd = 0;
  while (nameEnd < text.length && !isSeparator(nameEnd) && !BLANK.test(text.charAt(nameEnd))) {
    nameEnd += text[nameEnd] === '\\' ? 2 : 1;
  }
  const afterBlanks = skipBlanks(text, nameEnd);
  const valueStart = isSeparator(afterBlanks) ? skipBlanks(text, afterBlanks + 1) : afterBlanks;
  return [text.slice(0, nameEnd), text.slice(valueStart)];
}

/** A path that ends in a backslash takes in the line after it. */
function doubtAboutJoining(joinedLines: readonly string[]): string | undefined {
  const endsAtDriveRoot = joinedLines.some((line) => /[=,\s][a-z]:\\$/i.test(line));
  if (endsAtDriveRoot) return LOST_BACKSLASH;
  const takesInSetting = joinedLines.slice(1).some((line) => /^[a-z][\w-]*\.[\w.-]+\s*=/.test(line));
  return takesInSetting ? 'ends in a backslash, which joins the next setting to its value. Remove it.' : undefined;
}

function doubtAbout(rawValue: string): string | undefined {
  const text = rawValue.replaceAll('\\\\', '/').trimEnd();
  const hasUnknownEscape = /\\(?![tnrf]|u[\da-fA-F]{4})[\p{L}\d._$]/u.test(text);
  const followsDriveOrDot = /(?:^|[,\s])(?:[a-z]\\?:|\.\.?)\\/i.test(text);
  if (hasUnknownEscape || followsDriveOrDot) return LOST_BACKSLASH;
  if (/(?:^|\s)#/.test(text)) {
    return 'has a comment after it, which a properties file reads as part of the value. Move it to a line of its own, or write \\# for a # that belongs to the value.';
  }
  if (/^["'“‘].*["'”’]$/.test(text)) {
    return 'is in quotes, which a properties file reads as part of the value. Remove them.';
  }
  return undefined;
}

function unescape(text: string): string {
  return text.replace(/\\(u[\da-fA-F]{4}|.?)/gs, (_match, escaped: string) =>
    escaped.length > 1 ? String.fromCharCode(parseInt(escaped.slice(1), 16)) : (ESCAPED_CONTROLS[escaped] ?? escaped),
  );
}
