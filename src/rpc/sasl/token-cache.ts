import type { Backoff } from '../../base/backoff';
import { messageOf } from '../../base/millrace-error';
import type { Host } from '../../ports/host';
import type { IssuedToken } from './token-endpoint';

/** While the old token is still good, a login waits no longer than this for a new one. */
const PATIENCE_MS = 1000;
/** A connection renews its session at this share of the token's life, and should find a new token then. */
const LATEST_REFRESH = 0.8;
/** If a broker refuses every token, the provider is asked no more often than this. */
const MIN_REFUSED_AGE_MS = 10_000;

interface CachedToken {
  readonly token: string;
  readonly startMs: number;
  readonly endMs: number;
  refreshAtMs: number;
}

/** One token for all connections. It is replaced early, and kept to its end while no new one can be had. */
export class TokenCache {
  private current: CachedToken | undefined;
  private refreshing: Promise<string> | undefined;
  private failure: { readonly error: unknown; readonly retryAtMs: number } | undefined;

  constructor(
    private readonly issue: () => Promise<IssuedToken>,
    private readonly refreshAfter: number,
    private readonly backoff: Backoff,
    private readonly host: Pick<Host, 'clock' | 'logger'>,
  ) {}

  async get(): Promise<string> {
    const { clock } = this.host;
    const nowMs = clock.monotonicMs();
    const usable = this.current && nowMs < this.current.endMs ? this.current : undefined;
    if (usable && nowMs < usable.refreshAtMs) return usable.token;
    if (this.failure && nowMs < this.failure.retryAtMs) {
      if (usable) return usable.token;
      throw this.failure.error;
    }
    const fresh = (this.refreshing ??= this.refresh().finally(() => (this.refreshing = undefined)));
    if (usable === undefined || usable.endMs - nowMs < 2 * PATIENCE_MS) {
      return fresh.catch((error: unknown) => {
        if (usable && clock.monotonicMs() < usable.endMs) return usable.token;
        throw error;
      });
    }
    return new Promise((resolve) => {
      const timer = clock.after(PATIENCE_MS, () => resolve(usable.token));
      void fresh.then(resolve, () => resolve(usable.token)).finally(() => timer.cancel());
    });
  }

  /** Its key may have been withdrawn, long before it expires. */
  refused(token: string): void {
    const { current } = this;
    if (current?.token !== token) return;
    current.refreshAtMs = Math.min(current.refreshAtMs, current.startMs + MIN_REFUSED_AGE_MS);
  }

  private async refresh(): Promise<string> {
    const { clock, logger } = this.host;
    const startMs = clock.monotonicMs();
    try {
      const { token, lifetimeMs } = await this.issue();
      const refreshAtMs = startMs + lifetimeMs * Math.min(this.refreshAfter, LATEST_REFRESH);
      this.current = { token, startMs, refreshAtMs, endMs: startMs + lifetimeMs };
      this.failure = undefined;
      this.backoff.reset();
      return token;
    } catch (error) {
      if (this.failure === undefined) logger.warn('Got no OAuth token', { cause: messageOf(error) });
      this.failure = { error, retryAtMs: clock.monotonicMs() + this.backoff.nextMs() };
      throw error;
    }
  }
}
