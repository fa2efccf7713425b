import type { Option } from 'commander';
import type { SettingEntry } from '../../base/settings/setting-table';
import { environmentSettings } from '../../entry/environment-settings';
import { readPropertiesFile } from '../../entry/properties-file';
import type { Logger } from '../../ports/logger';
import type { LogFlags } from '../shell/log-flags';
import { keyValueEntries, RepeatableOption } from '../shell/options';

/** What the commands that run brokers have in common. */
export interface BrokerFlags extends LogFlags {
  readonly override?: readonly string[];
}

export function overrideOption(description: string): Option {
  return new RepeatableOption('--override <key=value>', description);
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
