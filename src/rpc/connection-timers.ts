import type { Clock, Timer } from '../ports/clock';

export interface TimedConnection {
  readonly authentication: { readonly isAuthenticated: boolean };
  /** Since when the next move has been the client's. Undefined while it waits for us. */
  readonly idleSinceMs: number | undefined;
  resume(): void;
  evict(cause: 'idle' | 'login-timeout', reason?: string): void;
}

export interface TimerParts {
  readonly clock: Clock;
  readonly maxIdleMs: number;
  readonly maxLoginMs: number;
  isServing(): boolean;
}

/** Closes a connection that is idle or slow to log in, and times its muting. */
export class ConnectionTimers {
  private idleTimer: Timer;
  private loginTimer: Timer | undefined;
  private muting: { readonly endMs: number; readonly timer: Timer } | undefined;
  private isStopped = false;

  constructor(
    private readonly connection: TimedConnection,
    private readonly parts: TimerParts,
  ) {
    this.idleTimer = parts.clock.after(parts.maxIdleMs, () => this.checkIdle());
    if (!connection.authentication.isAuthenticated) this.awaitLogin();
  }

  get isMuted(): boolean {
    return this.muting !== undefined;
  }

  mute(durationMs: number): void {
    const { clock } = this.parts;
    const endMs = clock.monotonicMs() + durationMs;
    if (this.isStopped || endMs <= (this.muting?.endMs ?? 0)) return;
    this.muting?.timer.cancel();
    const timer = clock.after(durationMs, () => {
      this.muting = undefined;
      this.connection.resume();
    });
    this.muting = { endMs, timer };
  }

  stop(): void {
    this.isStopped = true;
    this.idleTimer.cancel();
    this.loginTimer?.cancel();
    this.muting?.timer.cancel();
    this.muting = undefined;
  }

  /** The time starts anew if, at its start or its end, it is we who hold the client up. */
  private awaitLogin(): void {
    const { connection, parts } = this;
    const wasServing = parts.isServing();
    this.loginTimer = parts.clock.after(parts.maxLoginMs, () => {
      if (connection.authentication.isAuthenticated) return;
      if (!wasServing || this.isMuted) this.awaitLogin();
      else connection.evict('login-timeout', `no login within millrace.authentication.timeout.ms, ${parts.maxLoginMs}`);
    });
  }

  private checkIdle(): void {
    const { clock, maxIdleMs } = this.parts;
    const nowMs = clock.monotonicMs();
    const idleMs = this.isMuted ? 0 : nowMs - (this.connection.idleSinceMs ?? nowMs);
    if (idleMs >= maxIdleMs) this.connection.evict('idle');
    else this.idleTimer = clock.after(maxIdleMs - idleMs, () => this.checkIdle());
  }
}
