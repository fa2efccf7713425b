import { anyText } from '../../../base/settings/setting-types';
import { int, long } from '../../../base/settings/whole-numbers';
import { endpointList, protocolMap } from '../listener-types';
import type { BrokerSetting } from './broker-setting';

export const NETWORK = {
  listeners: {
    type: endpointList,
    default: 'PLAINTEXT://127.0.0.1:9092',
    description:
      'Where the broker listens. An empty host, 0.0.0.0 or [::] means every interface, and port 0 a free port.',
  },
  'advertised.listeners': {
    type: endpointList,
    default: null,
    description:
      'The address that clients of each listener are told to use. A listener that is left out advertises its own, or, if it is on every interface, the one that the client came in on. With ZooKeeper, such a listener advertises the name of the machine.',
  },
  'listener.security.protocol.map': {
    type: protocolMap,
    default: 'SASL_SSL:SASL_SSL,PLAINTEXT:PLAINTEXT,SSL:SSL,SASL_PLAINTEXT:SASL_PLAINTEXT',
    description: "Each listener name's protocol. [TLS](tls.md) and [SASL](sasl.md) need further settings.",
  },
  'inter.broker.listener.name': {
    type: anyText,
    default: null,
    description:
      'The listener that brokers use among themselves. Unset, it is the one named PLAINTEXT, or else the only one.',
  },
  'socket.request.max.bytes': {
    type: int({ min: 1, unit: 'bytes' }),
    default: '104857600',
    description: 'The largest request. A larger one closes its connection.',
  },
  'socket.send.buffer.bytes': {
    type: int({ min: -1, except: 0, unit: 'bytes' }),
    default: '-1',
    description: "Each connection's SO_SNDBUF, on the tuned data path; -1 lets the system size it.",
  },
  'socket.receive.buffer.bytes': {
    type: int({ min: -1, except: 0, unit: 'bytes' }),
    default: '-1',
    description: "Each connection's SO_RCVBUF, on the tuned data path; -1 lets the system size it.",
  },
  'socket.listen.backlog.size': {
    type: int({ min: 1 }),
    default: '4096',
    description:
      'The most connections that wait to be accepted, on each listener. Linux caps it at net.core.somaxconn.',
  },
  'connections.max.idle.ms': {
    type: long({ unit: 'ms', negativeIsUnlimited: true }),
    default: '600000',
    description: 'Close a connection that has been idle this long; -1 for never.',
  },
  'fetch.max.bytes': {
    type: int({ min: 1024, unit: 'bytes' }),
    default: '57671680',
    description: 'The most record bytes in one fetch reply. A larger first batch is still returned.',
  },
  'max.incremental.fetch.session.cache.slots': {
    type: int({ min: 0 }),
    default: '1000',
    description: 'The most incremental fetch sessions kept at once.',
  },
  'max.request.partition.size.limit': {
    type: int({ min: 1 }),
    default: '2000',
    description: 'The most partitions in one DescribeTopicPartitions reply.',
  },
} as const satisfies Record<string, BrokerSetting>;
