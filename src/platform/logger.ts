import { writeSync } from 'node:fs';
import type { LogFields, Logger } from '../ports/logger';

export const LOG_LEVELS = ['debug', 'info', 'warn', 'error'] as const;
export type LogLevel = (typeof LOG_LEVELS)[number];

export const LOG_FORMATS = ['text', 'json'] as const;
export type LogFormat = (typeof LOG_FORMATS)[number];

export const STDOUT = 1;
export const STDERR = 2;

const MAX_FIELD_CHARACTERS = 2000;

/** Controls, line separators, and the invisible marks that reorder text on a terminal. */
const UNPRINTABLE = /[\p{Cc}\p{Cf}\p{Zl}\p{Zp}]/gu;

/** The text with nothing that a terminal would act on. The escapes are JSON's. */
export function printable(text: string): string {
  return text.replace(UNPRINTABLE, (character) =>
    character
      .split('')
      .map((unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, '0')}`)
      .join(''),
  );
}

/** Writes exactly one line, whatever the text holds. */
export function writeLine(descriptor: typeof STDOUT | typeof STDERR, text: string): void {
  try {
    writeSync(descriptor, `${printable(text)}\n`);
  } catch {
    // A closed pipe or a full disk loses the line, not the broker.
  }
}

export function stderrLogger(lowestLevel: LogLevel, format: LogFormat = 'text'): Logger {
  const lineOf = format === 'json' ? jsonLine : textLine;
  const at = (level: LogLevel): Logger[LogLevel] => {
    if (LOG_LEVELS.indexOf(level) < LOG_LEVELS.indexOf(lowestLevel)) return () => undefined;
    const label = level.toUpperCase();
    return (message, fields = {}) => {
      writeLine(STDERR, lineOf({ time: new Date().toISOString(), level: label, message }, fields));
    };
  };
  return { debug: at('debug'), info: at('info'), warn: at('warn'), error: at('error') };
}

type Heading = Readonly<Record<'time' | 'level' | 'message', string>>;

function textLine({ time, level, message }: Heading, fields: LogFields): string {
  return `${time} ${level.padEnd(5)} ${message}${formatFields(fields)}`;
}

function jsonLine(heading: Heading, fields: LogFields): string {
  const members = Object.entries(fields).map(([name, value]): [string, unknown] => [
    Object.hasOwn(heading, name) ? `_${name}` : name,
    // JSON would turn Infinity into null.
    typeof value === 'string' || (typeof value === 'number' && !Number.isFinite(value)) ? clipped(value) : value,
  ]);
  return JSON.stringify({ ...heading, ...Object.fromEntries(members) });
}

function clipped(value: LogFields[string]): string {
  const whole = String(value);
  return whole.length > MAX_FIELD_CHARACTERS ? `${whole.slice(0, MAX_FIELD_CHARACTERS)}…` : whole;
}

export function formatFields(fields: LogFields): string {
  let formatted = '';
  for (const [name, value] of Object.entries(fields)) {
    if (value === undefined) continue;
    const text = clipped(value);
    formatted += ` ${name}=${/^[\w.:/@,[\]+-]+$/.test(text) ? text : JSON.stringify(text)}`;
  }
  return formatted;
}
