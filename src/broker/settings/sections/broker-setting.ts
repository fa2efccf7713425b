import type { Setting } from '../../../base/settings/setting-table';
import type { Dormancy } from '../../../metadata/topic-settings';

export interface BrokerSetting extends Setting {
  /** The admin API can change it while the broker runs. */
  readonly dynamic?: true;
  readonly needs?: Dormancy | undefined;
}
