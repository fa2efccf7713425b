import type { Clock, Timer } from '../../ports/clock';
import { ClientError } from '../client-error';
import { deferred, type Deferred } from '../thenable';

/** A broker answers a client that is over its quota at once, and then reads nothing of it for the time that it names. */
export class Throttle {
  /** All the time that has been imposed, with overlaps counted once. */
  totalMs = 0;
  private endMs = -Infinity;
  private lifted: Deferred | undefined;
  private timer: Timer | undefined;

  constructor(
    private readonly brokerName: string,
    private readonly clock: Clock,
  ) {}

  /** Undefined while requests may go. Those that await it go on in their order. */
  get ending(): Promise<void> | undefined {
    return this.lifted?.promise;
  }

  /** For the message of what times out meanwhile. */
  get trouble(): ClientError | undefined {
    if (this.lifted === undefined) return undefined;
    const message = `The broker at ${this.brokerName} throttles this client, which is over its quota.`;
    return new ClientError('THROTTLING_QUOTA_EXCEEDED', message, { retriable: true });
  }

  impose(durationMs: number): void {
    const nowMs = this.clock.monotonicMs();
    if (nowMs + durationMs <= this.endMs) return;
    this.totalMs += nowMs + durationMs - Math.max(nowMs, this.endMs);
    this.endMs = nowMs + durationMs;
    this.lifted ??= deferred();
    this.timer?.cancel();
    this.timer = this.clock.after(durationMs, () => this.lift());
  }

  lift(): void {
    this.timer?.cancel();
    this.lifted?.resolve();
    this.lifted = undefined;
    this.endMs = -Infinity;
  }
}
