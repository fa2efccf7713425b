import { int, long, short } from '../../../base/settings/whole-numbers';
import { MAX_PARTITIONS_PER_REQUEST } from '../../../controller/topics/partition-limits';
import { TOPIC_SETTINGS } from '../../../metadata/topic-settings';
import type { BrokerSetting } from './broker-setting';
import { CONSUMER_GROUPS } from './consumer-groups';

export const GROUPS = {
  'group.min.session.timeout.ms': {
    type: int({ min: 0, unit: 'ms' }),
    default: '6000',
    description: 'The shortest session timeout that a classic member may ask for.',
  },
  'group.max.session.timeout.ms': {
    type: int({ min: 0, unit: 'ms' }),
    default: '1800000',
    description: 'The longest session timeout that a classic member may ask for.',
  },
  'group.initial.rebalance.delay.ms': {
    type: int({ min: 0, unit: 'ms' }),
    default: '0',
    description:
      "How long an empty classic group's first rebalance waits for more members. With ZooKeeper the default is 3000.",
  },
  'group.max.size': {
    type: int({ min: 1 }),
    default: '2147483647',
    description: 'The most members in one classic group.',
  },
  ...CONSUMER_GROUPS,
  'offset.metadata.max.bytes': {
    type: int({ min: 0, unit: 'bytes' }),
    default: '4096',
    description: 'The longest metadata string in an offset commit.',
  },
  'offsets.retention.minutes': {
    type: int({ min: 1, unit: 'minutes' }),
    default: '10080',
    description: 'How long committed offsets stay once their group no longer uses them.',
  },
  'offsets.retention.check.interval.ms': {
    type: long({ min: 1, unit: 'ms' }),
    default: '600000',
    description: 'How often the broker looks for offsets to expire.',
  },
  'offsets.commit.timeout.ms': {
    type: int({ min: 1, unit: 'ms' }),
    default: '5000',
    description: 'How long a write to __consumer_offsets may wait to be committed.',
  },
  'millrace.groups.max.bytes': {
    type: long({ min: 0, unit: 'bytes' }),
    default: '268435456',
    description:
      "The memory that all groups and their committed offsets may take. The groups' members may take as much again.",
  },
  'offsets.load.buffer.size': {
    type: int({ min: 1, unit: 'bytes' }),
    default: '5242880',
    description: 'The bytes read at a time when groups are loaded from __consumer_offsets.',
  },
  'offsets.topic.num.partitions': {
    type: int({ min: 1, max: MAX_PARTITIONS_PER_REQUEST }),
    default: '50',
    description: 'The partitions that __consumer_offsets is created with.',
  },
  'offsets.topic.replication.factor': {
    type: short({ min: 1 }),
    default: '3',
    description:
      'The replicas that __consumer_offsets is created with. With ZooKeeper, groups wait until that many brokers are up. Without it, the number of brokers is used if that is lower.',
  },
  'offsets.topic.segment.bytes': {
    type: TOPIC_SETTINGS['segment.bytes'].type,
    default: '8388608',
    description: 'The segment.bytes that __consumer_offsets is created with.',
  },
} as const satisfies Record<string, BrokerSetting>;
