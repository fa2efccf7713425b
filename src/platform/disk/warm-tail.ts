const WINDOW_MS = 15_000;
const MAX_TAIL_BYTES = 64 * 1024 * 1024;

/** The bytes that we appended to a file so recently that the page cache still holds them. */
export class WarmTail {
  /** From `previousStart` to `end`, all was written in this window or the one before. */
  private previousStart = 0;
  private windowStart = 0;
  private end = 0;
  private windowEndsMs = 0;

  written(position: number, length: number, nowMs: number): void {
    const continues = position === this.end && nowMs < this.windowEndsMs + WINDOW_MS;
    if (!continues || nowMs >= this.windowEndsMs) {
      this.previousStart = continues ? this.windowStart : position;
      this.windowStart = position;
      this.windowEndsMs = nowMs + WINDOW_MS;
    }
    this.end = position + length;
  }

  holds(position: number, length: number, nowMs: number): boolean {
    return (
      position >= Math.max(this.previousStart, this.end - MAX_TAIL_BYTES) &&
      position + length <= this.end &&
      nowMs < this.windowEndsMs + WINDOW_MS
    );
  }
}
