import { int, long } from '../../../base/settings/whole-numbers';
import { addressCounts } from '../../limits/address-counts';
import type { BrokerSetting } from './broker-setting';

export const LIMITS = {
  'max.connections': {
    type: int({ min: 0 }),
    default: '2147483647',
    dynamic: true,
    perListener: true,
    description:
      "The most connections to the broker. With several listeners, one to the inter-broker listener takes the place of a client's.",
  },
  'max.connections.per.ip': {
    type: int({ min: 0 }),
    default: '2147483647',
    dynamic: true,
    description: 'The most connections from one address.',
  },
  'max.connections.per.ip.overrides': {
    type: addressCounts,
    default: '',
    dynamic: true,
    description: 'Addresses with a limit of their own, such as 10.0.0.7:500,[::1]:20.',
  },
  'max.connection.creation.rate': {
    type: int({ min: 0 }),
    default: '2147483647',
    dynamic: true,
    perListener: true,
    description: 'The most new connections a second. With several listeners, the inter-broker one is not counted.',
  },
  'sasl.server.max.receive.size': {
    type: int({ min: 1, unit: 'bytes' }),
    default: '524288',
    description: 'The largest request before a client has logged in. A larger one closes its connection.',
  },
  'millrace.authentication.timeout.ms': {
    type: int({ min: 1, unit: 'ms' }),
    default: '10000',
    description: 'Close a connection to a SASL listener that has not logged in after this long.',
  },
  'queued.max.request.bytes': {
    type: long({ unit: 'bytes', negativeIsUnlimited: true, except: 0 }),
    default: '67108864',
    description:
      'The memory that the requests and replies of all connections may take, with one large request on top; -1 for no limit. Less than 8 MiB counts as 8 MiB.',
  },
  'millrace.connections.max.stall.ms': {
    type: long({ unit: 'ms', negativeIsUnlimited: true, except: 0 }),
    default: '30000',
    description: 'Close a connection that leaves a request half sent, or a reply unread, for this long; -1 for never.',
  },
  'millrace.producer.ids.max': {
    type: int({ min: 1 }),
    default: '1000000',
    description:
      "The most producers that all of a broker's partitions together remember, each counted once for every partition. Past it, the partitions with the most forget their idlest, whose retries could then be written twice.",
  },
  'quota.window.num': {
    type: int({ min: 1, max: 1000 }),
    default: '11',
    description: 'How many windows a rate is measured over, for client quotas and new connections.',
  },
  'quota.window.size.seconds': {
    type: int({ min: 1, unit: 'seconds' }),
    default: '1',
    description: 'The length of each of those windows.',
  },
  'controller.quota.window.num': {
    type: int({ min: 1 }),
    default: '11',
    description: "How many windows' worth of controller_mutation_rate a client may use at once.",
  },
  'controller.quota.window.size.seconds': {
    type: int({ min: 1, unit: 'seconds' }),
    default: '1',
    description: 'The length of each of those windows.',
  },
} as const satisfies Record<string, BrokerSetting>;
