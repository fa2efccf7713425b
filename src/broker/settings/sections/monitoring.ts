import type { BrokerSetting } from './broker-setting';

export const MONITORING = {} as const satisfies Record<string, BrokerSetting>;
