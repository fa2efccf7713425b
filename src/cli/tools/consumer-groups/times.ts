import { InvalidArgumentError } from 'commander';

const DATETIME =
  /^(\d{4})-(\d\d?)-(\d\d?)(?:[T ](\d\d?):(\d\d?)(?::(\d\d?)(?:\.(\d+))?)? ?(?:Z|([-+])([01]\d|2[0-3])(?::?([0-5]\d))?)?)?$/i;
const DURATION = /^P(?=.)(?:(\d+)D)?(?:T(?=.)(?:(\d+)H)?(?:(\d+)M)?(?:(\d+(?:[.,]\d*)?)S)?)?$/i;
const MINUTE_MS = 60_000;
const DURATION_UNITS_MS = [24 * 60 * MINUTE_MS, 60 * MINUTE_MS, MINUTE_MS, 1000];

/** Gives milliseconds since 1970. As in Kafka, no zone means UTC, and `.5` is 5 ms. */
export function parseDatetime(text: string): number {
  const match = DATETIME.exec(text.trim());
  if (match === null) {
    throw new InvalidArgumentError(
      'It must be like 2026-03-01T09:30:00.000, which is UTC, or end in a zone like +01:00.',
    );
  }
  const [, year, month = '', day = '', hour = '', minute = '', second = '', fraction = '', sign, ...zone] = match;
  const twoDigits = (parts: string[]): string[] => parts.map((part) => part.padStart(2, '0'));
  const wallTime = `${year}-${twoDigits([month, day]).join('-')}T${twoDigits([hour, minute, second]).join(':')}.000Z`;
  const date = new Date(wallTime);
  // A Date takes 30 February for a day in March.
  if (date.toJSON() !== wallTime) throw new InvalidArgumentError('There is no such date or time of day.');
  const [zoneHours = '0', zoneMinutes = '0'] = zone;
  const aheadMs = (sign === '-' ? -1 : 1) * (Number(zoneHours) * 60 + Number(zoneMinutes)) * MINUTE_MS;
  return date.getTime() + Number(fraction.slice(0, 3)) - aheadMs;
}

/** ISO 8601, in the units that have a fixed length. Gives milliseconds. */
export function parseDuration(text: string): number {
  const match = DURATION.exec(text.trim());
  if (match === null) {
    throw new InvalidArgumentError('It must be days, hours, minutes and seconds like P7D, PT15M or P1DT2H30M10S.');
  }
  const countOf = (index: number): number => Number((match[index + 1] ?? '0').replace(',', '.'));
  return Math.round(DURATION_UNITS_MS.reduce((total, unitMs, index) => total + countOf(index) * unitMs, 0));
}
