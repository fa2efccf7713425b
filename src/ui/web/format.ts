/** Stands for a figure that isn't known. */
export const UNKNOWN = '–';

const BYTE_UNITS = ['B', 'KiB', 'MiB', 'GiB', 'TiB', 'PiB'];
const DURATION_UNITS = [
  ['d', 86_400_000],
  ['h', 3_600_000],
  ['min', 60_000],
  ['s', 1000],
] as const;

const wholeNumbers = new Intl.NumberFormat('en', { maximumFractionDigits: 0 });
const shortNumbers = new Intl.NumberFormat('en', { notation: 'compact', maximumSignificantDigits: 3 });

/** With all its digits. An offset is shown bare instead, so that it can be copied into a command. */
export function count(value: number | null): string {
  return value === null ? UNKNOWN : wholeNumbers.format(value);
}

export function countOf(value: number, one: string, many = `${one}s`): string {
  return `${count(value)} ${value === 1 ? one : many}`;
}

/** To three digits, as 12.3K. */
export function short(value: number | null): string {
  return value === null ? UNKNOWN : shortNumbers.format(Math.round(value * 100) / 100);
}

export function bytes(value: number | null): string {
  if (value === null) return UNKNOWN;
  const step = Math.min(BYTE_UNITS.length - 1, Math.max(0, Math.floor(Math.log2(value) / 10)));
  const scaled = value / 1024 ** step;
  return `${scaled.toFixed(step === 0 || scaled >= 100 ? 0 : 1)} ${BYTE_UNITS[step] ?? ''}`;
}

/** In its largest unit. */
export function duration(ms: number): string {
  const [unit, unitMs] = DURATION_UNITS.find(([, size]) => ms >= size) ?? ['ms', 1];
  return `${Math.floor(ms / unitMs)} ${unit}`;
}

/** In the browser's time zone, as 2026-03-01 14:05:09.120. A producer can set a timestamp that no date has. */
export function localTime(ms: number | null): string {
  if (ms === null || ms < 0) return UNKNOWN;
  const shifted = new Date(ms - new Date(ms).getTimezoneOffset() * 60_000);
  return Number.isNaN(shifted.getTime()) ? `${ms} ms` : shifted.toISOString().slice(0, -1).replace('T', ' ');
}

/** Characters that would be invisible, or would reorder their neighbours, become escapes. */
export function visible(text: string): string {
  return text.replace(
    /(?![\n\t])[\p{Cc}\p{Bidi_Control}\u200b\u2028\u2029\u2060\ufeff]/gu,
    (character) => `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`,
  );
}
