import type { BrokerSetting } from './broker-setting';

export const SASL = {} as const satisfies Record<string, BrokerSetting>;
