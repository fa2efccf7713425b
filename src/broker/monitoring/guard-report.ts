import type { Scrape } from './scrape';
import type { Watched } from './watched';

/** What TLS, logins, ACLs and limits have turned away. */
export function reportGuards(scrape: Scrape, { tls, sasl, authorizer, server, limits, logs }: Watched): void {
  for (const { listenerName: listener, certificateExpiresAtMs, failedHandshakes, hasFailedReload } of tls.status()) {
    scrape.add('certificate_expiry_timestamp_seconds', certificateExpiresAtMs / 1000, { listener });
    scrape.add('certificate_reload_failed', Number(hasFailedReload), { listener });
    scrape.add('tls_handshake_failures_total', failedHandshakes, { listener });
  }
  for (const [listener, { succeeded, failed, renewed, renewalsFailed, expired }] of sasl.logins) {
    scrape.add('logins_total', succeeded, { listener, outcome: 'succeeded' });
    scrape.add('logins_total', failed, { listener, outcome: 'failed' });
    scrape.add('login_renewals_total', renewed, { listener, outcome: 'succeeded' });
    scrape.add('login_renewals_total', renewalsFailed, { listener, outcome: 'failed' });
    scrape.add('sessions_expired_total', expired, { listener });
  }
  scrape.add('authorization_denials_total', authorizer.denialCount);

  const { bufferedBytes, budgetBytes, waitingConnections, refusedConnections, closedConnections } = server.counts;
  scrape.add('buffered_bytes', bufferedBytes);
  scrape.add('buffer_budget_bytes', budgetBytes);
  scrape.add('connections_waiting_for_memory', waitingConnections);
  for (const [limit, count] of Object.entries(refusedConnections))
    scrape.add('connections_refused_total', count, { limit });
  for (const [reason, count] of Object.entries(closedConnections))
    scrape.add('connections_dropped_total', count, { reason });
  scrape.add('producers_forgotten_total', logs.forgottenProducerCount);
  for (const [quota, { count, totalMs }] of Object.entries(limits.throttled)) {
    scrape.add('throttled_requests_total', count, { quota });
    scrape.add('throttled_seconds_total', totalMs / 1000, { quota });
  }
}
