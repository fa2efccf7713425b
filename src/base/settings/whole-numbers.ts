import { refusal, type SettingType } from './setting-types';

export const MAX_LONG = '9223372036854775807';

const LARGEST = { short: 32_767n, int: 2_147_483_647n, long: BigInt(MAX_LONG) };

const TIME_UNITS = [
  { name: 'ms', spelling: /^(?:ms|millis(?:econds?)?)$/, size: 1 },
  { name: 'second', spelling: /^s(?:ec(?:ond)?s?)?$/, size: 1000 },
  { name: 'minute', spelling: /^m(?:in(?:ute)?s?)?$/, size: 60_000 },
  { name: 'hour', spelling: /^h(?:(?:ou)?rs?)?$/, size: 3_600_000 },
  { name: 'day', spelling: /^d(?:ays?)?$/, size: 86_400_000 },
  { name: 'week', spelling: /^w(?:eeks?)?$/, size: 604_800_000 },
];
const SIZE_UNITS = [
  { name: 'KiB', spelling: /^ki?b?$/, size: 2 ** 10 },
  { name: 'MiB', spelling: /^mi?b?$/, size: 2 ** 20 },
  { name: 'GiB', spelling: /^gi?b?$/, size: 2 ** 30 },
  { name: 'TiB', spelling: /^ti?b?$/, size: 2 ** 40 },
];
export const UNIT_SIZES = { bytes: 1, ms: 1, seconds: 1000, minutes: 60_000, hours: 3_600_000 };

interface WholeNumberRules {
  readonly min?: number;
  readonly max?: number;
  /** A number within the bounds that isn't allowed. */
  readonly except?: number;
  /** Lets a refusal of "7d" or "1GB" say what to write instead. */
  readonly unit?: keyof typeof UNIT_SIZES;
  /** A negative number reads as Infinity, as the largest int64 always does. */
  readonly negativeIsUnlimited?: boolean;
}

export const short = (rules: WholeNumberRules = {}): SettingType<number> => wholeNumber('short', rules);
export const int = (rules: WholeNumberRules = {}): SettingType<number> => wholeNumber('int', rules);
export const long = (rules: WholeNumberRules = {}): SettingType<number> => wholeNumber('long', rules);

function wholeNumber(kind: keyof typeof LARGEST, rules: WholeNumberRules): SettingType<number> {
  const { min = -LARGEST[kind] - 1n, max = LARGEST[kind], except, unit, negativeIsUnlimited = false } = rules;
  const exception = except === undefined ? '' : `, but not ${except}`;
  const range = rules.max === undefined ? `${min} or more` : `${min} to ${max}`;
  return {
    kind,
    accepts: (rules.min === undefined ? kind : `${kind}, ${range}`) + exception,
    parse(text) {
      if (!/^[+-]?\d{1,64}$/.test(text)) return refusal('a whole number', text, adviceFor(text, unit));
      const exact = BigInt(text);
      const value = Number(exact);
      if (exact < min) return refusal(`at least ${min}`, text);
      if (exact > max && exact === LARGEST.long)
        return { problem: `must be at most ${max}, so it can't be unlimited.` };
      if (exact > max) return refusal(`at most ${max}`, text);
      if (value === except)
        return { problem: `can't be ${except}.${negativeIsUnlimited ? ' For no limit write -1.' : ''}` };
      const isUnlimited = exact === LARGEST.long || (negativeIsUnlimited && value < 0);
      return { value: isUnlimited ? Infinity : value, text: String(exact) };
    },
  };
}

function adviceFor(text: string, unit: WholeNumberRules['unit']): string {
  if (/^\d{1,3}(?:[,_' ]\d{3}){1,6}$/.test(text)) return `Write ${text.replace(/\D/g, '')}.`;
  const [, digits, suffix] = /^(\d{1,12}(?:\.\d{1,6})?) ?([a-z]{1,12})$/.exec(text.toLowerCase()) ?? [];
  if (unit === undefined || suffix === undefined) return '';
  const written = (unit === 'bytes' ? SIZE_UNITS : TIME_UNITS).find(({ spelling }) => spelling.test(suffix));
  if (written === undefined) return '';
  const count = Number(digits);
  const converted = (count * written.size) / UNIT_SIZES[unit];
  const plural = count !== 1 && unit !== 'bytes' && written.name !== 'ms' ? 's' : '';
  return Number.isSafeInteger(converted) ? `For ${count} ${written.name}${plural} write ${converted}.` : '';
}
