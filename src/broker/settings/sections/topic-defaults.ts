import { int, long, MAX_LONG } from '../../../base/settings/whole-numbers';
import { TOPIC_SETTINGS, type TopicSetting } from '../../../metadata/topic-settings';
import type { BrokerSetting } from './broker-setting';

type TopicSettings = typeof TOPIC_SETTINGS;

/** The broker's form of a topic setting, which has the same type and default. */
function defaultFor<Name extends keyof TopicSettings>(
  name: Name,
): Pick<TopicSettings[Name], 'type' | 'default'> & Omit<BrokerSetting, 'type' | 'default'> {
  const setting: TopicSetting = TOPIC_SETTINGS[name];
  return { ...TOPIC_SETTINGS[name], dynamic: true, description: `The default of ${name}. ${setting.description}` };
}

export const TOPIC_DEFAULTS = {
  'compression.type': defaultFor('compression.type'),
  'compression.gzip.level': defaultFor('compression.gzip.level'),
  'compression.lz4.level': defaultFor('compression.lz4.level'),
  'compression.zstd.level': defaultFor('compression.zstd.level'),
  'log.cleaner.delete.retention.ms': defaultFor('delete.retention.ms'),
  'log.cleaner.max.compaction.lag.ms': defaultFor('max.compaction.lag.ms'),
  'log.cleaner.min.cleanable.ratio': defaultFor('min.cleanable.dirty.ratio'),
  'log.cleaner.min.compaction.lag.ms': defaultFor('min.compaction.lag.ms'),
  'log.cleanup.policy': defaultFor('cleanup.policy'),
  'log.flush.interval.messages': defaultFor('flush.messages'),
  'log.flush.interval.ms': { ...defaultFor('flush.ms'), default: null },
  'log.flush.scheduler.interval.ms': {
    type: long({ min: 0, unit: 'ms' }),
    default: MAX_LONG,
    description: 'Stands in for log.flush.interval.ms where that is unset.',
  },
  'log.index.interval.bytes': defaultFor('index.interval.bytes'),
  'log.index.size.max.bytes': defaultFor('segment.index.bytes'),
  'log.local.retention.bytes': defaultFor('local.retention.bytes'),
  'log.local.retention.ms': defaultFor('local.retention.ms'),
  'log.message.timestamp.after.max.ms': defaultFor('message.timestamp.after.max.ms'),
  'log.message.timestamp.before.max.ms': defaultFor('message.timestamp.before.max.ms'),
  'log.message.timestamp.type': defaultFor('message.timestamp.type'),
  'log.preallocate': defaultFor('preallocate'),
  'log.retention.bytes': defaultFor('retention.bytes'),
  'log.retention.ms': {
    ...defaultFor('retention.ms'),
    type: long({ except: 0, unit: 'ms', negativeIsUnlimited: true }),
    default: null,
  },
  'log.retention.minutes': {
    type: int({ except: 0, unit: 'minutes', negativeIsUnlimited: true }),
    default: null,
    description: 'Stands in for log.retention.ms where that is unset.',
  },
  'log.retention.hours': {
    type: int({ except: 0, unit: 'hours', negativeIsUnlimited: true }),
    default: '168',
    description: 'Stands in for log.retention.ms where that and log.retention.minutes are unset.',
  },
  'log.roll.ms': { ...defaultFor('segment.ms'), default: null },
  'log.roll.hours': {
    type: int({ min: 1, unit: 'hours' }),
    default: '168',
    description: 'Stands in for log.roll.ms where that is unset.',
  },
  'log.roll.jitter.ms': { ...defaultFor('segment.jitter.ms'), default: null },
  'log.roll.jitter.hours': {
    type: int({ min: 0, unit: 'hours' }),
    default: '0',
    description: 'Stands in for log.roll.jitter.ms where that is unset.',
  },
  'log.segment.bytes': defaultFor('segment.bytes'),
  'log.segment.delete.delay.ms': defaultFor('file.delete.delay.ms'),
  'max.decompressed.message.bytes': defaultFor('max.decompressed.message.bytes'),
  'message.max.bytes': defaultFor('max.message.bytes'),
  'min.insync.replicas': defaultFor('min.insync.replicas'),
  'unclean.leader.election.enable': defaultFor('unclean.leader.election.enable'),
} as const satisfies Record<string, BrokerSetting>;
