/** Series in promtool's notation, with a value for each minute. */
type Series = Readonly<Record<string, string>>;

export interface AlertCase {
  /** With these the alert fires at minute 40, with the labels and the summary given. */
  readonly trouble: Series;
  readonly labels?: Readonly<Record<string, string>>;
  readonly summary: string;
  /** With these, which come close, it doesn't. */
  readonly calm: Series;
  readonly isCritical?: true;
  readonly isClusterWide?: true;
}

/** For trouble that must last: the calm case has it only in the last minute. */
const lasting = (series: string, bad: number) => ({
  trouble: { [series]: `${bad}x40` },
  calm: { [series]: `${bad === 0 ? 1 : 0}x39 ${bad}` },
});

/** For a counter: the calm case has one burst. */
const growing = (series: string) => ({
  trouble: { [series]: '0+60x40' },
  calm: { [series]: '0x37 500x2' },
});

/** Two in a hundred are slow, or one in a thousand. */
function slow(name: string, labels: string) {
  const buckets = (quick: number) => ({
    [`${name}_bucket{${labels}le="0.1"}`]: `0+${quick}x40`,
    [`${name}_bucket{${labels}le="2.5"}`]: '0+1000x40',
    [`${name}_bucket{${labels}le="+Inf"}`]: '0+1000x40',
  });
  return { trouble: buckets(980), calm: buckets(999) };
}

const disk = (free: string) => ({
  'millrace_log_dir_free_bytes{path="/d"}': free,
  'millrace_log_dir_capacity_bytes{path="/d"}': '1000x40',
});
const heap = (used: number) => ({ nodejs_heap_size_used_bytes: `${used}x40`, nodejs_heap_size_limit_bytes: '100x40' });
const LAG = 'millrace_group_lag_records{group="g",topic="t"}';
const EXPIRY = 'millrace_certificate_expiry_timestamp_seconds{listener="SSL"}';

export const ALERT_CASES: Readonly<Record<string, AlertCase>> = {
  MillraceBrokerDown: { ...lasting('up', 0), isCritical: true, summary: 'b1 does not answer.' },
  MillraceBrokerNotReady: {
    trouble: { 'millrace_broker_state{state="cut-off"}': '1x40' },
    calm: { 'millrace_broker_state{state="ready"}': '1x40', 'millrace_broker_state{state="cut-off"}': '0x40' },
    labels: { state: 'cut-off' },
    summary: 'b1 is still cut-off. Its log says why.',
  },
  MillraceNoSingleController: {
    ...lasting('millrace_active_controller', 0),
    isCritical: true,
    isClusterWide: true,
    summary: 'millrace has 0 controllers. Check ZooKeeper.',
  },
  MillraceOfflinePartitions: {
    ...lasting('millrace_cluster_offline_partitions', 2),
    isCritical: true,
    isClusterWide: true,
    summary: '2 partitions of millrace have no leader.',
  },
  MillraceUnderMinIsr: {
    ...lasting('millrace_under_min_isr_partitions', 2),
    isCritical: true,
    isClusterWide: true,
    summary: '2 partitions of millrace refuse writes with acks=all.',
  },
  MillraceUnderReplicated: {
    ...lasting('millrace_under_replicated_partitions', 2),
    isClusterWide: true,
    summary: '2 partitions of millrace have a replica out of sync.',
  },
  MillraceIsrFlapping: { ...growing('millrace_isr_shrinks_total'), summary: 'Followers of b1 keep falling behind.' },
  MillraceOfflineLogs: {
    trouble: { millrace_offline_logs: '0x39 2' },
    calm: { millrace_offline_logs: '2x38 0 0' },
    isCritical: true,
    summary: '2 logs on b1 are out of service. Its log names them.',
  },
  MillraceDiskNearlyFull: {
    trouble: disk('99x40'),
    calm: disk('101x40'),
    isCritical: true,
    labels: { path: '/d' },
    summary: '/d on b1 has under a tenth of its space left.',
  },
  MillraceDiskFilling: {
    trouble: disk('350-2x40'),
    calm: disk('350-0.5x40'),
    labels: { path: '/d' },
    summary: '/d on b1 will be full within six hours.',
  },
  MillraceSlowProduce: {
    ...slow('millrace_request_duration_seconds', 'api="Produce",'),
    labels: { api: 'Produce' },
    summary: 'One write in a hundred to b1 takes over half a second.',
  },
  MillraceRequestsFailing: {
    trouble: { 'millrace_request_errors_total{api="Produce",error="NOT_ENOUGH_REPLICAS"}': '0+1x40' },
    calm: { 'millrace_request_errors_total{api="JoinGroup",error="MEMBER_ID_REQUIRED"}': '0+1x40' },
    labels: { api: 'Produce', error: 'NOT_ENOUGH_REPLICAS' },
    summary: 'b1 keeps answering Produce with NOT_ENOUGH_REPLICAS.',
  },
  MillraceEventLoopDelay: { ...slow('millrace_event_loop_delay_seconds', ''), summary: 'b1 is short of CPU.' },
  MillraceHeapNearlyFull: {
    trouble: heap(90),
    calm: heap(80),
    summary: 'b1 is near its heap limit. Raise --max-old-space-size.',
  },
  MillraceBufferBudgetExhausted: {
    ...lasting('millrace_connections_waiting_for_memory', 3),
    summary: 'Connections to b1 wait for buffer memory.',
  },
  MillraceGroupFallingBehind: {
    trouble: { [LAG]: '20000+100x40' },
    calm: { [LAG]: '90000-100x40' },
    isClusterWide: true,
    labels: { group: 'g', topic: 't' },
    summary: 'Group g is falling behind on t.',
  },
  MillraceConnectionsRefused: {
    ...growing('millrace_connections_refused_total{limit="max.connections"}'),
    labels: { limit: 'max.connections' },
    summary: 'b1 refuses connections because of max.connections.',
  },
  MillraceCertificateExpiring: {
    trouble: { [EXPIRY]: `${13 * 86_400}x40` },
    calm: { [EXPIRY]: `${15 * 86_400}x40` },
    labels: { listener: 'SSL' },
    summary: 'The certificate of SSL on b1 expires within 14 days.',
  },
  MillraceCertificateNotReloaded: {
    ...lasting('millrace_certificate_reload_failed{listener="SSL"}', 1),
    labels: { listener: 'SSL' },
    summary: 'SSL on b1 keeps its old certificate. The log says why.',
  },
  MillraceLoginsFailing: {
    ...growing('millrace_logins_total{listener="SASL",outcome="failed"}'),
    labels: { listener: 'SASL', outcome: 'failed' },
    summary: 'Logins to SASL on b1 keep failing.',
  },
  MillraceRequestsDenied: {
    ...growing('millrace_authorization_denials_total'),
    summary: 'b1 keeps denying requests. Its log names the principals.',
  },
};
