import type { BrokerSetting } from './broker-setting';

export const TLS = {} as const satisfies Record<string, BrokerSetting>;
