import { Backoff } from '../../base/backoff';
import type { Clock } from '../../ports/clock';
import type { WaitOptions } from '../api/common';
import { ClientError, closedError, mayRetry } from '../client-error';
import type { ConnectionSettings } from '../settings/connection-settings';
import { Signals } from './signals';

/** A new topic takes a moment to reach every broker. After this, one that is unknown is taken not to exist. */
export const UNKNOWN_TOPIC_GRACE_MS = 2000;

/** A pause of 0 would spin. */
export function backoffOf(firstMs: number, longestMs: number): Backoff {
  return new Backoff(Math.max(1, firstMs), Math.max(1, firstMs, longestMs));
}

export function abortedError(doing: string, signal: AbortSignal): ClientError {
  return new ClientError('ABORTED', `The signal ended the wait to ${doing}.`, { cause: signal.reason });
}

export function timedOutError(doing: string, timeoutMs: number, cause: Error | undefined): ClientError {
  const message = `Couldn't ${doing} within ${timeoutMs} ms.${cause ? ` The last error was: ${cause.message}` : ''}`;
  return new ClientError('TIMED_OUT', message, { cause, retriable: true });
}

/** Every wait of one producer, consumer or admin, so that closing it ends them all. `doing` completes "Couldn't …". */
export class Waits {
  isClosed = false;
  private readonly endings = new Set<(error: ClientError) => void>();
  private readonly signals = new Signals();

  constructor(
    private readonly owner: string,
    private readonly settings: ConnectionSettings,
    private readonly clock: Clock,
  ) {}

  backoff(): Backoff {
    return backoffOf(this.settings.retryBackoffMs, this.settings.retryBackoffMaxMs);
  }

  /** Settles as the job does, or rejects at the deadline, the signal or the close. The job itself goes on. */
  within<Result>(
    doing: string,
    { timeoutMs = this.settings.defaultApiTimeoutMs, signal }: WaitOptions,
    job: () => Promise<Result>,
    lastError: () => Error | undefined = () => undefined,
  ): Promise<Result> {
    if (this.isClosed) return Promise.reject(closedError(this.owner));
    if (signal?.aborted) return Promise.reject(abortedError(doing, signal));
    let release!: () => void;
    const outcome = new Promise<Result>((resolve, reject) => {
      const timer = this.clock.after(timeoutMs, () => reject(timedOutError(doing, timeoutMs, lastError())));
      const stopListening = signal && this.signals.listen(signal, () => reject(abortedError(doing, signal)));
      this.endings.add(reject);
      release = () => {
        timer.cancel();
        stopListening?.();
        this.endings.delete(reject);
      };
      job().then(resolve, reject);
    });
    return outcome.finally(release);
  }

  /** Runs the step again after each retriable error, with growing pauses. None starts once the wait has ended. */
  async retry<Result>(
    doing: string,
    options: WaitOptions,
    step: () => Promise<Result>,
    pauseMsAfter?: (error: ClientError) => number | undefined,
  ): Promise<Result> {
    const state: { isOver: boolean; lastError?: ClientError } = { isOver: false };
    const keepTrying = async (): Promise<Result> => {
      const backoff = this.backoff();
      let unknownSinceMs: number | undefined;
      while (true) {
        try {
          return await step();
        } catch (error) {
          if (!mayRetry(error)) throw error;
          if (error.code === 'UNKNOWN_TOPIC_OR_PARTITION') {
            // Not from the call: a broker that is back after a long outage may not know its topics yet.
            unknownSinceMs ??= this.clock.monotonicMs();
            if (this.clock.monotonicMs() - unknownSinceMs > UNKNOWN_TOPIC_GRACE_MS) throw error;
          }
          state.lastError = error;
          await this.sleep(pauseMsAfter?.(error) ?? backoff.nextMs());
          if (state.isOver) throw error;
        }
      }
    };
    try {
      return await this.within(doing, options, keepTrying, () => state.lastError);
    } finally {
      state.isOver = true;
    }
  }

  /** Rejects at the close. */
  sleep(durationMs: number): Promise<void> {
    if (this.isClosed) return Promise.reject(closedError(this.owner));
    return new Promise((resolve, reject) => {
      const timer = this.clock.after(durationMs, () => {
        this.endings.delete(end);
        resolve();
      });
      const end = (error: ClientError): void => {
        timer.cancel();
        reject(error);
      };
      this.endings.add(end);
    });
  }

  close(): void {
    this.isClosed = true;
    for (const end of this.endings) end(closedError(this.owner));
    this.endings.clear();
  }
}
