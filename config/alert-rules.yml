# Example alerts for Prometheus. They take each cluster to be one job, whose name begins with "millrace".
# docs/monitoring.md describes the metrics. The thresholds are a starting point.
groups:
  - name: millrace-cluster
    rules:
      - alert: MillraceBrokerDown
        expr: up{job=~"millrace.*"} == 0
        for: 1m
        labels: { severity: critical }
        annotations:
          summary: '{{ $labels.instance }} does not answer.'
      - alert: MillraceBrokerNotReady
        expr: millrace_broker_state{state!="ready"} == 1
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: '{{ $labels.instance }} is still {{ $labels.state }}. Its log says why.'
      - alert: MillraceNoSingleController
        expr: sum by (job) (millrace_active_controller) != 1
        for: 1m
        labels: { severity: critical }
        annotations:
          summary: '{{ $labels.job }} has {{ $value }} controllers. Check ZooKeeper.'
      - alert: MillraceOfflinePartitions
        expr: max by (job) (millrace_cluster_offline_partitions) > 0
        for: 1m
        labels: { severity: critical }
        annotations:
          summary: '{{ $value }} partitions of {{ $labels.job }} have no leader.'
      - alert: MillraceUnderMinIsr
        expr: sum by (job) (millrace_under_min_isr_partitions) > 0
        for: 1m
        labels: { severity: critical }
        annotations:
          summary: '{{ $value }} partitions of {{ $labels.job }} refuse writes with acks=all.'
      - alert: MillraceUnderReplicated
        expr: sum by (job) (millrace_under_replicated_partitions) > 0
        for: 10m
        labels: { severity: warning }
        annotations:
          summary: '{{ $value }} partitions of {{ $labels.job }} have a replica out of sync.'
      # A restart shrinks many ISRs, but all at once. This counts the two-minute spans in which any shrank.
      - alert: MillraceIsrFlapping
        expr: count_over_time((increase(millrace_isr_shrinks_total[2m]) > 0)[30m:2m]) > 5
        labels: { severity: warning }
        annotations:
          summary: 'Followers of {{ $labels.instance }} keep falling behind.'

  - name: millrace-broker
    rules:
      - alert: MillraceOfflineLogs
        expr: millrace_offline_logs > 0
        labels: { severity: critical }
        annotations:
          summary: '{{ $value }} logs on {{ $labels.instance }} are out of service. Its log names them.'
      - alert: MillraceDiskNearlyFull
        expr: millrace_log_dir_free_bytes / millrace_log_dir_capacity_bytes < 0.1
        for: 5m
        labels: { severity: critical }
        annotations:
          summary: '{{ $labels.path }} on {{ $labels.instance }} has under a tenth of its space left.'
      - alert: MillraceDiskFilling
        expr: >
          predict_linear(millrace_log_dir_free_bytes[1h], 6 * 3600) < 0
          and millrace_log_dir_free_bytes / millrace_log_dir_capacity_bytes < 0.4
        for: 15m
        labels: { severity: warning }
        annotations:
          summary: '{{ $labels.path }} on {{ $labels.instance }} will be full within six hours.'
      - alert: MillraceSlowProduce
        expr: histogram_quantile(0.99, rate(millrace_request_duration_seconds_bucket{api="Produce"}[5m])) > 0.5
        for: 10m
        labels: { severity: warning }
        annotations:
          summary: 'One write in a hundred to {{ $labels.instance }} takes over half a second.'
      - alert: MillraceRequestsFailing
        expr: >
          rate(millrace_request_errors_total{
            error=~"KAFKA_STORAGE_ERROR|NOT_ENOUGH_REPLICAS.*|REQUEST_TIMED_OUT|UNKNOWN_SERVER_ERROR"
          }[5m]) > 0
        for: 10m
        labels: { severity: warning }
        annotations:
          summary: '{{ $labels.instance }} keeps answering {{ $labels.api }} with {{ $labels.error }}.'
      - alert: MillraceEventLoopDelay
        expr: histogram_quantile(0.99, rate(millrace_event_loop_delay_seconds_bucket[5m])) > 0.25
        for: 10m
        labels: { severity: warning }
        annotations:
          summary: '{{ $labels.instance }} is short of CPU.'
      - alert: MillraceHeapNearlyFull
        expr: nodejs_heap_size_used_bytes{job=~"millrace.*"} / nodejs_heap_size_limit_bytes > 0.85
        for: 10m
        labels: { severity: warning }
        annotations:
          summary: '{{ $labels.instance }} is near its heap limit. Raise --max-old-space-size.'
      - alert: MillraceBufferBudgetExhausted
        expr: millrace_connections_waiting_for_memory > 0
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: 'Connections to {{ $labels.instance }} wait for buffer memory.'

  - name: millrace-clients
    rules:
      # Far behind, and further than a quarter of an hour ago.
      - alert: MillraceGroupFallingBehind
        expr: >
          max by (job, group, topic) (millrace_group_lag_records) > 10000
          and max by (job, group, topic) (millrace_group_lag_records)
            > max by (job, group, topic) (millrace_group_lag_records offset 15m)
        for: 15m
        labels: { severity: warning }
        annotations:
          summary: 'Group {{ $labels.group }} is falling behind on {{ $labels.topic }}.'
      - alert: MillraceConnectionsRefused
        expr: rate(millrace_connections_refused_total[5m]) > 0
        for: 10m
        labels: { severity: warning }
        annotations:
          summary: '{{ $labels.instance }} refuses connections because of {{ $labels.limit }}.'
      - alert: MillraceCertificateExpiring
        expr: millrace_certificate_expiry_timestamp_seconds - time() < 14 * 86400
        labels: { severity: warning }
        annotations:
          summary: 'The certificate of {{ $labels.listener }} on {{ $labels.instance }} expires within 14 days.'
      - alert: MillraceCertificateNotReloaded
        expr: millrace_certificate_reload_failed == 1
        for: 10m
        labels: { severity: warning }
        annotations:
          summary: '{{ $labels.listener }} on {{ $labels.instance }} keeps its old certificate. The log says why.'
      - alert: MillraceLoginsFailing
        expr: rate(millrace_logins_total{outcome="failed"}[5m]) > 0.1
        for: 10m
        labels: { severity: warning }
        annotations:
          summary: 'Logins to {{ $labels.listener }} on {{ $labels.instance }} keep failing.'
      - alert: MillraceRequestsDenied
        expr: rate(millrace_authorization_denials_total[5m]) > 0.1
        for: 10m
        labels: { severity: warning }
        annotations:
          summary: '{{ $labels.instance }} keeps denying requests. Its log names the principals.'
