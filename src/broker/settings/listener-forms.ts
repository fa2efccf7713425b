import { findSetting } from '../../base/settings/setting-table';
import { BROKER_SETTINGS } from './broker-settings';
import type { BrokerSetting } from './sections/broker-setting';

/** A SASL mechanism's name may come after the listener's. */
const LISTENER_FORM = /^listener\.name\.([\w-]+)\.(?:([\w-]+)\.(?=sasl\.|connections\.max\.reauth\.ms$))?(.+)$/s;
const PER_LISTENER = /^(?:ssl\.|sasl\.(?!server\.max\.receive\.size$)|connections\.max\.reauth\.ms$)/;

/** A name of the form `listener.name.<listener>.<name>`. */
export interface ListenerForm {
  readonly listenerName: string;
  readonly mechanism: string | undefined;
  readonly bareName: string;
  /** Undefined unless a listener can have its own value of it. */
  readonly setting: BrokerSetting | undefined;
}

export function listenerFormOf(name: string): ListenerForm | undefined {
  const [, listener, mechanism, bareName] = LISTENER_FORM.exec(name.toLowerCase()) ?? [];
  if (listener === undefined || bareName === undefined) return undefined;
  const setting = findSetting<BrokerSetting>(BROKER_SETTINGS, bareName);
  const isPerListener = setting?.perListener === true || PER_LISTENER.test(bareName);
  return {
    listenerName: listener.toUpperCase(),
    mechanism: mechanism?.toUpperCase(),
    bareName,
    setting: isPerListener ? setting : undefined,
  };
}

/** By its own name, or by a listener's form of that. */
export function findBrokerSetting(name: string): BrokerSetting | undefined {
  return findSetting<BrokerSetting>(BROKER_SETTINGS, name) ?? listenerFormOf(name)?.setting;
}
