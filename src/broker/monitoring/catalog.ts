import type { MetricDefinition } from '../../ports/metrics';

const counter = (help: string): MetricDefinition => ({ type: 'counter', help });
const gauge = (help: string): MetricDefinition => ({ type: 'gauge', help });
const histogram = (help: string): MetricDefinition => ({ type: 'histogram', help });

/** Every metric of a broker, without the prefix `millrace_`. docs/monitoring.md lists them too. */
export const CATALOG = {
  broker_info: gauge("Always 1. Its labels are the broker's id and its cluster's."),
  broker_state: gauge('1 for the state that /readyz names, and 0 for the others.'),
  event_loop_delay_seconds: histogram('How late a timer fires, which is how long a request would wait to be read.'),

  requests_total: counter('Requests that were answered, or needed no answer.'),
  request_errors_total: counter(
    'Error codes in replies. A reply has one for each partition or other item that failed.',
  ),
  request_duration_seconds: histogram(
    'From the start of a request until its reply is ready, with any wait that it asks for.',
  ),
  request_bytes_total: counter('The size of the requests.'),
  connections: gauge('Open connections.'),
  connections_opened_total: counter('Connections that were accepted.'),

  topic_bytes_in_total: counter('Bytes of batches that this broker appended as the leader.'),
  topic_records_in_total: counter('Records that this broker appended as the leader.'),
  topic_bytes_out_total: counter('Bytes of batches sent to consumers.'),
  topic_records_out_total: counter(
    'Records sent to consumers. An estimate for replies that stop short of the end of the log.',
  ),
  replication_bytes_out_total: counter('Bytes of batches sent to followers.'),

  replicas: gauge('Partitions of which this broker has a replica.'),
  leaders: gauge('Partitions that this broker leads.'),
  under_replicated_partitions: gauge('Partitions that this broker leads, with a replica out of sync.'),
  under_min_isr_partitions: gauge(
    'Partitions that this broker leads, which refuse acks=all for want of replicas in sync.',
  ),
  isr_shrinks_total: counter('Times that the ISR of a partition that this broker leads lost replicas.'),
  isr_expands_total: counter('Times that the ISR of a partition that this broker leads gained replicas.'),

  active_controller: gauge('1 on the controller, and 0 on the other brokers.'),
  controller_epoch: gauge('Grows with each election of a controller.'),
  cluster_brokers: gauge('Live brokers in the cluster.'),
  cluster_topics: gauge('Topics in the cluster.'),
  cluster_partitions: gauge('Partitions in the cluster.'),
  cluster_offline_partitions: gauge('Partitions in the cluster that have no leader.'),

  groups: gauge('Groups that this broker coordinates.'),
  group_lag_records: gauge(
    "Offsets between a group's commits and the high watermarks, added up over a topic's partitions.",
  ),
  group_max_lag_records: gauge('The lag of the partition in which the group is furthest behind.'),
  group_lag_unknown_partitions: gauge("Partitions that are missing from the lag, since their leaders didn't answer."),
  group_lag_omitted_pairs: gauge('Pairs of a group and a topic that millrace.metrics.max.group.topics leaves out.'),

  topic_log_bytes: gauge("The size of a topic's logs on this broker."),
  log_dir_used_bytes: gauge('The size of the logs in a data folder.'),
  log_dir_free_bytes: gauge("Space left for the broker on a data folder's file system."),
  log_dir_capacity_bytes: gauge("The size of a data folder's file system."),
  offline_logs: gauge('Replicas on this broker that a disk error or damage has taken out of service.'),

  certificate_expiry_timestamp_seconds: gauge("When the first certificate in the listener's chain expires."),
  certificate_reload_failed: gauge("1 while the listener's changed files can't be used, and it keeps the old ones."),
  tls_handshake_failures_total: counter('TLS handshakes that failed.'),
  logins_total: counter('SASL logins that succeeded or failed.'),
  login_renewals_total: counter('Re-authentications that succeeded or failed.'),
  sessions_expired_total: counter('Connections closed for a request after their session had expired.'),
  authorization_denials_total: counter('Operations that the ACLs denied.'),
  buffered_bytes: gauge('Requests and replies that are held in memory.'),
  buffer_budget_bytes: gauge('The limit on the buffered bytes.'),
  connections_waiting_for_memory: gauge("Connections that aren't read until there is room in the budget."),
  connections_refused_total: counter('Connections that a limit refused.'),
  connections_dropped_total: counter(
    'Connections closed as idle or stalled, for memory, for a slow login, or to make room.',
  ),
  producers_forgotten_total: counter(
    'Producers that a limit made a partition forget, whose retries could be written twice.',
  ),
  throttled_requests_total: counter('Requests whose clients a quota held back.'),
  throttled_seconds_total: counter('The time for which a quota held clients back.'),
} satisfies Record<string, MetricDefinition>;

export type MetricName = keyof typeof CATALOG;
