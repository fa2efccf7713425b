import type { Settings } from '../../src/entry/broker-options';
import { Chance } from './world/chance';
import type { Latency } from './world/links';

/** `plain` is writes and offset commits without transactions, on topics that aren't compacted. */
export const WORKS = ['plain', 'transactions', 'compaction', 'groups'] as const;
export type Work = (typeof WORKS)[number];

/** A seed that did everything would cost as much as three others. */
const MIXES: readonly { weight: number; work: readonly Work[] }[] = [
  { weight: 8, work: ['plain'] },
  { weight: 2, work: ['plain', 'compaction'] },
  { weight: 2, work: ['transactions'] },
  { weight: 4, work: ['transactions', 'compaction'] },
  { weight: 1, work: ['transactions', 'groups'] },
  { weight: 2, work: ['transactions', 'groups', 'compaction'] },
  { weight: 1, work: ['groups'] },
  { weight: 1, work: ['groups', 'compaction'] },
];

export const isPossibleMix = (kinds: readonly Work[]) =>
  MIXES.some(({ work }) => kinds.every((kind) => work.includes(kind)));

/** For the members of both protocols. */
export const MEMBER_SESSION_MS = 1500;

/** What a seed settles before the first event. */
export interface Plan {
  readonly work: readonly Work[];
  readonly brokerCount: number;
  readonly replicationFactor: number;
  /** The least that any topic ever has. The fault budget follows from it. */
  readonly minIsr: number;
  /** Then a power cut loses nothing that a broker has vouched for. */
  readonly syncsEveryAppend: boolean;
  /** Then one topic opts in to unclean elections. Its replicas must still end up equal. */
  readonly hasUncleanTopic: boolean;
  readonly sessionTimeoutMs: number;
  readonly lagTimeMs: number;
  /** The smaller one makes the controller split a change of a few partitions. */
  readonly maxStoreRequestBytes: number;
  readonly latency: Latency;
  readonly maxDiskLatencyMs: number;
  /** Otherwise every read goes off the event loop. */
  readonly isDiskCached: boolean;
  readonly maxSkewMs: number;
  readonly stormMs: number;
  /** The least time for which a tombstone stays. */
  readonly deleteRetentionMs: number;
  /** With `delete` in it, the operator also deletes records of the compacted topic. */
  readonly cleanupPolicy: 'compact' | 'compact,delete';
  /** Those that all brokers share. */
  readonly settings: Settings;
}

function transactionSettings(chance: Chance, replicationFactor: number, minIsr: number): Settings {
  return {
    'transaction.state.log.num.partitions': chance.between(1, 2),
    'transaction.state.log.replication.factor': replicationFactor,
    'transaction.state.log.min.isr': minIsr,
    'transaction.state.log.load.buffer.size': chance.pick([500, 100_000]),
    'transaction.abort.timed.out.transaction.cleanup.interval.ms': 500,
    ...(chance.oneIn(4) && {
      'transactional.id.expiration.ms': 1500,
      'transaction.remove.expired.transaction.cleanup.interval.ms': 500,
    }),
  };
}

/** They are the brokers' defaults, so the internal topics are cleaned as eagerly. */
function cleanerSettings(chance: Chance, deleteRetentionMs: number): Settings {
  return {
    'log.cleaner.backoff.ms': chance.pick([150, 500]),
    'log.cleaner.min.cleanable.ratio': chance.pick([0.01, 0.5]),
    'log.cleaner.min.compaction.lag.ms': chance.pick([0, 0, 300]),
    'log.cleaner.max.compaction.lag.ms': chance.pick([400, 1500]),
    'log.cleaner.delete.retention.ms': deleteRetentionMs,
  };
}

function groupSettings(chance: Chance): Settings {
  return {
    'group.initial.rebalance.delay.ms': chance.pick([0, 300]),
    'group.min.session.timeout.ms': MEMBER_SESSION_MS,
    'group.consumer.min.session.timeout.ms': MEMBER_SESSION_MS,
    'group.consumer.session.timeout.ms': MEMBER_SESSION_MS,
    'group.consumer.min.heartbeat.interval.ms': 300,
    'group.consumer.heartbeat.interval.ms': 300,
  };
}

export function drawPlan(chance: Chance): Plan {
  const { work } = chance.pickWeighted(MIXES);
  const brokerCount = chance.pick([2, 3, 3, 3, 3, 3, 4, 4, 4, 5]);
  const replicationFactor = Math.min(brokerCount, chance.pick([2, 3, 3, 3, 3, 3, 3, 4]));
  const minIsr = Math.min(replicationFactor, chance.pick([1, 2, 2, 2, 2, 2, 2, 3]));
  const syncsEveryAppend = chance.oneIn(8);
  const sessionTimeoutMs = chance.pick([900, 1200, 1800]);
  const lagTimeMs = chance.pick([600, 1000, 2000]);
  const deleteRetentionMs = chance.pick([0, 200, 1000]);
  return {
    work,
    brokerCount,
    replicationFactor,
    minIsr,
    syncsEveryAppend,
    hasUncleanTopic: chance.oneIn(3),
    sessionTimeoutMs,
    lagTimeMs,
    maxStoreRequestBytes: chance.pick([1300, 1024 * 1024]),
    latency: { usualMs: chance.pick([0.25, 1, 4]), stragglerOdds: chance.pick([50, 300, 3000]) },
    maxDiskLatencyMs: chance.pick([2, 10, 50]),
    isDiskCached: !chance.oneIn(4),
    maxSkewMs: chance.spread(100, 600_000),
    stormMs: 8000,
    deleteRetentionMs,
    cleanupPolicy: chance.oneIn(3) ? 'compact,delete' : 'compact',
    settings: {
      'zookeeper.session.timeout.ms': sessionTimeoutMs,
      'auto.create.topics.enable': false,
      'min.insync.replicas': minIsr,
      'offsets.topic.num.partitions': chance.between(1, 2),
      'offsets.topic.replication.factor': replicationFactor,
      'offsets.commit.timeout.ms': chance.pick([300, 2000]),
      'offsets.load.buffer.size': chance.pick([500, 100_000]),
      'replica.lag.time.max.ms': lagTimeMs,
      'replica.fetch.wait.max.ms': chance.pick([300, 500]),
      'replica.fetch.backoff.ms': chance.pick([100, 500]),
      'replica.fetch.max.bytes': chance.pick([1, 400, 100_000]),
      'replica.fetch.response.max.bytes': chance.pick([600, 100_000]),
      'replica.socket.timeout.ms': chance.pick([1000, 5000]),
      'max.incremental.fetch.session.cache.slots': chance.pick([0, 1000, 1000]),
      'connections.max.idle.ms': chance.pick([2000, 600_000]),
      'controlled.shutdown.enable': !chance.oneIn(6),
      'auto.leader.rebalance.enable': chance.oneIn(2),
      'leader.imbalance.check.interval.seconds': chance.between(1, 5),
      // A segment can't be smaller than 1 MiB, but it also rolls when its index is full.
      'log.index.interval.bytes': chance.pick([1, 200]),
      'log.index.size.max.bytes': 12 * chance.spread(8, 80),
      'log.retention.check.interval.ms': chance.pick([700, 3000]),
      'log.segment.delete.delay.ms': chance.pick([0, 1000]),
      'log.flush.offset.checkpoint.interval.ms': chance.pick([1500, 5000, 60_000]),
      ...(syncsEveryAppend && { 'log.flush.interval.messages': 1 }),
      ...(work.includes('transactions') && transactionSettings(chance, replicationFactor, minIsr)),
      ...(work.includes('compaction') && cleanerSettings(chance, deleteRetentionMs)),
      ...(work.includes('groups') && groupSettings(chance)),
    },
  };
}

/** Whether a simulation of the seed will draw all these kinds of work. */
export function hasWork(seed: number, kinds: readonly Work[]) {
  const { work } = drawPlan(new Chance(seed).fork());
  return kinds.every((kind) => work.includes(kind));
}
