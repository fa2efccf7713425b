import type { SessionWindows, SlidingWindows, TimeWindows } from '../api/windows';
import { serialize } from '../state/byte-strings';
import { timestampOf } from '../state/keyed-store';
import type { StoredWindow } from '../state/timed-store';
import type { Fold } from './aggregates';
import type { Windowing } from './windowed-aggregate';

/** Gives one aggregate of two. The first is null at first. */
export type Merge = (key: unknown, left: unknown, right: unknown) => unknown;

export function timeWindowing({ sizeMs, advanceMs, graceMs }: TimeWindows, add: Fold): Windowing {
  return {
    // The end isn't part of the window.
    openMs: graceMs - 1,
    place({ item: { key, value, timestamp }, store, prefix, firstOpenEnd, write }) {
      const earliestStart = Math.max(0, timestamp - sizeMs + 1, firstOpenEnd - sizeMs);
      const firstStart = Math.ceil(earliestStart / advanceMs) * advanceMs;
      for (let start = firstStart; start <= timestamp; start += advanceMs) {
        const window = { start, end: start + sizeMs };
        const row = store.rowAt(store.idIn(prefix, window));
        write(window, row, add(key, value, store.valueOf(row)), Math.max(timestamp, timestampOf(row)));
      }
      return firstStart <= timestamp;
    },
  };
}

/** A record joins the sessions within the gap on either side of it, which makes them one. */
export function sessionWindowing({ inactivityGapMs, graceMs }: SessionWindows, add: Fold, merge: Merge): Windowing {
  return {
    openMs: inactivityGapMs + graceMs,
    place({ item: { key, value, timestamp }, store, prefix, firstOpenEnd, write }) {
      const near: StoredWindow[] = [];
      for (const session of store.windowsOf(prefix, timestamp - inactivityGapMs, Infinity)) {
        // A key's sessions don't overlap, so their starts are in order too.
        if (session.start > timestamp + inactivityGapMs) break;
        near.push(session);
      }
      const start = Math.min(timestamp, ...near.map((session) => session.start));
      const end = Math.max(timestamp, ...near.map((session) => session.end));
      if (end < firstOpenEnd) return false;
      const merged = near.reduce<unknown>((sum, { row }) => merge(key, sum, store.valueOf(row)), null);
      const aggregate = add(key, value, merged);
      // If the serde refuses it and the record is skipped, the old sessions must still be there.
      if (near.length > 0) serialize(store.spec.value, aggregate, store.bytes.topic);
      // As in Kafka Streams, a session is withdrawn even if its bounds stay, unless it is this very instant.
      const isInstant = start === end;
      if (!isInstant) for (const each of near) write({ start: each.start, end: each.end }, each.row, null, each.end);
      write({ start, end }, isInstant ? near[0]?.row : undefined, aggregate, end);
      return true;
    },
  };
}

/**
 * A window's content changes where a record enters it or leaves it. So each record has a window that ends at it, and
 * one that starts just after it, which exists once it holds a record. A row's timestamp is that of its latest record.
 */
export function slidingWindowing({ timeDifferenceMs: sizeMs, graceMs }: SlidingWindows, add: Fold): Windowing {
  return {
    openMs: graceMs,
    dropsNullValues: true,
    place({ item: { key, value, timestamp }, store, prefix, firstOpenEnd, write }) {
      if (timestamp + sizeMs < firstOpenEnd) return false;
      const near = [...store.windowsOf(prefix, timestamp - sizeMs, timestamp + 1 + sizeMs)];
      const startingAt = (start: number): StoredWindow | undefined => near.find((window) => window.start === start);
      let isCounted = false;
      const addTo = (start: number, base: StoredWindow | undefined): void => {
        const window = { start, end: start + sizeMs };
        if (window.end < firstOpenEnd) return;
        const aggregate = add(key, value, store.valueOf(base?.row));
        write(window, store.rowAt(store.idIn(prefix, window)), aggregate, Math.max(timestamp, timestampOf(base?.row)));
        isCounted = true;
      };
      const holding = near.filter(({ start, end }) => start <= timestamp && timestamp <= end);
      const own = startingAt(Math.max(0, timestamp - sizeMs));
      const earlier = near.findLast(({ end }) => end < timestamp) ?? own;
      const previousMs = timestampOf(earlier?.row);

      const openAfterPrevious = (): void => {
        const isInReach = earlier !== undefined && previousMs < timestamp && previousMs + 1 + sizeMs >= timestamp;
        if (isInReach && startingAt(previousMs + 1) === undefined) addTo(previousMs + 1, undefined);
      };
      const openAfterThis = (): void => {
        const later = holding.at(-1)?.row;
        if (timestampOf(later) <= timestamp || startingAt(timestamp + 1) !== undefined) return;
        const window = { start: timestamp + 1, end: timestamp + 1 + sizeMs };
        write(window, undefined, store.valueOf(later), timestampOf(later));
      };

      // The updates come in the same order as in Kafka Streams.
      if (timestamp < sizeMs) {
        // No window starts before 1970, so the first records share one.
        for (const window of holding) if (window !== own) addTo(window.start, window);
        openAfterThis();
        openAfterPrevious();
        addTo(0, own);
      } else {
        for (const window of holding.toReversed()) addTo(window.start, window);
        openAfterPrevious();
        if (own === undefined) addTo(timestamp - sizeMs, previousMs >= timestamp - sizeMs ? earlier : undefined);
        openAfterThis();
      }
      return isCounted;
    },
  };
}
