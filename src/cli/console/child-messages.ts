import type { SettingEntry } from '../../base/settings/setting-table';
import type { ConsoleOptions } from '../../ui/server/console-options';
import type { LogFlags } from '../shell/log-flags';

/** A hidden flag of `millrace ui`, with which it takes its orders from the broker that started it. */
export const CHILD_FLAG = '--child-of-broker';

/** The broker's only message. It travels on the processes' own channel, since it holds passwords. */
export interface ChildOrders {
  readonly options: ConsoleOptions;
  readonly clientSettings: readonly SettingEntry[];
  readonly logFlags: LogFlags;
}

/** The console's only message. */
export type ChildReport = { readonly url: string; readonly port: number } | { readonly problem: string };

export function readyLine(url: string): string {
  return `The console is ready on ${url}`;
}
