import { asDiskError } from '../../ports/disk';
import type { LogParts } from '../log-parts';
import { ClosedError, LogDamageError } from '../storage-errors';
import type { Upkeep } from '../upkeep';
import { UnreadableBatch } from './keyed-records';
import { PassAbandoned } from './pacer';
import { Pass, type PassLimits } from './pass';
import { awaitsClearance, isOverdue, planPass } from './plan';
import { withReach } from './progress';

/** One log, as the cleaner and the other replicas see it. */
export class LogCompaction {
  /** The `truncationCount` at which a pass met bytes that it can't read. A cut may take them away. */
  private unreadableAt: number | undefined;

  constructor(
    private readonly parts: LogParts,
    private readonly upkeep: Upkeep,
    private readonly isUsable: () => boolean,
  ) {}

  /** See `CleaningProgress`. */
  get cleanedOffset(): number {
    return this.parts.state.cleaning.cleanedOffset;
  }

  /** Whether it matters now how far the other replicas have cleaned. */
  get awaitsClearance(): boolean {
    return this.isCleanable && awaitsClearance(this.parts.state);
  }

  /** For a follower that has copied what its leader had committed, and so may have cleaned, up to the offset. */
  copiedCommitted(offset: number): void {
    const { state } = this.parts;
    if (state.context.config.compacts) state.cleaning = withReach(state.cleaning, offset);
  }

  /** Undefined when no pass is due. */
  urgency(replicasCleanedOffset: number): number | undefined {
    return this.attempt(() => planPass(this.parts.state, replicasCleanedOffset)?.urgency);
  }

  /** So that `max.compaction.lag.ms` holds for a partition that nobody writes to. */
  async rollIfOverdue(): Promise<void> {
    const { state } = this.parts;
    if (this.attempt(() => isOverdue(state, state.active))) await this.upkeep.roll();
  }

  /** Makes one pass, if one is due. True when that reached its end. */
  async clean(replicasCleanedOffset: number, limits: PassLimits, minDirtyRatio?: number): Promise<boolean> {
    const { state } = this.parts;
    const { folder, host } = state.context;
    const plan = this.attempt(() => planPass(state, replicasCleanedOffset, minDirtyRatio));
    if (plan === undefined) return false;
    const pass = new Pass(state, this.upkeep, plan, {
      ...limits,
      isWanted: () => this.isCleanable && limits.isWanted(),
    });
    const startMs = host.clock.monotonicMs();
    try {
      const report = await pass.run();
      const ms = Math.round(host.clock.monotonicMs() - startMs);
      host.logger.info('Compacted a log', { folder: folder.path, cleanedOffset: this.cleanedOffset, ...report, ms });
      return true;
    } catch (error) {
      this.dealWith(error, pass.isWanted);
      return false;
    }
  }

  /** On a full disk, a copy would take the room that is kept for deleting records. */
  private get isCleanable(): boolean {
    const { context, truncationCount } = this.parts.state;
    return (
      context.config.compacts &&
      this.isUsable() &&
      !context.folder.reserve.isSpent &&
      this.unreadableAt !== truncationCount
    );
  }

  private attempt<T>(look: () => T): T | undefined {
    try {
      return this.isCleanable ? look() : undefined;
    } catch (error) {
      this.dealWith(error, true);
      return undefined;
    }
  }

  private dealWith(error: unknown, isWanted: boolean): void {
    const { state, onError } = this.parts;
    const { folder, host } = state.context;
    if (error instanceof PassAbandoned || error instanceof ClosedError) return;
    if (error instanceof UnreadableBatch || error instanceof LogDamageError) {
      if (!isWanted) return;
      this.unreadableAt = state.truncationCount;
      host.logger.error("Can't compact a log, which will grow until it is repaired", {
        folder: folder.path,
        cause: error.message,
      });
      return;
    }
    const { fault, message } = asDiskError(error);
    if (fault !== 'full' && fault !== 'exhausted') onError(error);
    else host.logger.warn("Can't compact a log now", { folder: folder.path, cause: message });
  }
}
