export const MAX_TRACKED_CLIENTS = 10_000;
const SWEEP_INTERVAL_MS = 1000;

interface Usage {
  /** It is as good as a new one, and so can be forgotten. */
  isSpent(nowMs: number): boolean;
}

/**
 * What each client has used. Clients choose their own names, so past a limit the newcomers share one entry. Nobody is
 * pushed out, since a flood of names would then wipe a debt.
 */
export class UsageTable<U extends Usage> {
  private readonly byKey = new Map<string, U>();
  private overflow: U | undefined;
  private sweptMs = -Infinity;

  constructor(private readonly create: () => U) {}

  get size(): number {
    return this.byKey.size;
  }

  /** A name that an operator gave a quota always gets an entry: the quotas bound those. */
  of(key: string, isNamed: boolean, nowMs: number): U {
    const known = this.byKey.get(key);
    if (known !== undefined) return known;
    if (nowMs - this.sweptMs >= SWEEP_INTERVAL_MS) this.sweep(nowMs);
    if (!isNamed && this.byKey.size >= MAX_TRACKED_CLIENTS) return (this.overflow ??= this.create());
    const usage = this.create();
    this.byKey.set(key, usage);
    return usage;
  }

  private sweep(nowMs: number): void {
    this.sweptMs = nowMs;
    for (const [key, usage] of this.byKey) if (usage.isSpent(nowMs)) this.byKey.delete(key);
  }
}
