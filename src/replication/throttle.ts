import type { Clock } from '../ports/clock';

/** Holds a flow of bytes to a rate. What was sent is a debt that time pays off, and idle time earns no credit. */
export class Throttle {
  private owedBytes = 0;
  private paidUntilMs = 0;

  constructor(
    /** Asked each time, since it can be changed while the broker runs. Infinity for no limit. */
    readonly bytesPerSecond: () => number,
    private readonly clock: Clock,
  ) {}

  /** 0 means go ahead, and a rate of 0 gives Infinity. The rate may be raised meanwhile, so ask again before a long wait is over. */
  waitMs(): number {
    this.payOff();
    const rate = this.bytesPerSecond();
    return rate === 0 ? Infinity : Math.ceil((1000 * this.owedBytes) / rate);
  }

  record(bytes: number): void {
    this.payOff();
    this.owedBytes += bytes;
  }

  private payOff(): void {
    const nowMs = this.clock.monotonicMs();
    const rate = this.bytesPerSecond();
    const paidBytes = rate === Infinity ? Infinity : (rate * (nowMs - this.paidUntilMs)) / 1000;
    this.owedBytes = Math.max(0, this.owedBytes - paidBytes);
    this.paidUntilMs = nowMs;
  }
}
