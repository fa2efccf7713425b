import type { SettingTable, SettingValues } from '../../base/settings/setting-table';
import { anyText, flag, oneOf, refusal, splitList, type SettingType } from '../../base/settings/setting-types';
import { int, long } from '../../base/settings/whole-numbers';
import { CONNECTION_SETTINGS, someText, type ConnectionSettings } from './connection-settings';
import { readSettings, type GivenSetting, type SettingSources } from './read-settings';

/** Well within the largest reply that a connection takes. */
export const MAX_FETCH_BYTES = 2 ** 29;

export type StrategyName = 'cooperative-sticky' | 'range' | 'roundrobin';

/** With Java's classes, which a shared properties file would name. */
const STRATEGY_SPELLINGS: Readonly<Record<StrategyName, RegExp>> = {
  'cooperative-sticky': /^(?:cooperative-sticky|org\.apache\.kafka\.clients\.consumer\.CooperativeStickyAssignor)$/,
  range: /^(?:range|org\.apache\.kafka\.clients\.consumer\.RangeAssignor)$/,
  roundrobin: /^(?:round-?robin|org\.apache\.kafka\.clients\.consumer\.RoundRobinAssignor)$/,
};

const strategies: SettingType<readonly StrategyName[]> = {
  kind: 'list',
  accepts: 'a list of cooperative-sticky, range, roundrobin',
  parse(text) {
    const names = Object.keys(STRATEGY_SPELLINGS) as StrategyName[];
    const items = splitList(text);
    const found = items.flatMap((item) => names.filter((name) => STRATEGY_SPELLINGS[name].test(item)));
    const isValid = found.length > 0 && found.length === items.length;
    return isValid ? { value: [...new Set(found)], text } : refusal(this.accepts, text);
  },
};

const groupProtocol = oneOf('classic', 'consumer');

export const FETCH_SETTINGS = {
  'isolation.level': {
    type: oneOf('read_uncommitted', 'read_committed'),
    default: 'read_uncommitted',
    description: '`read_committed` leaves out aborted records, and waits behind an open transaction.',
  },
  'fetch.min.bytes': {
    type: int({ min: 0, unit: 'bytes' }),
    default: '1',
    description: 'A fetch waits for this much.',
  },
  'fetch.max.wait.ms': {
    type: int({ min: 0, unit: 'ms' }),
    default: '500',
    description: 'It waits no longer than this.',
  },
  'fetch.max.bytes': {
    type: int({ min: 0, max: MAX_FETCH_BYTES, unit: 'bytes' }),
    default: '52428800',
    description: 'The most in one fetch. A larger first batch is still returned.',
  },
  'max.partition.fetch.bytes': {
    type: int({ min: 1, max: MAX_FETCH_BYTES, unit: 'bytes' }),
    default: '1048576',
    description: 'The same for each partition in it.',
  },
  'max.buffered.bytes': {
    type: long({ min: 1, unit: 'bytes' }),
    default: '67108864',
    description:
      'What may be fetched ahead of the handlers. Each partition has an equal share, but always room for 64 KiB or one batch.',
  },
  'check.crcs': { type: flag, default: 'true', description: "Checks each batch's checksum." },
  'client.rack': {
    type: anyText,
    default: '',
    description: "Told to the group, for its assignor. Records always come from a partition's leader.",
  },
} as const satisfies SettingTable;

export const CONSUMER_SETTINGS = {
  'group.id': { type: someText, default: null, description: 'The group to join, and to commit offsets for.' },
  'group.instance.id': {
    type: someText,
    default: null,
    description: 'Makes a static member: if it restarts within the session timeout, the group does not rebalance.',
  },
  'group.protocol': {
    type: { ...groupProtocol, parse: (text: string) => groupProtocol.parse(text.toLowerCase()) },
    default: 'classic',
    description: 'With `consumer` (KIP-848, Kafka 4.0 and later) the broker assigns partitions and sets the timeouts.',
  },
  'group.remote.assignor': {
    type: someText,
    default: null,
    description: "The broker's assignor under the consumer protocol: `uniform` or `range`.",
  },
  'partition.assignment.strategy': {
    type: strategies,
    default: 'cooperative-sticky',
    description:
      "Assignors of the classic protocol, by preference. Only with `cooperative-sticky` alone does a rebalance spare the partitions that stay. Java's default is `range,cooperative-sticky`.",
  },
  'session.timeout.ms': {
    type: int({ min: 1, unit: 'ms' }),
    default: '45000',
    description:
      'A classic group drops a member that is silent this long. Under either protocol, a member that gets no answer this long stops reading.',
  },
  'heartbeat.interval.ms': {
    type: int({ min: 1, unit: 'ms' }),
    default: '3000',
    description: 'For the classic protocol. Unless it is set, it is at most a third of the session timeout.',
  },
  'max.poll.interval.ms': {
    type: int({ min: 1, unit: 'ms' }),
    default: '300000',
    description:
      'The deadline of one call of a handler, one turn of a loop, or the work between two polls, in a group.',
  },
  'max.poll.records': { type: int({ min: 1 }), default: '500', description: 'The most records in one poll or batch.' },
  'enable.auto.commit': {
    type: flag,
    default: 'true',
    description: 'Commits finished records on a timer, before giving up a partition, and at `close`.',
  },
  'auto.commit.interval.ms': { type: int({ min: 0, unit: 'ms' }), default: '5000', description: 'That timer.' },
  'auto.offset.reset': {
    type: oneOf('latest', 'earliest', 'none'),
    default: 'latest',
    description: 'Where to read without a valid offset. With `none` that is an error, and so is a truncated log.',
  },
  'exclude.internal.topics': {
    type: flag,
    default: 'true',
    description: 'Patterns leave out `__consumer_offsets` and `__transaction_state`.',
  },
  'allow.auto.create.topics': {
    type: flag,
    default: 'true',
    description: 'Lets a broker that creates topics on first use create the named ones.',
  },
} as const satisfies SettingTable;

export type FetchSettings = ConnectionSettings & SettingValues<typeof FETCH_SETTINGS>;
export type ConsumerSettings = FetchSettings & SettingValues<typeof CONSUMER_SETTINGS>;

export function readConsumerSettings(sources: SettingSources): {
  settings: ConsumerSettings;
  given: readonly GivenSetting[];
} {
  const table = { ...CONNECTION_SETTINGS, ...FETCH_SETTINGS, ...CONSUMER_SETTINGS };
  const { values, given, isGiven, isOwn, refuse } = readSettings(table, sources);
  const unused = values.groupProtocol === 'classic' ? 'group.remote.assignor' : 'partition.assignment.strategy';
  if (isOwn(unused)) throw refuse(unused, `has no use under the ${values.groupProtocol} group protocol.`);
  if (!isGiven('heartbeat.interval.ms')) {
    const heartbeatIntervalMs = Math.min(values.heartbeatIntervalMs, values.sessionTimeoutMs / 3);
    return { settings: { ...values, heartbeatIntervalMs }, given };
  }
  if (values.heartbeatIntervalMs < values.sessionTimeoutMs) return { settings: values, given };
  throw refuse('heartbeat.interval.ms', `must be below the session timeout of ${values.sessionTimeoutMs} ms.`);
}
