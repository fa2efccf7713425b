/** How long after a page's last call it still counts as open. */
const ATTENTION_MS = 30_000;

export interface Pace {
  /** The shortest pause between two samples while someone is looking. */
  readonly watchedMs: number;
  readonly idleMs: number;
}

export const DEFAULT_PACE: Pace = { watchedMs: 2000, idleMs: 15_000 };

/** Whether anyone is looking at the console. All samplers share one, so that they wake together. */
export class Attention {
  private noticedAtMs = -Infinity;
  private readonly wakers = new Set<() => void>();

  constructor(readonly pace: Pace = DEFAULT_PACE) {}

  get isLooking(): boolean {
    return performance.now() - this.noticedAtMs < ATTENTION_MS;
  }

  notice(): void {
    const wasLooking = this.isLooking;
    this.noticedAtMs = performance.now();
    if (!wasLooking) for (const wake of this.wakers) wake();
  }

  onReturn(wake: () => void): void {
    this.wakers.add(wake);
  }
}
