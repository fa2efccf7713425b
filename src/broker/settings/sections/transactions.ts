import { flag } from '../../../base/settings/setting-types';
import { int, long, short } from '../../../base/settings/whole-numbers';
import { MAX_PARTITIONS_PER_REQUEST } from '../../../controller/topics/partition-limits';
import { TOPIC_SETTINGS } from '../../../metadata/topic-settings';
import type { BrokerSetting } from './broker-setting';

export const TRANSACTIONS = {
  'transaction.max.timeout.ms': {
    type: int({ min: 1, unit: 'ms' }),
    default: '900000',
    description: 'The longest transaction timeout that a producer may ask for.',
  },
  'transaction.abort.timed.out.transaction.cleanup.interval.ms': {
    type: int({ min: 1, unit: 'ms' }),
    default: '10000',
    description: 'How often the broker looks for transactions that have outlasted their timeout.',
  },
  'transactional.id.expiration.ms': {
    type: int({ min: 1, unit: 'ms' }),
    default: '604800000',
    description: 'How long a transactional id is remembered after its last transaction.',
  },
  'transaction.remove.expired.transaction.cleanup.interval.ms': {
    type: int({ min: 1, unit: 'ms' }),
    default: '3600000',
    description: 'How often the broker looks for transactional ids to expire.',
  },
  'transaction.partition.verification.enable': {
    type: flag,
    default: 'true',
    dynamic: true,
    description:
      "In the older transaction protocol, whether a leader asks the coordinator before it takes a transaction's first write.",
  },
  'millrace.transactions.max.bytes': {
    type: long({ min: 0, unit: 'bytes' }),
    default: '134217728',
    description:
      'The memory that all transactional ids may take. The partitions of their open transactions may take as much again.',
  },
  'transaction.state.log.load.buffer.size': {
    type: int({ min: 1, unit: 'bytes' }),
    default: '5242880',
    description: 'The bytes read at a time when transactions are loaded from __transaction_state.',
  },
  'transaction.state.log.num.partitions': {
    type: int({ min: 1, max: MAX_PARTITIONS_PER_REQUEST }),
    default: '50',
    description: 'The partitions that __transaction_state is created with.',
  },
  'transaction.state.log.replication.factor': {
    type: short({ min: 1 }),
    default: '3',
    description:
      'The replicas that __transaction_state is created with. With ZooKeeper, transactions wait until that many brokers are up. Without it, the number of brokers is used if that is lower.',
  },
  'transaction.state.log.min.isr': {
    type: int({ min: 1 }),
    default: '2',
    description: 'The min.insync.replicas that __transaction_state is created with.',
  },
  'transaction.state.log.segment.bytes': {
    type: TOPIC_SETTINGS['segment.bytes'].type,
    default: '8388608',
    description: 'The segment.bytes that __transaction_state is created with.',
  },
} as const satisfies Record<string, BrokerSetting>;
