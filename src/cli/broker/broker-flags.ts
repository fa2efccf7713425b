import { isatty } from 'node:tty';
import { Option } from 'commander';
import type { SettingEntry } from '../../base/settings/setting-table';
import { environmentSettings } from '../../entry/environment-settings';
import { readPropertiesFile } from '../../entry/properties-file';
import { LOG_FORMATS, LOG_LEVELS, STDERR, stderrLogger, type LogFormat, type LogLevel } from '../../platform/logger';
import type { Logger } from '../../ports/logger';
import { keyValueEntries, RepeatableOption } from '../shell/options';

/** What the commands that run brokers have in common. */
export interface BrokerFlags {
  readonly override?: readonly string[];
  readonly logLevel: LogLevel;
  readonly logFormat: LogFormat | 'auto';
}

export function overrideOption(description: string): Option {
  return new RepeatableOption('--override <key=value>', description);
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

export function loggerOf({ logLevel, logFormat }: BrokerFlags): Logger {
  if (logFormat !== 'auto') return stderrLogger(logLevel, logFormat);
  return stderrLogger(logLevel, isatty(STDERR) ? 'text' : 'json');
}

/** Those of the file, of the KAFKA_* variables and of the overrides, in the order in which they give way. */
export function brokerEntries(file: string | undefined, flags: BrokerFlags, logger: Logger): SettingEntry[] {
  const fromVariables = environmentSettings(process.env);
  const entries = [
    ...(file === undefined ? [] : readPropertiesFile(file)),
    ...fromVariables,
    ...overrideEntries(flags),
  ];
  // A variable that was exported for some other program is easily forgotten.
  const variables = fromVariables.map(({ origin }) => origin).join(',');
  if (variables !== '') logger.info('Taking settings from the environment', { variables });
  return entries;
}

export function overrideEntries({ override }: BrokerFlags): SettingEntry[] {
  return keyValueEntries('--override', override, 'num.partitions=3');
}
