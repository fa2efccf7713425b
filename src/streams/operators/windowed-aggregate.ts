import type { ByteString } from '../../ports/key-value-store';
import type { EmitStrategy, Window } from '../api/windows';
import { TIME_ORDER } from '../state/key-spaces';
import { timestampOf } from '../state/keyed-store';
import { placeOfEnd, timed, WINDOWS_PER_STEP, type TimedStore } from '../state/timed-store';
import { derived, newItem, NO_HEADERS, type Item, type Operator, type OperatorContext } from '../task/operator';
import { TableWriter, type TableOutput } from './table-writer';

/** The place in time order up to which final results have been given out. */
const EMITTED = 'emitted';
const MAX_IDLE_CHECK_MS = 250;

/** One record's view of its key's windows. */
interface Placement {
  readonly item: Item;
  readonly store: TimedStore;
  readonly prefix: ByteString;
  /** A window that ends before this is closed. */
  readonly firstOpenEnd: number;
  /** `oldRow` is what the window has now. Null removes it. */
  readonly write: (window: Window, oldRow: ByteString | undefined, aggregate: unknown, timestamp: number) => void;
}

/** What differs between the kinds of windows. */
export interface Windowing {
  /** A window is open while its end is at most this far behind the event time. */
  readonly openMs: number;
  /** Otherwise a null value is aggregated like any other. */
  readonly dropsNullValues?: boolean;
  /** Adds the record to its windows. False if it is too late for all of them. */
  place(placement: Placement): boolean;
}

interface WindowedPlan {
  readonly windowing: Windowing;
  readonly output: TableOutput;
  readonly emit: EmitStrategy;
  /** The side outputs for late records. */
  readonly lateNodes: readonly string[];
}

/** Keeps the event time of an aggregate by windows, gives out their results and lets them expire. */
export class WindowedAggregate implements Operator {
  private readonly writer: TableWriter;
  private readonly store: TimedStore;
  private emittedUpTo: ByteString;
  /** No window that has yet to be given out ends before this. */
  private nextClosingEnd = 0;
  private busyAtMs = 0;

  constructor(
    private readonly plan: WindowedPlan,
    private readonly context: OperatorContext,
  ) {
    this.writer = new TableWriter(plan.output, context);
    this.store = timed(this.writer.store);
    this.emittedUpTo = this.store.note(EMITTED) ?? TIME_ORDER;
    if (plan.emit.idleTimeoutMs !== undefined) this.watchForIdleness(plan.emit.idleTimeoutMs);
    // The last run may have ended halfway.
    context.continueWith(this.tidy);
  }

  process(item: Item): void {
    const { store, plan, context } = this;
    if (plan.emit.idleTimeoutMs !== undefined) this.busyAtMs = context.wallClockMs();
    if (item.key === null || (item.value === null && plan.windowing.dropsNullValues)) {
      context.countDrop();
      return;
    }
    const prefix = store.prefixOf(item.key);
    const write: Placement['write'] = (window, oldRow, aggregate, timestamp) => {
      const id = store.idIn(prefix, window);
      if (plan.emit.type === 'update') {
        this.writer.write(id, oldRow, derived(item, { key: item.key, window }, aggregate, timestamp));
      } else {
        store.write(id, aggregate, timestamp);
        this.nextClosingEnd = Math.min(this.nextClosingEnd, window.end);
      }
    };
    store.advanceTo(item.timestamp);
    if (!plan.windowing.place({ item, store, prefix, firstOpenEnd: this.firstOpenEnd, write })) {
      context.countDrop();
      for (const node of plan.lateNodes) context.forwardTo(node, item);
    }
    this.startTidying();
  }

  flush(): void {
    this.writer.flush();
    if (this.emittedUpTo !== TIME_ORDER) this.store.setNote(EMITTED, this.emittedUpTo);
  }

  private get firstOpenEnd(): number {
    return this.store.streamTime - this.plan.windowing.openMs;
  }

  private startTidying(): void {
    if (this.tidy()) this.context.continueWith(this.tidy);
  }

  /** True if more is left to do. Nothing expires before its result is out. */
  private readonly tidy = (): boolean => (this.plan.emit.type === 'close' && this.emitClosed()) || this.store.expire();

  private emitClosed(): boolean {
    const { store, context, firstOpenEnd } = this;
    if (this.nextClosingEnd >= firstOpenEnd) return false;
    let count = 0;
    this.nextClosingEnd = Infinity;
    for (const { id, row, end, place } of store.inTimeOrder(this.emittedUpTo)) {
      if (end >= firstOpenEnd || count++ === WINDOWS_PER_STEP) {
        this.nextClosingEnd = end;
        break;
      }
      this.emittedUpTo = `${place}\0`;
      context.guarded(null, () => {
        context.forward(newItem(store.keyOf(id), store.valueOf(row), timestampOf(row), NO_HEADERS, null));
      });
    }
    if (this.nextClosingEnd < firstOpenEnd) return true;
    this.emittedUpTo = placeOfEnd(firstOpenEnd);
    return false;
  }

  /**
   * Event time goes no further than the wall clock less the timeout, so a live window isn't cut short by a lull, and no
   * further than it takes to close the last window, so a replay that pauses isn't all late.
   */
  private watchForIdleness(timeoutMs: number): void {
    const { context, store, plan } = this;
    this.busyAtMs = context.wallClockMs();
    context.schedule(Math.min(timeoutMs, MAX_IDLE_CHECK_MS), 'wall-clock-time', (nowMs) => {
      if (!context.isCaughtUp()) this.busyAtMs = nowMs;
      const lastEnd =
        nowMs - this.busyAtMs >= timeoutMs && this.nextClosingEnd < Infinity ? store.latestEnd() : undefined;
      if (lastEnd === undefined) return;
      store.advanceTo(Math.min(nowMs - timeoutMs, lastEnd + plan.windowing.openMs + 1));
      this.startTidying();
    });
  }
}
