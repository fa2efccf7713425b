import { quoted } from '../../../base/settings/quoted';

/** `count` is how often its letter is repeated. */
type Part = (date: Date, count: number) => string;

const padded = (value: number, digits: number): string => String(value).padStart(digits, '0');

const named = (date: Date, field: 'month' | 'weekday', count: number): string =>
  date.toLocaleString('en-US', { [field]: count > 3 ? 'long' : 'short' });

const PARTS: Readonly<Partial<Record<string, Part>>> = {
  y: (date, count) => padded(count === 2 ? date.getFullYear() % 100 : date.getFullYear(), count),
  M: (date, count) => (count > 2 ? named(date, 'month', count) : padded(date.getMonth() + 1, count)),
  d: (date, count) => padded(date.getDate(), count),
  E: (date, count) => named(date, 'weekday', count),
  H: (date, count) => padded(date.getHours(), count),
  h: (date, count) => padded(date.getHours() % 12 || 12, count),
  a: (date) => (date.getHours() < 12 ? 'AM' : 'PM'),
  m: (date, count) => padded(date.getMinutes(), count),
  s: (date, count) => padded(date.getSeconds(), count),
  S: (date, count) => padded(date.getMilliseconds(), count),
  Z: (date) => zoneOffset(date, 2),
  X: (date, count) => (date.getTimezoneOffset() === 0 ? 'Z' : zoneOffset(date, count)),
};

/** Text in quotes, a run of one letter, or a quote that is never closed. */
const TOKEN = /'((?:[^']|'')*)'|([a-zA-Z])\2*|'/g;

/** The common letters of Java's SimpleDateFormat, in local time and in English. */
export function dateFormat(pattern: string): (timeMs: number) => string {
  const format = (timeMs: number): string =>
    pattern.replace(TOKEN, (token, text: string | undefined, letter: string | undefined) => {
      if (text !== undefined) return /^'*$/.test(text) ? "'".repeat(token.length / 2) : text.replaceAll("''", "'");
      const part = PARTS[letter ?? ''];
      if (part !== undefined) return part(new Date(timeMs), token.length);
      const known = Object.keys(PARTS).join(' ');
      throw new Error(
        `--date-format has ${quoted(token)}. Use the letters ${known}, and put other text in single quotes.`,
      );
    });
  // A wrong pattern is refused before the test, and not after it.
  format(0);
  return format;
}

function zoneOffset(date: Date, count: number): string {
  const minutes = Math.abs(date.getTimezoneOffset());
  const hours = (date.getTimezoneOffset() > 0 ? '-' : '+') + padded(Math.floor(minutes / 60), 2);
  return count === 1 ? hours : hours + (count === 2 ? '' : ':') + padded(minutes % 60, 2);
}
