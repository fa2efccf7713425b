/** Pauses between tries, each twice the last, up to a limit. */
export class Backoff {
  private upcomingMs: number;

  constructor(
    private readonly firstMs: number,
    private readonly longestMs: number,
  ) {
    this.upcomingMs = firstMs;
  }

  nextMs(): number {
    const pauseMs = this.upcomingMs;
    this.upcomingMs = Math.min(2 * pauseMs, this.longestMs);
    return pauseMs;
  }

  reset(): void {
    this.upcomingMs = this.firstMs;
  }
}
