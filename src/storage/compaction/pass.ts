import { asDiskError } from '../../ports/disk';
import { ErrorCode } from '../../protocol/error-codes';
import { batchSizeOf } from '../../protocol/records/batch-header';
import type { LogState } from '../log-state';
import type { Segment } from '../segment';
import type { Upkeep } from '../upkeep';
import { CleanedFile } from './cleaned-file';
import { KeyMap } from './key-map';
import { surveyKeys } from './key-survey';
import { Pacer, PassAbandoned } from './pacer';
import type { PassPlan } from './plan';
import { withReach } from './progress';
import { Sifter } from './sifter';

export interface PassLimits {
  readonly mapBytes: number;
  bytesPerSecond(): number;
  isWanted(): boolean;
}

interface PassReport {
  readonly keys: number;
  readonly mapBytes: number;
  readonly bytesBefore: number;
  readonly bytesAfter: number;
}

/** One walk over a log: it learns the dirty keys, and then rewrites the segments from the oldest on. */
export class Pass {
  private readonly pacer: Pacer;
  private readonly truncationCount: number;
  private readonly reachOffset: number;
  private bytesBefore = 0;
  private bytesAfter = 0;

  /** In the same turn as the plan is made. */
  constructor(
    private readonly state: LogState,
    private readonly upkeep: Pick<Upkeep, 'swapIn'>,
    private readonly plan: PassPlan,
    private readonly limits: PassLimits,
  ) {
    this.truncationCount = state.truncationCount;
    // A transaction's fate may come from any committed marker.
    this.reachOffset = state.committed.offset;
    this.pacer = new Pacer(
      state.context.host.clock,
      () => limits.bytesPerSecond(),
      () => this.isWanted,
    );
  }

  /** Once it isn't, whatever the pass rejects with says nothing of the log. */
  get isWanted(): boolean {
    return this.state.truncationCount === this.truncationCount && this.limits.isWanted();
  }

  /** Rejects with PassAbandoned, UnreadableBatch or a DiskError. What it has swapped in by then stays. */
  async run(): Promise<PassReport> {
    const { state, plan, pacer, reachOffset } = this;
    const keys = new KeyMap(plan.dirty.from, plan.dirty.to, this.limits.mapBytes, state.context.host.random);
    try {
      const mappedOffset = await surveyKeys(state, plan, keys, pacer);
      const sifter = new Sifter(state, { keys, mappedOffset, clearanceOffset: plan.clearanceOffset }, pacer);
      const waiting = plan.segments.filter((segment) => segment.baseOffset < mappedOffset).reverse();
      for (let first = waiting.pop(); first !== undefined; first = waiting.pop()) {
        // Were retention to end the pass, one that outlasts its interval might never finish.
        const isDeleted = first.baseOffset < (state.segments[0]?.baseOffset ?? 0);
        if (!isDeleted) await this.cleanRun(first, waiting, sifter);
      }
      pacer.checkWanted();
      const { nextPurge } = sifter;
      state.cleaning = { ...withReach(state.cleaning, reachOffset), cleanedOffset: mappedOffset, nextPurge };
      state.context.revision++;
      return {
        keys: keys.size,
        mapBytes: keys.memoryBytes,
        bytesBefore: this.bytesBefore,
        bytesAfter: this.bytesAfter,
      };
    } finally {
      keys.free();
    }
  }

  /** Makes one segment of `first`, and of as many from the end of `waiting` as fit. */
  private async cleanRun(first: Segment, waiting: Segment[], sifter: Sifter): Promise<void> {
    const { state, reachOffset, truncationCount } = this;
    this.pacer.checkWanted();
    const cleaned = new CleanedFile(state.context, first.baseOffset, state.cleaning.lastSwap.number + 1);
    try {
      for (let source: Segment | undefined = first; source !== undefined;) {
        await this.copy(source, cleaned, sifter);
        const next = waiting.at(-1);
        source = next !== undefined && cleaned.hasRoomFor(next) ? waiting.pop() : undefined;
      }
      if (cleaned.isChanged) {
        await cleaned.finish();
        const errorCode = await this.upkeep.swapIn({ cleaned, reachOffset, truncationCount });
        if (errorCode !== ErrorCode.NONE || !this.isSwappedIn(cleaned)) throw new PassAbandoned();
      }
      this.bytesAfter += cleaned.isChanged ? cleaned.segment.sizeBytes : first.sizeBytes;
    } finally {
      if (!this.isSwappedIn(cleaned)) discardQuietly(cleaned);
    }
  }

  private isSwappedIn(cleaned: CleanedFile): boolean {
    return this.state.cleaning.lastSwap.number === cleaned.swapNumber;
  }

  private async copy(source: Segment, cleaned: CleanedFile, sifter: Sifter): Promise<void> {
    const { pacer } = this;
    cleaned.begin(source);
    this.bytesBefore += source.sizeBytes;
    await source.scan(0, source.sizeBytes, async (buffer, at) => {
      const batch = buffer.subarray(at, at + batchSizeOf(buffer, at));
      const left = await sifter.sift(batch);
      cleaned.add(batch, left);
      if (cleaned.isDueForSync) await cleaned.sync();
      if (pacer.spend(batch.length + (left?.length ?? 0))) await pacer.rest();
      return true;
    });
  }
}

/** If that fails, the next pass or the next start does it. */
function discardQuietly(cleaned: CleanedFile): void {
  try {
    cleaned.discard();
  } catch (error) {
    asDiskError(error);
  }
}
