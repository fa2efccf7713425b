import type { Clock } from '../ports/clock';
import type { LogFields, Logger } from '../ports/logger';

export const WARNINGS_PER_PERIOD = 20;
export const WARNING_PERIOD_MS = 10_000;

/** For warnings that a client can cause at will. Of each message, a period gets a few, and then a count of the rest. */
export function floodProof(logger: Logger, clock: Clock): Pick<Logger, 'warn'> {
  const periods = new Map<string, { readonly endMs: number; count: number }>();
  return {
    warn(message: string, fields?: LogFields): void {
      const nowMs = clock.monotonicMs();
      const last = periods.get(message);
      const period = last !== undefined && nowMs < last.endMs ? last : { endMs: nowMs + WARNING_PERIOD_MS, count: 0 };
      periods.set(message, period);
      if (++period.count <= WARNINGS_PER_PERIOD) logger.warn(message, fields);
      if (period.count !== WARNINGS_PER_PERIOD + 1) return;
      clock.after(period.endMs - nowMs, () => {
        logger.warn('Left out repeated warnings', { warning: message, count: period.count - WARNINGS_PER_PERIOD });
      });
    },
  };
}
