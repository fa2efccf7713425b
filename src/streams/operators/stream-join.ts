import { required } from '../../base/assert';
import type { ByteString } from '../../ports/key-value-store';
import type { JoinWindows } from '../api/windows';
import { keyOfWindow, TIME_ORDER } from '../state/key-spaces';
import { placeOfEnd, timed, WINDOWS_PER_STEP, type StoredWindow, type TimedStore } from '../state/timed-store';
import { derived, newItem, NO_HEADERS, type Item, type Operator, type OperatorContext } from '../task/operator';
import type { Callback } from './callbacks';
import { LEFT, standsAlone, type JoinType } from './table-joins';

const SEQUENCE = 'sequence';
const JOIN_TIME = 'join time';
const CLOSING_TIME = 'closing time';

interface StreamJoinPlan {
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

/** A record with no partner is given out alone once its window has closed, or at once if the window had ended when it came. */
export class StreamJoin implements Operator {
  private readonly sides: readonly [Side, Side];
  private sequence: number;
  /** Of both sides. Records that can't be joined move it too. */
  private streamTime: number;
  /** As in Kafka Streams, only a record that is in order, and can be joined, closes windows. This is the last one's time. */
  private closingTime: number;

  constructor(
    private readonly plan: StreamJoinPlan,
    private readonly context: OperatorContext,
  ) {
    const sideOf = (index: 0 | 1, reachMs: number): Side => {
      const unmatched = plan.unmatched[index];
      return {
        index,
        buffer: timed(context.store(plan.buffers[index])),
        unmatched: unmatched === undefined ? undefined : timed(context.store(unmatched)),
        reachMs,
        waitingFrom: TIME_ORDER,
        oldestWaiting: 0,
      };
    };
    this.sides = [sideOf(0, plan.windows.afterMs), sideOf(1, plan.windows.beforeMs)];
    this.sequence = Number(this.sides[0].buffer.note(SEQUENCE) ?? 0);
    this.streamTime = Number(this.sides[0].buffer.note(JOIN_TIME) ?? -1);
    this.closingTime = Number(this.sides[0].buffer.note(CLOSING_TIME) ?? -1);
    context.continueWith(this.tidy);
  }

  process(item: Item, sideIndex: number): void {
    const { key, value, timestamp } = item;
    const [own, other] = sideIndex === LEFT ? this.sides : [this.sides[1], this.sides[0]];
    this.streamTime = Math.max(this.streamTime, timestamp);
    if (key === null || value === null) {
      if (value !== null && standsAlone(this.plan.type, sideIndex)) this.emit(own, item, null, timestamp);
      else this.context.countDrop();
      return;
    }
    const prefix = own.buffer.prefixOf(key);
    const id = own.buffer.idIn(prefix, { end: timestamp, start: this.sequence++ });
    own.buffer.advanceTo(timestamp);
    if (timestamp >= own.buffer.firstKeptEnd) own.buffer.write(id, value, timestamp);
    const isInOrder = timestamp === this.streamTime;
    if (isInOrder) this.closingTime = timestamp;
    if (isInOrder ? this.tidy() : own.buffer.expire()) this.context.continueWith(this.tidy);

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
    if (this.streamTime < 0) return;
    this.sides[0].buffer.setNote(SEQUENCE, String(this.sequence));
    this.sides[0].buffer.setNote(JOIN_TIME, String(this.streamTime));
    this.sides[0].buffer.setNote(CLOSING_TIME, String(this.closingTime));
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

  /** Gives out those whose windows have closed: by time, then the right side first, then by key. True if more are left. */
  private giveUpWaiting(): boolean {
    const [left, right] = this.sides;
    for (let room = WINDOWS_PER_STEP; ;) {
      const [isLeftOver, isRightOver] = [this.isOver(left), this.isOver(right)];
      if (!isLeftOver && !isRightOver) return false;
      if (room <= 0) return true;
      const isLeftFirst = isLeftOver && (!isRightOver || left.oldestWaiting < right.oldestWaiting);
      room -= this.giveUpOldest(isLeftFirst ? left : right);
    }
  }

  private isOver({ unmatched, oldestWaiting, reachMs }: Side): boolean {
    return unmatched !== undefined && oldestWaiting + reachMs + this.plan.windows.graceMs < this.closingTime;
  }

  /** Gives out a step's worth of those at the side's oldest time, and says how many. */
  private giveUpOldest(side: Side): number {
    const unmatched = required(side.unmatched, 'a store of unmatched records');
    const time = side.oldestWaiting;
    const oldest: StoredWindow[] = [];
    side.oldestWaiting = Infinity;
    for (const record of unmatched.inTimeOrder(side.waitingFrom)) {
      side.waitingFrom = record.place;
      if (record.end > time || oldest.length === WINDOWS_PER_STEP) {
        side.oldestWaiting = record.end;
        break;
      }
      oldest.push(record);
    }
    for (const { id, row, end } of oldest.sort(byKey)) {
      unmatched.write(id, null, end);
      this.context.guarded(null, () => {
        this.emit(side, newItem(unmatched.keyOf(id).key, unmatched.valueOf(row), end, NO_HEADERS), null, end);
      });
    }
    return oldest.length;
  }
}

function byKey(one: StoredWindow, another: StoredWindow): number {
  const [first, second] = [keyOfWindow(one.id), keyOfWindow(another.id)];
  return Number(first > second) - Number(first < second);
}
