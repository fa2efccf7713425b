import { MAX_PORT } from '../../../base/ip-address';
import { refusal, type SettingType } from '../../../base/settings/setting-types';
import { int } from '../../../base/settings/whole-numbers';
import type { Address } from '../../../ports/network';
import type { BrokerSetting } from './broker-setting';

const ADDRESS = /^(?:\[([\da-f:.]+(?:%[\w.-]+)?)\]|([\w.-]*)):(\d{1,5})$/i;

const metricsAddress: SettingType<Address> = {
  kind: 'string',
  accepts: 'host:port',
  parse(text) {
    const [, ipv6, host, port] = ADDRESS.exec(text) ?? [];
    if (port === undefined || Number(port) > MAX_PORT) {
      return refusal(this.accepts, text, 'Write it like 127.0.0.1:9404, or :9404 for every interface.');
    }
    return { value: { host: ipv6 ?? host ?? '', port: Number(port) }, text };
  },
};

export const MONITORING = {
  'millrace.metrics.listener': {
    type: metricsAddress,
    default: null,
    description:
      'Where /metrics, /healthz and /readyz are served, over HTTP and with no login. An empty host means every interface, and port 0 a free port. Unset, they are not served.',
  },
  'millrace.metrics.max.topics': {
    type: int({ min: 0, max: 50_000 }),
    default: '2000',
    description: 'The most topics that have series of their own. The rest are added up under one label.',
  },
  'millrace.metrics.max.group.topics': {
    type: int({ min: 0, max: 50_000 }),
    default: '2000',
    description: 'The most pairs of a group and a topic whose lag is shown. Those with the least lag are left out.',
  },
} as const satisfies Record<string, BrokerSetting>;
