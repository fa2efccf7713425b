import type { ByteString } from '../../ports/key-value-store';
import type { JoinWindows } from '../api/windows';
import { TIME_ORDER } from '../state/key-spaces';
import { placeOfEnd, WINDOWS_PER_STEP, type TimedStore } from '../state/timed-store';
import { derived, newItem, NO_HEADERS, type Item, type Operator, type OperatorContext } from '../task/operator';
import type { Callback } from './callbacks';
import { LEFT, standsAlone, type JoinType } from './table-joins';

const SEQUENCE = 'sequence';

export interface StreamJoinPlan {
  readonly type: JoinType;
  readonly joiner: Callback;
  readonly windows: JoinWindows;
  /** Each side's recent records. A record's "window" ends at its timestamp, and its start is a serial number. */
  readonly buffers: readonly [left: string, right: string];
  /** Under the same keys, those that have had no partner yet. Only for a side that stands alone. */
  readonly unmatched: readonly [left: string | undefined, right: string | undefined];
}

interface Side {
  readonly index: number;
  readonly buffer: TimedStore;
  readonly unmatched: TimedStore | undefined;
  /** How far after its own time a record's partners may lie. */
  readonly reachMs: number;
  /** No unmatched record comes before this place, nor is older than this time. */
  waitingFrom: ByteString;
  oldestWaiting: number;
}

/** A record with no partner is given out alone only once none can come, so a result is never taken back. */
export class StreamJoin implements Operator {
  private readonly sides: readonly [Side, Side];
  private sequence: number;

  constructor(
    private readonly plan: StreamJoinPlan,
    private readonly context: OperatorContext,
  ) {
    const sideOf = (index: 0 | 1, reachMs: number): Side => {
      const unmatched = plan.unmatched[index];
      return {
        index,
        buffer: context.store(plan.buffers[index]) as TimedStore,
        unmatched: unmatched === undefined ? undefined : (context.store(unmatched) as TimedStore),
        reachMs,
        waitingFrom: TIME_ORDER,
        oldestWaiting: 0,
      };
    };
    this.sides = [sideOf(0, plan.windows.afterMs), sideOf(1, plan.windows.beforeMs)];
    this.sequence = Number(this.sides[0].buffer.note(SEQUENCE) ?? 0);
    context.continueWith(this.tidy);
  }

  process(item: Item, sideIndex: number): void {
    const { key, value, timestamp } = item;
    const [own, other] = sideIndex === LEFT ? this.sides : [this.sides[1], this.sides[0]];
    if (key === null || value === null) {
      if (value !== null && standsAlone(this.plan.type, sideIndex)) this.emit(own, item, null, timestamp);
      else this.context.countDrop();
      return;
    }
    const prefix = own.buffer.prefixOf(key);
    const id = own.buffer.idIn(prefix, { end: timestamp, start: this.sequence++ });
    own.buffer.advanceTo(timestamp);
    if (timestamp >= own.buffer.firstKeptEnd) own.buffer.write(id, value, timestamp);
    if (this.tidy()) this.context.continueWith(this.tidy);

    let hasPartner = false;
    for (const partner of other.buffer.windowsOf(prefix, timestamp - other.reachMs, timestamp + own.reachMs)) {
      hasPartner = true;
      if (other.unmatched?.rowAt(partner.id) !== undefined) other.unmatched.write(partner.id, null, timestamp);
      this.emit(own, item, other.buffer.valueOf(partner.row), Math.max(timestamp, partner.end));
    }
    if (hasPartner || own.unmatched === undefined) return;
    if (timestamp + own.reachMs < this.streamTime) {
      this.emit(own, item, null, timestamp);
      return;
    }
    own.unmatched.write(id, value, timestamp);
    if (timestamp <= own.oldestWaiting) [own.oldestWaiting, own.waitingFrom] = [timestamp, placeOfEnd(timestamp)];
  }

  flush(): void {
    if (this.sequence > 0) this.sides[0].buffer.setNote(SEQUENCE, String(this.sequence));
  }

  private get streamTime(): number {
    return Math.max(this.sides[0].buffer.streamTime, this.sides[1].buffer.streamTime);
  }

  private emit({ index }: Side, item: Item, partner: unknown, timestamp: number): void {
    const { joiner } = this.plan;
    const { key, value } = item;
    const result = index === LEFT ? joiner(value, partner, key) : joiner(partner, value, key);
    this.context.forward(derived(item, key, result, timestamp));
  }

  /** True if more is left to do. */
  private readonly tidy = (): boolean => {
    const [left, right] = this.sides;
    return [this.giveUpWaiting(), left.buffer.expire(), right.buffer.expire()].includes(true);
  };

  /** Gives out, oldest first, those whose windows have closed. True if more are left. */
  private giveUpWaiting(): boolean {
    const isOver = ({ unmatched, oldestWaiting, reachMs }: Side): boolean =>
      unmatched !== undefined && oldestWaiting + reachMs + this.plan.windows.graceMs < this.streamTime;
    for (let count = 0; this.sides.some(isOver); count++) {
      if (count === WINDOWS_PER_STEP) return true;
      const [side] = this.sides.filter(isOver).sort((one, another) => one.oldestWaiting - another.oldestWaiting);
      if (side?.unmatched === undefined) break;
      const { unmatched } = side;
      const [oldest] = unmatched.inTimeOrder(side.waitingFrom);
      const isAsExpected = oldest?.end === side.oldestWaiting;
      side.oldestWaiting = oldest?.end ?? Infinity;
      side.waitingFrom = oldest?.place ?? side.waitingFrom;
      if (!isAsExpected) continue;
      unmatched.write(oldest.id, null, oldest.end);
      this.context.guarded(null, () => {
        const item = newItem(unmatched.keyOf(oldest.id).key, unmatched.valueOf(oldest.row), oldest.end, NO_HEADERS);
        this.emit(side, item, null, oldest.end);
      });
    }
    return false;
  }
}
