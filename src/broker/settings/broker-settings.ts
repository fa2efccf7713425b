import type { Setting, SettingValues } from '../../base/settings/setting-table';
import { anyText, flag, oneOf, refusal, splitList, type SettingType } from '../../base/settings/setting-types';
import { int, long, MAX_LONG, short } from '../../base/settings/whole-numbers';
import { MAX_PARTITIONS_PER_REQUEST } from '../../controller/partition-limits';
import type { Endpoint } from '../../metadata/cluster-image';
import { TOPIC_SETTINGS, type Dormancy, type TopicSetting } from '../../metadata/topic-settings';
import { endpointList, protocolMap } from './listener-types';

export interface BrokerSetting extends Setting {
  /** The admin API can change it while the broker runs. */
  readonly dynamic?: true;
  readonly needs?: Dormancy | undefined;
}

const folderList: SettingType<readonly string[]> = {
  kind: 'list',
  accepts: 'a list of folders',
  parse(text) {
    const folders = splitList(text).filter((folder) => folder !== '');
    if (folders.length === 0) return refusal(this.accepts, text);
    if (/\p{Cc}/u.test(text)) {
      return refusal(this.accepts, text, 'A backslash may have been read as an escape: write / or \\\\ instead.');
    }
    if (folders.some((folder) => /^~(?:$|[/\\])|\$\{/.test(folder))) {
      return refusal(this.accepts, text, 'Neither ~ nor ${…} is expanded here: write the path in full.');
    }
    return { value: folders, text: folders.join(',') };
  },
};

type TopicSettings = typeof TOPIC_SETTINGS;

/** The broker's form of a topic setting, which has the same type and default. */
function defaultFor<Name extends keyof TopicSettings>(
  name: Name,
): Pick<TopicSettings[Name], 'type' | 'default'> & Omit<BrokerSetting, 'type' | 'default'> {
  const setting: TopicSetting = TOPIC_SETTINGS[name];
  return { ...TOPIC_SETTINGS[name], dynamic: true, description: `The default of ${name}. ${setting.description}` };
}

const IDENTITY_AND_DATA = {
  'broker.id': {
    type: int({ min: 0 }),
    default: '1',
    description: "This broker's id. A data folder belongs to one id.",
  },
  'node.id': { type: int({ min: 0 }), default: '1', description: 'Another name for broker.id.' },
  'broker.rack': { type: anyText, default: null, description: 'The rack that clients are told this broker is in.' },
  'log.dir': {
    type: folderList,
    default: './millrace-data',
    description: 'The data folders, unless log.dirs is set. A relative path starts at the working directory.',
  },
  'log.dirs': { type: folderList, default: null, description: 'The data folders. It wins over log.dir.' },
  'log.retention.check.interval.ms': {
    type: long({ min: 1, unit: 'ms' }),
    default: '300000',
    description: 'How often retention looks for segments to delete.',
  },
  'log.flush.offset.checkpoint.interval.ms': {
    type: int({ min: 0, unit: 'ms' }),
    default: '60000',
    description: 'How often the broker syncs each log that has changed, and records that point, where recovery starts.',
  },
  'producer.id.expiration.ms': {
    type: int({ min: 1, unit: 'ms' }),
    default: '86400000',
    dynamic: true,
    description: 'How long a partition remembers an idempotent producer that has stopped writing.',
  },
  'producer.id.expiration.check.interval.ms': {
    type: int({ min: 1, unit: 'ms' }),
    default: '600000',
    description: 'How often partitions look for producers to forget.',
  },
  'millrace.data.path': {
    type: oneOf('tuned', 'portable'),
    default: 'tuned',
    description:
      "With tuned, the broker reads into reused buffers and serves large fetches with sendfile, where the platform allows. With portable, it keeps to Node's public socket API.",
  },
} as const satisfies Record<string, BrokerSetting>;

const NETWORK = {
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
      'The address that clients of each listener are told to use. A listener that is left out advertises its own, or, if it is on every interface, the one that the client came in on.',
  },
  'listener.security.protocol.map': {
    type: protocolMap,
    default: 'SASL_SSL:SASL_SSL,PLAINTEXT:PLAINTEXT,SSL:SSL,SASL_PLAINTEXT:SASL_PLAINTEXT',
    description: "Each listener name's protocol. Every listener in use must be PLAINTEXT.",
  },
  'inter.broker.listener.name': {
    type: anyText,
    default: null,
    needs: 'replication',
    description: 'The listener that brokers use among themselves.',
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

const TOPICS = {
  'auto.create.topics.enable': {
    type: flag,
    default: 'true',
    description: "Create a topic when a client asks for its metadata and it doesn't exist.",
  },
  'num.partitions': {
    type: int({ min: 1, max: MAX_PARTITIONS_PER_REQUEST }),
    default: '1',
    description: 'The partitions of a topic that is created without a count.',
  },
  'default.replication.factor': {
    type: int({ min: 1, max: 32_767 }),
    default: '1',
    description: 'The replicas of a topic that is created without a count. More than there are brokers is refused.',
  },
  'delete.topic.enable': { type: flag, default: 'true', description: 'Whether topics may be deleted.' },
  'auto.leader.rebalance.enable': {
    type: flag,
    default: 'true',
    needs: 'replication',
    description: "Move leadership back to each partition's preferred replica.",
  },
  'replica.lag.time.max.ms': {
    type: long({ min: 1, unit: 'ms' }),
    default: '10000',
    needs: 'replication',
    description: 'A follower that has been behind for this long is out of sync.',
  },
} as const satisfies Record<string, BrokerSetting>;

const GROUPS = {
  'group.min.session.timeout.ms': {
    type: int({ min: 0, unit: 'ms' }),
    default: '6000',
    description: 'The shortest session timeout that a member may ask for.',
  },
  'group.max.session.timeout.ms': {
    type: int({ min: 0, unit: 'ms' }),
    default: '1800000',
    description: 'The longest session timeout that a member may ask for.',
  },
  'group.initial.rebalance.delay.ms': {
    type: int({ min: 0, unit: 'ms' }),
    default: '0',
    description: "How long an empty group's first rebalance waits for more members.",
  },
  'group.max.size': { type: int({ min: 1 }), default: '2147483647', description: 'The most members in one group.' },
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
    needs: 'replication',
    description: 'The replicas that __consumer_offsets is created with, or the number of brokers if that is lower.',
  },
  'offsets.topic.segment.bytes': {
    type: TOPIC_SETTINGS['segment.bytes'].type,
    default: '104857600',
    description: 'The segment.bytes that __consumer_offsets is created with.',
  },
} as const satisfies Record<string, BrokerSetting>;

const TOPIC_DEFAULTS = {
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

/** The reference is laid out under these headings. */
export const BROKER_SETTING_SECTIONS = {
  'Identity and data': IDENTITY_AND_DATA,
  Network: NETWORK,
  Topics: TOPICS,
  'Groups and offsets': GROUPS,
  'Defaults of topic settings': TOPIC_DEFAULTS,
};

export const BROKER_SETTINGS = { ...IDENTITY_AND_DATA, ...NETWORK, ...TOPICS, ...GROUPS, ...TOPIC_DEFAULTS };

export type BrokerTableValues = SettingValues<typeof BROKER_SETTINGS>;

/** "No limit", whether it is written as −1 or as the largest int64, is Infinity. */
export interface BrokerSettings extends Omit<BrokerTableValues, 'nodeId' | 'logDir'> {
  /** A wildcard's host is empty. A KRaft controller's listener is left out. */
  readonly listeners: readonly Endpoint[];
  /** One for each listener, in the same order. Port 0 stands for the port that the listener was given. */
  readonly advertisedListeners: readonly Endpoint[];
  /** Absolute, from `log.dirs` or else `log.dir`. */
  readonly logDirs: readonly string[];
  /** What was set at the start, by dotted name, as DescribeConfigs shows it. */
  readonly staticTexts: ReadonlyMap<string, string>;
}
