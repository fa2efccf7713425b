import { MillraceError } from '../base/millrace-error';
import type { SettingEntry } from '../base/settings/setting-table';
import { LOG_LEVELS } from '../platform/logger';
import type { Logger } from '../ports/logger';
import { readPropertiesFile } from './properties-file';

// What the client and the broker both take. Callers may be plain JavaScript, so nothing here trusts the declared types.

export function invalidOption(caller: string, problem: string): MillraceError {
  return new MillraceError('INVALID_SETTING', `${caller}: ${problem}`);
}

export function loggerOption(caller: string, logger: unknown): Logger | undefined {
  if (logger === undefined) return undefined;
  const methods = (logger ?? {}) as Record<string, unknown>;
  if (LOG_LEVELS.every((level) => typeof methods[level] === 'function')) return logger as Logger;
  throw invalidOption(caller, `logger must have the methods ${LOG_LEVELS.join(', ')}.`);
}

export function propertiesFileOption(caller: string, path: unknown): SettingEntry[] {
  if (path === undefined) return [];
  if (typeof path !== 'string') throw invalidOption(caller, 'propertiesFile must be a path, as a string.');
  return readPropertiesFile(path);
}
