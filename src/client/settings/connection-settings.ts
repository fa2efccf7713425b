import { MAX_PORT } from '../../base/ip-address';
import type { SettingTable, SettingValues } from '../../base/settings/setting-table';
import { anyText, refusal, splitList, type SettingType } from '../../base/settings/setting-types';
import { int, long } from '../../base/settings/whole-numbers';
import type { Address } from '../../ports/network';
import type { Security } from './security-settings';

/** A listener's name may come first, as in the broker's `listeners`. */
const ADDRESS = /^(?:[\w-]+:\/\/)?(?:\[([\da-f:.]+(?:%[\w.-]+)?)\]|([\w.-]+)):(\d{1,5})$/i;

const addressList: SettingType<readonly Address[]> = {
  kind: 'list',
  accepts: 'a list of host:port',
  parse(text) {
    const addresses: Address[] = [];
    for (const item of splitList(text).filter((each) => each !== '')) {
      const [, ipv6, name, digits] = ADDRESS.exec(item) ?? [];
      const [host, port] = [ipv6 ?? name, Number(digits)];
      if (host === undefined || port < 1 || port > MAX_PORT) {
        return refusal(this.accepts, item, 'Write it like localhost:9092 or [::1]:9092.');
      }
      addresses.push({ host, port });
    }
    return addresses.length > 0 ? { value: addresses, text } : refusal(this.accepts, text);
  },
};

export const someText: SettingType<string> = {
  ...anyText,
  parse: (text) => (text === '' ? { problem: "can't be empty." } : { value: text, text }),
};

export const CONNECTION_SETTINGS = {
  'bootstrap.servers': {
    type: addressList,
    default: null,
    description: 'Brokers to ask for the rest, at the start and whenever no known one answers. Required.',
  },
  'client.id': { type: anyText, default: 'millrace', description: "Names this client in the brokers' logs." },
  'request.timeout.ms': {
    type: int({ min: 1, unit: 'ms' }),
    default: '30000',
    description: 'How long a reply may take, beyond what the request asks the broker to wait.',
  },
  'default.api.timeout.ms': {
    type: long({ min: 0, unit: 'ms' }),
    default: '60000',
    description: 'How long a call such as `commit` or `createTopics` retries, unless it has a `timeoutMs`.',
  },
  'socket.connection.setup.timeout.ms': {
    type: long({ min: 1, unit: 'ms' }),
    default: '10000',
    description: 'How long it may take to connect, log in and agree on versions.',
  },
  'metadata.max.age.ms': {
    type: long({ min: 0, unit: 'ms' }),
    default: '300000',
    description: 'How often to look for new partitions, and for new topics that match a pattern.',
  },
  'connections.max.idle.ms': {
    type: long({ unit: 'ms', except: 0, negativeIsUnlimited: true }),
    default: '540000',
    description: 'An unused connection is closed after this. -1 keeps it.',
  },
  'reconnect.backoff.ms': {
    type: long({ min: 0, unit: 'ms' }),
    default: '50',
    description: 'The pause before connecting to a broker again. It doubles with each failure.',
  },
  'reconnect.backoff.max.ms': { type: long({ min: 0, unit: 'ms' }), default: '1000', description: 'Its limit.' },
  'retry.backoff.ms': {
    type: long({ min: 0, unit: 'ms' }),
    default: '100',
    description: 'The pause before a failed request is sent again. It doubles with each failure.',
  },
  'retry.backoff.max.ms': { type: long({ min: 0, unit: 'ms' }), default: '1000', description: 'Its limit.' },
  'send.buffer.bytes': {
    type: int({ min: -1, unit: 'bytes' }),
    default: '-1',
    description: "A socket's send buffer. -1 lets the system tune it; Java's default is 131072.",
  },
  'receive.buffer.bytes': {
    type: int({ min: -1, unit: 'bytes' }),
    default: '-1',
    description: "A socket's receive buffer. -1 lets the system tune it; Java's default is 32768 or 65536.",
  },
} as const satisfies SettingTable;

export type ConnectionSettings = SettingValues<typeof CONNECTION_SETTINGS> & {
  readonly bootstrapServers: readonly Address[];
  readonly security: Security;
};
