import { quoted } from './quoted';

/** Kafka's types, which DescribeConfigs reports. */
export type SettingKind = 'boolean' | 'string' | 'short' | 'int' | 'long' | 'double' | 'list' | 'password';

export interface SettingValue<T> {
  readonly value: T;
  /** As Kafka prints it. An int64 keeps all its digits here, though `value` may not. */
  readonly text: string;
}

/** The end of a sentence that starts with the setting's name. */
export interface Refusal {
  readonly problem: string;
}

export interface SettingType<T> {
  readonly kind: SettingKind;
  /** The values that it takes, for the reference. */
  readonly accepts: string;
  /** The text comes trimmed. */
  parse(text: string): SettingValue<T> | Refusal;
}

export function refusal(expected: string, text: string, advice = ''): Refusal {
  return { problem: `must be ${expected}, got ${quoted(text)}.${advice && ` ${advice}`}` };
}

export const flag: SettingType<boolean> = {
  kind: 'boolean',
  accepts: 'true or false',
  parse(text) {
    const word = text.toLowerCase();
    return word === 'true' || word === 'false' ? { value: word === 'true', text: word } : refusal(this.accepts, text);
  },
};

export const anyText: SettingType<string> = {
  kind: 'string',
  accepts: 'text',
  parse: (text) => ({ value: text, text }),
};

/** Never shown: not in a message, and not by DescribeConfigs. */
export const secret: SettingType<string> = { ...anyText, kind: 'password' };

export function oneOf<const Choice extends string>(...choices: Choice[]): SettingType<Choice> {
  const accepts = `one of ${choices.join(', ')}`;
  return {
    kind: 'string',
    accepts,
    parse(text) {
      const value = choices.find((choice) => choice === text);
      return value === undefined ? refusal(accepts, text) : { value, text };
    },
  };
}

export function inAnyCase<T>(type: SettingType<T>, fold: (text: string) => string): SettingType<T> {
  return { ...type, parse: (text) => type.parse(fold(text)) };
}

export function splitList(text: string): string[] {
  return text.trim() === '' ? [] : text.split(',').map((item) => item.trim());
}

/** Repeats count once. */
export function listOf<const Choice extends string>(...choices: Choice[]): SettingType<readonly Choice[]> {
  const accepts = `a list of ${choices.join(', ')}`;
  const isChoice = (item: string): item is Choice => choices.some((choice) => choice === item);
  return {
    kind: 'list',
    accepts,
    parse(text) {
      const items = [...new Set(splitList(text))];
      return items.every(isChoice) ? { value: items, text: items.join(',') } : refusal(accepts, text);
    },
  };
}

function decimal(accepts: string, isAccepted: (value: number) => boolean): SettingType<number> {
  return {
    kind: 'double',
    accepts,
    parse(text) {
      const value = /^[+-]?(?:\d+(?:\.\d*)?|\.\d+)(?:e[+-]?\d+)?$/i.test(text) ? Number(text) : NaN;
      return isAccepted(value) ? { value, text: asJavaPrints(value) } : refusal(accepts, text);
    },
  };
}

export const ratio = decimal('a number from 0 to 1', (value) => value >= 0 && value <= 1);

export const positiveNumber = decimal('a number above 0', (value) => value > 0 && value < Infinity);

function asJavaPrints(value: number): string {
  if (value === 0 || (value >= 0.001 && value < 1e7)) return Number.isInteger(value) ? value.toFixed(1) : String(value);
  return value
    .toExponential()
    .replace(/^(\d)e/, '$1.0e')
    .replace('+', '')
    .toUpperCase();
}
