import { Option } from 'commander';
import type { SettingEntry } from '../../base/settings/setting-table';
import { LOG_LEVELS, type LogLevel } from '../../platform/logger';
import { keyValueEntries, RepeatableOption } from '../shell/options';

/** What the commands that run brokers have in common. */
export interface BrokerFlags {
  readonly override?: readonly string[];
  readonly logLevel: LogLevel;
}

export function overrideOption(description: string): Option {
  return new RepeatableOption('--override <key=value>', description);
}

export function logLevelOption(): Option {
  return new Option('--log-level <level>', 'the least that is logged').choices(LOG_LEVELS).default('info');
}

export function overrideEntries({ override }: BrokerFlags): SettingEntry[] {
  return keyValueEntries('--override', override, 'num.partitions=3');
}
