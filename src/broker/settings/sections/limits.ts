import type { BrokerSetting } from './broker-setting';

export const LIMITS = {} as const satisfies Record<string, BrokerSetting>;
