import { Option } from 'commander';
import { MillraceError } from '../base/millrace-error';
import type { SettingEntry } from '../base/settings/setting-table';
import { LOG_LEVELS, type LogLevel } from '../platform/logger';

/** What the commands that run brokers have in common. */
export interface BrokerFlags {
  readonly override?: readonly string[];
  readonly logLevel: LogLevel;
}

export function overrideOption(description: string): Option {
  const collect = (value: string, earlier: readonly string[] = []): string[] => [...earlier, value];
  return new Option('--override <key=value>', `${description}; repeat it for more`).argParser(collect);
}

export function logLevelOption(): Option {
  return new Option('--log-level <level>', 'the least that is logged').choices(LOG_LEVELS).default('info');
}

export function overrideEntries({ override = [] }: BrokerFlags): SettingEntry[] {
  return override.map((text, index) => {
    const separator = text.indexOf('=');
    if (separator < 1) {
      const problem = `--override number ${index + 1} must be key=value, like --override num.partitions=3.`;
      throw new MillraceError('INVALID_SETTING', problem);
    }
    return { name: text.slice(0, separator).trim(), value: text.slice(separator + 1), origin: '--override' };
  });
}
