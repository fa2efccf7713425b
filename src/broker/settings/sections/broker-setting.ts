import type { Setting } from '../../../base/settings/setting-table';
import type { Dormancy } from '../../../metadata/topic-settings';

export interface BrokerSetting extends Setting {
  /** The admin API can change it while the broker runs. */
  readonly dynamic?: true;
  /** `listener.name.<listener>.<name>` sets it for one listener. That goes without saying for `ssl.*` and `sasl.*`. */
  readonly perListener?: true;
  readonly needs?: Dormancy | undefined;
}
