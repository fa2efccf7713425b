import { nearestName } from '../base/settings/nearest-name';
import { quoted } from '../base/settings/quoted';
import {
  defaultValues,
  findSetting,
  parseValue,
  withOverrides,
  type Setting,
  type SettingValues,
} from '../base/settings/setting-table';
import { flag, listOf, oneOf, ratio, refusal, splitList, type SettingType } from '../base/settings/setting-types';
import { int, long, MAX_LONG } from '../base/settings/whole-numbers';

/** Why a setting that is checked, stored and described changes nothing on this broker. */
export const DORMANCY_NOTES = {
  'remote storage': 'It has no effect: Millrace has no remote storage.',
  preallocation: 'It has no effect: files grow as they are written.',
};

export type Dormancy = keyof typeof DORMANCY_NOTES;

export interface TopicSetting extends Setting {
  /** The broker settings that give its default. The first that is set wins. */
  readonly synonyms: readonly string[];
  readonly needs?: Dormancy;
  /** Kafka describes it only where it is set. */
  readonly internal?: true;
}

const replicaList: SettingType<readonly string[]> = {
  kind: 'list',
  accepts: 'a list of partition:broker pairs, or *',
  parse(text) {
    const items = splitList(text);
    const isValid = text === '*' || items.every((item) => /^(?:\d+:\d+)?$/.test(item));
    return isValid ? { value: items, text: items.join(',') } : refusal(this.accepts, text);
  },
};

const alwaysOff: SettingType<boolean> = {
  kind: 'boolean',
  accepts: 'false',
  parse(text) {
    const parsed = flag.parse(text);
    return 'value' in parsed && parsed.value ? { problem: "can't be on: Millrace has no remote storage." } : parsed;
  },
};

export const TOPIC_SETTINGS = {
  'cleanup.policy': {
    type: listOf('compact', 'delete'),
    default: 'delete',
    synonyms: ['log.cleanup.policy'],
    description:
      'With delete, retention removes old segments. With compact, the cleaner removes records whose key has a later one. An empty list keeps every record.',
  },
  'compression.gzip.level': {
    type: int({ min: -1, max: 9, except: 0 }),
    default: '-1',
    synonyms: ['compression.gzip.level'],
    description: "The level at which the broker recompresses to gzip; -1 is the codec's own choice.",
  },
  'compression.lz4.level': {
    type: int({ min: 1, max: 17 }),
    default: '9',
    synonyms: ['compression.lz4.level'],
    description: 'It has no effect: the broker recompresses to lz4 at one fixed, fast level.',
  },
  'compression.type': {
    type: oneOf('uncompressed', 'zstd', 'lz4', 'snappy', 'gzip', 'producer'),
    default: 'producer',
    synonyms: ['compression.type'],
    description: 'The codec in which batches are stored. With producer, each stays as it was sent.',
  },
  'compression.zstd.level': {
    type: int({ min: -131_072, max: 22 }),
    default: '3',
    synonyms: ['compression.zstd.level'],
    description: 'The level at which the broker recompresses to zstd.',
  },
  'delete.retention.ms': {
    type: long({ min: 0, unit: 'ms' }),
    default: '86400000',
    synonyms: ['log.cleaner.delete.retention.ms'],
    description: 'How long a tombstone outlives the compaction that first met it.',
  },
  'file.delete.delay.ms': {
    type: long({ min: 0, unit: 'ms' }),
    default: '60000',
    synonyms: ['log.segment.delete.delay.ms'],
    description: 'How long the files of a deleted segment stay on disk.',
  },
  'flush.messages': {
    type: long({ min: 1 }),
    default: MAX_LONG,
    synonyms: ['log.flush.interval.messages'],
    description:
      'Sync a partition to disk after this many records. At 1, a record is neither acknowledged nor readable before its sync.',
  },
  'flush.ms': {
    type: long({ min: 0, unit: 'ms' }),
    default: MAX_LONG,
    synonyms: ['log.flush.interval.ms', 'log.flush.scheduler.interval.ms'],
    description: 'Sync a partition to disk once a record has waited this long.',
  },
  'follower.replication.throttled.replicas': {
    type: replicaList,
    default: '',
    synonyms: [],
    description: 'The replicas that fetch under follower.replication.throttled.rate while they are out of sync.',
  },
  'index.interval.bytes': {
    type: int({ min: 0, unit: 'bytes' }),
    default: '4096',
    synonyms: ['log.index.interval.bytes'],
    description: 'The bytes of log between two entries of the offset index.',
  },
  'internal.segment.bytes': {
    type: int({ min: 1, unit: 'bytes' }),
    default: null,
    synonyms: [],
    internal: true,
    description: 'For tests: takes the place of segment.bytes, and may be under 1 MiB.',
  },
  'leader.replication.throttled.replicas': {
    type: replicaList,
    default: '',
    synonyms: [],
    description:
      'The replicas that, as leaders, serve followers that are out of sync under leader.replication.throttled.rate.',
  },
  'local.retention.bytes': {
    type: long({ min: -2, unit: 'bytes' }),
    default: '-2',
    synonyms: ['log.local.retention.bytes'],
    needs: 'remote storage',
    description: 'How much of a partition in remote storage also stays on local disk.',
  },
  'local.retention.ms': {
    type: long({ min: -2, unit: 'ms' }),
    default: '-2',
    synonyms: ['log.local.retention.ms'],
    needs: 'remote storage',
    description: 'How long a segment in remote storage also stays on local disk.',
  },
  'max.compaction.lag.ms': {
    type: long({ min: 1, unit: 'ms' }),
    default: MAX_LONG,
    synonyms: ['log.cleaner.max.compaction.lag.ms'],
    description: 'The longest that a record waits to be compacted.',
  },
  'max.decompressed.message.bytes': {
    type: int({ min: 1, max: 2_147_483_639, unit: 'bytes' }),
    default: '2147483639',
    synonyms: ['max.decompressed.message.bytes'],
    description:
      'The largest record in a compressed batch, once decompressed. A whole batch may not decompress to more than 64 MiB, or max.message.bytes if that is higher.',
  },
  'max.message.bytes': {
    type: int({ min: 0, unit: 'bytes' }),
    default: '1048588',
    synonyms: ['message.max.bytes'],
    description: 'The largest batch that a producer may write, measured after compression.',
  },
  'message.timestamp.after.max.ms': {
    type: long({ min: 0, unit: 'ms' }),
    default: '3600000',
    synonyms: ['log.message.timestamp.after.max.ms'],
    description: "Under CreateTime, refuse a record stamped this far ahead of the broker's clock.",
  },
  'message.timestamp.before.max.ms': {
    type: long({ min: 0, unit: 'ms' }),
    default: MAX_LONG,
    synonyms: ['log.message.timestamp.before.max.ms'],
    description: "Under CreateTime, refuse a record stamped this far behind the broker's clock.",
  },
  'message.timestamp.type': {
    type: oneOf('CreateTime', 'LogAppendTime'),
    default: 'CreateTime',
    synonyms: ['log.message.timestamp.type'],
    description: "Whether a record keeps its producer's timestamp or gets the time of its append.",
  },
  'min.cleanable.dirty.ratio': {
    type: ratio,
    default: '0.5',
    synonyms: ['log.cleaner.min.cleanable.ratio'],
    description: 'The share of a log that must be uncompacted before it is compacted again.',
  },
  'min.compaction.lag.ms': {
    type: long({ min: 0, unit: 'ms' }),
    default: '0',
    synonyms: ['log.cleaner.min.compaction.lag.ms'],
    description: 'How long a new record is safe from compaction.',
  },
  'min.insync.replicas': {
    type: int({ min: 1 }),
    default: '1',
    synonyms: ['min.insync.replicas'],
    description:
      'Refuse acks=all writes while fewer replicas are in sync. The minimum in force is never above the replica count.',
  },
  preallocate: {
    type: flag,
    default: 'false',
    synonyms: ['log.preallocate'],
    needs: 'preallocation',
    description: "Whether a new segment's file gets its full size at once.",
  },
  'remote.log.copy.disable': {
    type: flag,
    default: 'false',
    synonyms: [],
    needs: 'remote storage',
    description: 'Stop copying segments to remote storage.',
  },
  'remote.log.delete.on.disable': {
    type: flag,
    default: 'false',
    synonyms: [],
    needs: 'remote storage',
    description: 'Delete the remote segments when remote storage is turned off.',
  },
  'remote.storage.enable': {
    type: alwaysOff,
    default: 'false',
    synonyms: [],
    description: 'Whether old segments move to remote storage. Millrace has none, and refuses true.',
  },
  'retention.bytes': {
    type: long({ unit: 'bytes', negativeIsUnlimited: true }),
    default: '-1',
    synonyms: ['log.retention.bytes'],
    description: "Delete a partition's oldest segment while the rest holds at least this much; -1 for no limit.",
  },
  'retention.ms': {
    type: long({ min: -1, unit: 'ms', negativeIsUnlimited: true }),
    default: '604800000',
    synonyms: ['log.retention.ms', 'log.retention.minutes', 'log.retention.hours'],
    description: 'Delete a segment once its newest record is this old; -1 for no limit.',
  },
  'segment.bytes': {
    type: int({ min: 1_048_576, unit: 'bytes' }),
    default: '1073741824',
    synonyms: ['log.segment.bytes'],
    description: 'Start a new segment rather than let the current one pass this size.',
  },
  'segment.index.bytes': {
    type: int({ min: 4, unit: 'bytes' }),
    default: '10485760',
    synonyms: ['log.index.size.max.bytes'],
    description: 'Start a new segment when an index of the current one reaches this size.',
  },
  'segment.jitter.ms': {
    type: long({ min: 0, unit: 'ms' }),
    default: '0',
    synonyms: ['log.roll.jitter.ms', 'log.roll.jitter.hours'],
    description: "Up to this much is taken off segment.ms at random, so that partitions don't all roll together.",
  },
  'segment.ms': {
    type: long({ min: 1, unit: 'ms' }),
    default: '604800000',
    synonyms: ['log.roll.ms', 'log.roll.hours'],
    description: 'Start a new segment when the current one spans this much time.',
  },
  'unclean.leader.election.enable': {
    type: flag,
    default: 'false',
    synonyms: ['unclean.leader.election.enable'],
    description: 'Let a replica that is out of sync lead when no other can, at the price of losing records.',
  },
} as const satisfies Record<string, TopicSetting>;

export type TopicSettingValues = SettingValues<typeof TOPIC_SETTINGS>;

/** Why a topic can't have these settings (Kafka's INVALID_CONFIG), or undefined when it can. */
export function topicConfigProblem(configs: ReadonlyMap<string, string | null>): string | undefined {
  const checked: [string, string][] = [];
  for (const [name, text] of configs) {
    const setting = findSetting<TopicSetting>(TOPIC_SETTINGS, name);
    if (setting === undefined) return unknownTopicSetting(name);
    if (text === null) return `${name} needs a value.`;
    const parsed = parseValue(setting.type, text);
    if ('problem' in parsed) return `${name} ${parsed.problem}`;
    checked.push([name, text]);
  }
  if (!configs.has('min.compaction.lag.ms')) return undefined;
  const values = withOverrides(TOPIC_SETTINGS, defaultValues(TOPIC_SETTINGS), checked);
  if (values.minCompactionLagMs <= values.maxCompactionLagMs) return undefined;
  return "min.compaction.lag.ms can't be above max.compaction.lag.ms.";
}

/** The topic setting whose default this broker setting gives. */
export function topicSettingWithSynonym(brokerName: string): [name: string, setting: TopicSetting] | undefined {
  return Object.entries<TopicSetting>(TOPIC_SETTINGS).find(([, { synonyms }]) => synonyms.includes(brokerName));
}

function unknownTopicSetting(name: string): string {
  const meant = topicSettingWithSynonym(name)?.[0] ?? nearestName(name, Object.keys(TOPIC_SETTINGS));
  return `There is no topic setting ${quoted(name)}.${meant === undefined ? '' : ` Did you mean ${meant}?`}`;
}
