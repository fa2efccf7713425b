import type { BrokerSetting } from './broker-setting';

export const AUTHORIZATION = {} as const satisfies Record<string, BrokerSetting>;
