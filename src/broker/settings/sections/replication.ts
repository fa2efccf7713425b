import { flag } from '../../../base/settings/setting-types';
import { int, long, MAX_LONG } from '../../../base/settings/whole-numbers';
import type { BrokerSetting } from './broker-setting';

export const REPLICATION = {
  'replica.lag.time.max.ms': {
    type: long({ min: 1, unit: 'ms' }),
    default: '10000',
    description: 'A follower that has been behind for this long is out of sync.',
  },
  'replica.fetch.wait.max.ms': {
    type: int({ min: 0, unit: 'ms' }),
    default: '500',
    description:
      "How long a leader may hold a follower's fetch while it has too little to send. It can't be above replica.lag.time.max.ms or replica.socket.timeout.ms.",
  },
  'replica.fetch.min.bytes': {
    type: int({ min: 0, unit: 'bytes' }),
    default: '1',
    description: "The bytes that a follower's fetch waits for.",
  },
  'replica.fetch.max.bytes': {
    type: int({ min: 0, unit: 'bytes' }),
    default: '1048576',
    description: 'The most that a follower fetches of one partition at a time. A larger first batch is still copied.',
  },
  'replica.fetch.response.max.bytes': {
    type: int({ min: 0, unit: 'bytes' }),
    default: '10485760',
    description: 'The most that a follower fetches from one leader at a time. A larger first batch is still copied.',
  },
  'replica.fetch.backoff.ms': {
    type: int({ min: 0, unit: 'ms' }),
    default: '1000',
    description: 'The longest that a follower waits before it tries a failed fetch again.',
  },
  'replica.socket.timeout.ms': {
    type: int({ min: 1, unit: 'ms' }),
    default: '30000',
    description: "How long a follower waits for its leader's reply before it connects again.",
  },
  'leader.replication.throttled.rate': {
    type: long({ min: 0, unit: 'bytes' }),
    default: MAX_LONG,
    dynamic: true,
    description:
      'The bytes a second that this broker sends to followers that are out of sync, of the replicas in leader.replication.throttled.replicas.',
  },
  'follower.replication.throttled.rate': {
    type: long({ min: 0, unit: 'bytes' }),
    default: MAX_LONG,
    dynamic: true,
    description:
      'The bytes a second that this broker fetches while it is out of sync, of the replicas in follower.replication.throttled.replicas.',
  },
  'auto.leader.rebalance.enable': {
    type: flag,
    default: 'true',
    description: "Move leadership back to each partition's preferred replica, on a timer.",
  },
  'leader.imbalance.check.interval.seconds': {
    type: long({ min: 1, unit: 'seconds' }),
    default: '300',
    description: 'How often the controller looks for leadership to move back.',
  },
  'leader.imbalance.per.broker.percentage': {
    type: int({ min: 0, max: 100 }),
    default: '10',
    description: 'A broker gets its partitions back once others lead more than this share of those that prefer it.',
  },
  'controlled.shutdown.enable': {
    type: flag,
    default: 'true',
    description: 'Before the broker stops, hand the partitions that it leads to other replicas.',
  },
} as const satisfies Record<string, BrokerSetting>;
