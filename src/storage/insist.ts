import { asDiskError, DiskError } from '../ports/disk';
import type { LogContext } from './log-context';

const RETRY_MS = 100;
const MAX_TRIES = 50;

/** For steps that can be repeated but not left undone: a fault that doesn't pass takes the log offline. */
export async function insist({ host }: LogContext, work: string, steps: () => Promise<void> | void): Promise<void> {
  for (let tries = 1; ; tries++) {
    try {
      await steps();
      return;
    } catch (cause) {
      const { fault, message } = asDiskError(cause);
      if (fault !== 'full' && fault !== 'exhausted') throw cause;
      if (tries === MAX_TRIES) throw new DiskError('failed', `Can't finish ${work}: ${message}`, { cause });
    }
    await new Promise<void>((resolve) => host.clock.after(RETRY_MS, resolve));
  }
}
