import type { Logger } from '../../ports/logger';
import { onStopSignal } from '../shell/stop-signals';

/** Resolves at the first SIGINT or SIGTERM. */
export function stopRequested(logger: Logger): Promise<void> {
  return new Promise((resolve) => {
    onStopSignal(
      (signal) => {
        logger.info('Stopping', { signal });
        resolve();
      },
      (signal) => logger.warn('Ending at once; the next start will recover the logs', { signal }),
    );
  });
}
