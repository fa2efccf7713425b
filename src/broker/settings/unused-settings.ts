/** Names that Apache Kafka has, or had before version 4, and Millrace has no use for. None of them is a typo. */

const KRAFT_FAMILY = /^(?:controller\.(?:quorum|performance)|(?:internal\.)?metadata)\./;

export const KRAFT_NAMES: readonly string[] = [
  'broker.heartbeat.interval.ms',
  'broker.session.timeout.ms',
  'controller.listener.names',
  'controller.quorum.bootstrap.servers',
  'controller.quorum.voters',
  'early.start.listeners',
  'initial.broker.registration.timeout.ms',
  'process.roles',
  'sasl.mechanism.controller.protocol',
];

/** Whole features, and settings for one listener. */
const UNUSED_FAMILY =
  /^(?:group\.(?:share|streams)|share|remote|rlmm|rsm|config\.providers|kafka\.metrics|listener\.name|unstable)\./;

export const UNUSED_NAMES: readonly string[] = `
  add.partitions.to.txn.retry.backoff.max.ms add.partitions.to.txn.retry.backoff.ms
  alter.log.dirs.replication.quota.window.num alter.log.dirs.replication.quota.window.size.seconds
  auto.include.jmx.reporter background.threads broker.id.generation.enable client.quota.callback.class config.providers
  control.plane.listener.name controlled.shutdown.max.retries controlled.shutdown.retry.backoff.ms
  controller.socket.timeout.ms delete.records.purgatory.purge.interval.requests fetch.purgatory.purge.interval.requests
  group.consumer.regex.refresh.interval.ms group.coordinator.append.linger.ms group.coordinator.rebalance.protocols
  group.coordinator.threads inter.broker.protocol.version log.cleaner.io.buffer.load.factor log.cleaner.io.buffer.size
  log.cleaner.threads log.dir.failure.timeout.ms log.flush.start.offset.checkpoint.interval.ms log.initial.task.delay.ms
  log.message.downconversion.enable log.message.format.version log.message.timestamp.difference.max.ms metric.reporters
  metrics.num.samples metrics.recording.level metrics.sample.window.ms num.io.threads num.network.threads
  num.recovery.threads.per.data.dir num.replica.alter.log.dirs.threads num.replica.fetchers offsets.commit.required.acks
  offsets.topic.compression.codec producer.purgatory.purge.interval.requests queued.max.requests
  replica.high.watermark.checkpoint.interval.ms replica.selector.class replica.socket.receive.buffer.bytes
  replication.quota.window.num replication.quota.window.size.seconds request.timeout.ms reserved.broker.max.id
  server.max.startup.time.ms socket.connection.setup.timeout.max.ms socket.connection.setup.timeout.ms
  telemetry.max.bytes transaction.two.phase.commit.enable unclean.leader.election.interval.ms
  zookeeper.clientCnxnSocket zookeeper.max.in.flight.requests zookeeper.metadata.migration.enable
  zookeeper.metadata.migration.min.batch.size zookeeper.sync.time.ms
`
  .trim()
  .split(/\s+/);

export function isKraftSetting(name: string): boolean {
  return KRAFT_FAMILY.test(name) || KRAFT_NAMES.includes(name);
}

export function isUnusedKafkaSetting(name: string): boolean {
  return UNUSED_FAMILY.test(name) || UNUSED_NAMES.includes(name);
}
