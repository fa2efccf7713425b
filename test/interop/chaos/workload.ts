export const TOPIC = 'ledger';
export const PARTITIONS = [0, 1, 2, 3, 4];
export const GROUP = 'auditors';
export const OFFSETS_TOPIC = '__consumer_offsets';

/** What a cluster needs to carry the workload. With one partition for offsets, its leader is the coordinator. */
export const WORKLOAD_SETTINGS = { 'min.insync.replicas': 2, 'offsets.topic.num.partitions': 1 };

export const SESSION_TIMEOUT_MS = 3000;

/** A failure is noticed in seconds, and a leader stays where it is until one happens. */
export const QUICK_FAILOVER_SETTINGS = {
  'zookeeper.session.timeout.ms': SESSION_TIMEOUT_MS,
  'zookeeper.connection.timeout.ms': 60_000,
  'replica.lag.time.max.ms': 2000,
  'replica.fetch.backoff.ms': 200,
  'auto.leader.rebalance.enable': false,
};
