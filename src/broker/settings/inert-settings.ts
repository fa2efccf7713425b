import type { Setting } from '../../base/settings/setting-table';
import type { SettingType } from '../../base/settings/setting-types';
import { int, long } from '../../base/settings/whole-numbers';

function inert(type: SettingType<number>): Setting {
  return { type, default: null, description: 'Tunes a part of Kafka that Millrace lacks, so it has no effect.' };
}

/** Kafka's tools set these on a running broker. They are stored and described, so that such a script carries on. */
export const INERT_SETTINGS: Readonly<Record<string, Setting>> = {
  'background.threads': inert(int({ min: 1 })),
  'log.cleaner.io.buffer.size': inert(int({ min: 0 })),
  'log.cleaner.threads': inert(int({ min: 1 })),
  'num.io.threads': inert(int({ min: 1 })),
  'num.network.threads': inert(int({ min: 1 })),
  'num.recovery.threads.per.data.dir': inert(int({ min: 1 })),
  'num.replica.fetchers': inert(int({ min: 1 })),
  'replica.alter.log.dirs.io.max.bytes.per.second': inert(long({ min: 0 })),
};
