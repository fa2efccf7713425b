import type { Logger } from '../../ports/logger';
import type { Metrics } from '../../ports/metrics';

/** Neither node:http nor prom-client is loaded until something is served. */
export function nodeMetrics(logger: Logger): Metrics {
  return {
    async serve(address, source) {
      const { openEndpoint } = await import('./http-endpoint');
      return openEndpoint(address, source, logger);
    },
  };
}
