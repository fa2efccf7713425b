import { Option, type Command } from 'commander';
import type { SettingEntry } from '../../base/settings/setting-table';
import { addConnectionOptions, type ConnectionFlags } from '../connection/connection-flags';
import { keyValueEntries, MAX_INT32, wholeNumber } from '../shell/options';

export const BYTES_PER_MB = 1024 * 1024;

export interface LoadFlags extends ConnectionFlags {
  readonly commandProperty?: string[];
  readonly reportingInterval: number;
  readonly printMetrics?: boolean;
}

/** What both load tests take, the connection's flags included. */
export function addLoadOptions(command: Command, role: 'producer' | 'consumer'): Command {
  command
    .option('--reporting-interval <ms>', 'the time between lines of progress', wholeNumber(1, MAX_INT32), 5000)
    .option('--print-metrics', "end with a table of the client's figures")
    .option('--command-property <key=value...>', `${role} settings, which win over --command-config`);
  return addConnectionOptions(command).addOption(olderName(`--${role}.config <file>`, '--command-config'));
}

/** The tool itself reads both. */
export function olderName(flags: string, newFlag: string): Option {
  return new Option(flags, `older name of ${newFlag}`).conflicts(new Option(newFlag).attributeName());
}

export function commandProperties({ commandProperty }: LoadFlags): SettingEntry[] {
  return keyValueEntries('--command-property', commandProperty, 'client.id=load');
}

/** The client setting that a flag stands for, if the flag is given. */
export function settingOf(flag: string, name: string, value: string | number | undefined): SettingEntry[] {
  return value === undefined ? [] : [{ name, value: String(value), origin: flag }];
}
