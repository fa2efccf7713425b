import { isatty } from 'node:tty';
import { Option } from 'commander';
import { LOG_FORMATS, LOG_LEVELS, STDERR, stderrLogger, type LogFormat, type LogLevel } from '../../platform/logger';
import type { Logger } from '../../ports/logger';

/** Of the commands that keep a log. */
export interface LogFlags {
  readonly logLevel: LogLevel;
  readonly logFormat: LogFormat | 'auto';
}

export function logLevelOption(): Option {
  return new Option('--log-level <level>', 'the least that is logged')
    .choices(LOG_LEVELS)
    .default('info')
    .env('MILLRACE_LOG_LEVEL');
}

export function logFormatOption(): Option {
  return new Option('--log-format <format>', 'auto is text on a terminal, and JSON lines elsewhere')
    .choices(['auto', ...LOG_FORMATS])
    .default('auto')
    .env('MILLRACE_LOG_FORMAT');
}

export function loggerOf({ logLevel, logFormat }: LogFlags): Logger {
  if (logFormat !== 'auto') return stderrLogger(logLevel, logFormat);
  return stderrLogger(logLevel, isatty(STDERR) ? 'text' : 'json');
}
