import type { WaitOptions } from '../api/common';
import type { Cluster } from '../cluster/cluster';

/** One call of an admin's method. All its steps share one deadline. */
export class Call {
  readonly timeoutMs: number;
  private readonly signal: AbortSignal | undefined;
  private readonly endMs: number;

  constructor(
    /** The method's name. */
    readonly name: string,
    readonly cluster: Cluster,
    { timeoutMs = cluster.settings.defaultApiTimeoutMs, signal }: WaitOptions,
  ) {
    this.timeoutMs = timeoutMs;
    this.signal = signal;
    this.endMs = cluster.host.clock.monotonicMs() + timeoutMs;
  }

  get leftMs(): number {
    return Math.max(0, this.endMs - this.cluster.host.clock.monotonicMs());
  }

  /** For its next step. */
  get wait(): WaitOptions {
    return { timeoutMs: this.leftMs, signal: this.signal };
  }

  /** How long a request may ask the broker to work on it. */
  get brokerWaitMs(): number {
    return Math.max(1, Math.ceil(Math.min(this.leftMs, this.cluster.settings.requestTimeoutMs)));
  }

  /** For a request that carries `brokerWaitMs`. Not `waitMs`: the reply is expected at once, so a silence is looked into. */
  get patience(): { readonly timeoutMs: number } {
    return { timeoutMs: this.cluster.settings.requestTimeoutMs + this.brokerWaitMs };
  }
}
