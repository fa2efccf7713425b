export interface Windows {
  readonly count: number;
  readonly sizeMs: number;
}

/** Sums what was used in the last few windows. A quota of so much a second is kept on average over them. */
export class WindowedRate {
  /** Oldest first. Only those in which something was used. */
  private readonly samples: { readonly startMs: number; amount: number }[] = [];
  private total = 0;

  constructor(private readonly windows: Windows) {}

  add(amount: number, nowMs: number): void {
    this.expire(nowMs);
    const last = this.samples.at(-1);
    if (last !== undefined && nowMs - last.startMs < this.windows.sizeMs) last.amount += amount;
    else this.samples.push({ startMs: nowMs, amount });
    this.total += amount;
  }

  /** What may still be used now. Negative when the quota is exceeded. */
  allowance(perSecond: number, nowMs: number): number {
    this.expire(nowMs);
    return (perSecond * this.spanMs(nowMs)) / 1000 - this.total;
  }

  /** How long a pause brings the average down to the quota. 0 when it is within it. */
  excessMs(perSecond: number, nowMs: number): number {
    const allowance = this.allowance(perSecond, nowMs);
    return allowance >= 0 ? 0 : Math.round((-allowance / perSecond) * 1000);
  }

  /** It is as good as a new one. */
  isSpent(nowMs: number): boolean {
    this.expire(nowMs);
    return this.samples.length === 0;
  }

  /** Windows from before the first use count as empty, or a first request would look like an endless rate. */
  private spanMs(nowMs: number): number {
    const { count, sizeMs } = this.windows;
    const elapsedMs = nowMs - (this.samples[0]?.startMs ?? nowMs);
    return Math.max(elapsedMs, Math.max(count - 1, 1) * sizeMs + (count > 1 ? elapsedMs % sizeMs : 0));
  }

  private expire(nowMs: number): void {
    const { samples, windows } = this;
    for (let first = samples[0]; first && nowMs - first.startMs >= windows.count * windows.sizeMs; first = samples[0]) {
      samples.shift();
      this.total = samples.length === 0 ? 0 : this.total - first.amount;
    }
  }
}
