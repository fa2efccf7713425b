import { constants } from 'node:os';
import type { Logger } from '../ports/logger';

/** One Ctrl-C under npm arrives twice, from the terminal and passed on by npm. That isn't a demand to hurry. */
const ECHO_WINDOW_MS = 500;

/** Resolves at the first SIGINT or SIGTERM. A second one ends the process. */
export function stopRequested(logger: Logger): Promise<void> {
  return new Promise((resolve) => {
    let firstAtMs: number | undefined;
    const onSignal = (signal: NodeJS.Signals): void => {
      if (firstAtMs === undefined) {
        firstAtMs = performance.now();
        logger.info('Stopping', { signal });
        resolve();
      } else if (performance.now() - firstAtMs > ECHO_WINDOW_MS) {
        logger.warn('Ending at once; the next start will recover the logs', { signal });
        process.exit(128 + constants.signals[signal]);
      }
    };
    process.on('SIGINT', onSignal).on('SIGTERM', onSignal);
  });
}
