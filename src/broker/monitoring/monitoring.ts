import { assert } from '../../base/assert';
import type { Host } from '../../ports/host';
import type { BrokerSettings } from '../settings/broker-settings';
import type { Teardown } from '../teardown';
import type { Monitor } from './monitor';

export type Monitoring = Pick<Monitor, 'enter' | 'observerOf' | 'follow' | 'watch'>;

/**
 * Undefined unless it is switched on. It opens first and closes last, so that it answers during a long recovery and a
 * long stop.
 */
export async function openMonitoring(
  settings: BrokerSettings,
  host: Host,
  teardown: Teardown,
): Promise<Monitoring | undefined> {
  const address = settings.millraceMetricsListener;
  if (address === null) return undefined;
  assert(host.metrics !== undefined, 'a host whose broker is monitored can serve metrics');
  const { Monitor } = await import('./monitor');
  const monitor = new Monitor(settings, host);
  teardown.add(() => monitor.close());
  const endpoint = await host.metrics.serve(address, monitor);
  teardown.add(() => endpoint.close());
  host.logger.info('Serving metrics and health checks', { port: endpoint.port });
  return monitor;
}
