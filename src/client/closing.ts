import type { WaitOptions } from './api/common';
import { checkWait } from './arguments';
import { deferred } from './thenable';
import type { UserCalls } from './user-calls';

export const DEFAULT_CLOSE_TIMEOUT_MS = 30_000;

/** Makes a `close` that may be called twice, and from the user's own handler. */
export class Closing {
  hasBegun = false;
  private readonly ended = deferred();

  constructor(
    private readonly userCalls: UserCalls | undefined,
    /** It must end within the wait, and not reject. */
    private readonly shutDown: (wait: WaitOptions & { timeoutMs: number }) => Promise<void>,
    /** Gets what a later call gives, which may end sooner than the first's. */
    private readonly hurry?: (wait: WaitOptions) => void,
  ) {}

  get done(): Promise<void> {
    return this.ended.promise;
  }

  /** Whether awaiting `done` here would wait for ourselves. */
  get isAskedFromWithin(): boolean {
    return this.userCalls?.isInside === true;
  }

  async close(options: WaitOptions = {}): Promise<void> {
    const { timeoutMs = DEFAULT_CLOSE_TIMEOUT_MS, signal } = checkWait('close', options);
    if (!this.hasBegun) {
      this.hasBegun = true;
      this.ended.resolve(this.shutDown({ timeoutMs, signal }));
    } else {
      this.hurry?.(options);
    }
    if (!this.isAskedFromWithin) await this.done;
  }
}

/** For a part that has nothing to finish first. */
export function closingAtOnce(release: () => void): Closing {
  return new Closing(undefined, () => {
    release();
    return Promise.resolve();
  });
}
