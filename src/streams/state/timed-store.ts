import { assert } from '../../base/assert';
import type { ByteString } from '../../ports/key-value-store';
import type { Window, Windowed } from '../api/windows';
import { decodeTime, encodeTime, MAX_TIME, TIME_BYTES } from './byte-strings';
import { dataKeyOf, endOf, keyOfWindow, NOTES, TIME_ORDER, WINDOW_BYTES, windowPrefix } from './key-spaces';
import { KeyedStore } from './keyed-store';

/** How many windows go in one step. The rest waits, so that memory and the event loop stay within bounds. */
export const WINDOWS_PER_STEP = 1000;
const STREAM_TIME = 'time';
const ID_OVERHEAD_BYTES = windowPrefix('').length + WINDOW_BYTES;

export interface StoredWindow extends Window {
  readonly id: ByteString;
  readonly row: ByteString;
}

function clamped(time: number): ByteString {
  return encodeTime(Math.min(Math.max(0, Math.ceil(time)), MAX_TIME));
}

/** The place in time order before all the windows that end at this time. */
export function placeOfEnd(end: number): ByteString {
  return TIME_ORDER + clamped(end);
}

export function windowOf(id: ByteString): Window {
  return { start: decodeTime(id, id.length - TIME_BYTES), end: decodeTime(id, id.length - WINDOW_BYTES) };
}

/**
 * A value for each key and window. It has an event time of its own, which is stored with it, so what counts as late
 * or expired is the same after a restart.
 */
export class TimedStore extends KeyedStore {
  private time: number | undefined;
  /** No stored window ends before this. */
  private earliestEnd = 0;
  /** No stored window comes before this place. It spares passing the same deletions again. */
  private expiredUpTo: ByteString = TIME_ORDER;
  /** A read and its write get the very same id, which is then hashed only once. */
  private readonly last = { start: NaN, end: NaN, suffix: '', prefix: '', id: '' };

  /** −1 at first. */
  get streamTime(): number {
    return (this.time ??= Number(this.note(STREAM_TIME) ?? -1));
  }

  get firstKeptEnd(): number {
    return this.streamTime - this.spec.keepMs;
  }

  advanceTo(time: number): void {
    if (time > this.streamTime) this.time = time;
  }

  /** Before each commit. */
  saveTime(): void {
    if (this.time !== undefined && this.time >= 0) this.setNote(STREAM_TIME, String(this.time));
  }

  note(name: string): ByteString | undefined {
    return this.bytes.get(NOTES + name);
  }

  setNote(name: string, value: ByteString): void {
    if (this.note(name) !== value) this.bytes.put(NOTES + name, value);
  }

  /** Stands for the key in the other methods. */
  prefixOf(key: unknown): ByteString {
    return windowPrefix(this.keys.encode(key));
  }

  idIn(prefix: ByteString, { start, end }: Window): ByteString {
    const { last } = this;
    if (start !== last.start || end !== last.end) {
      [last.start, last.end, last.prefix] = [start, end, ''];
      last.suffix = encodeTime(Math.min(end, MAX_TIME)) + encodeTime(start);
    }
    if (prefix !== last.prefix) {
      last.prefix = prefix;
      last.id = prefix + last.suffix;
    }
    return last.id;
  }

  override idOf(key: unknown): ByteString {
    const windowed = key as Windowed<unknown>;
    return this.idIn(this.prefixOf(windowed.key), windowed.window);
  }

  override keyOf(id: ByteString): Windowed<unknown> {
    return { key: this.keys.decode(keyOfWindow(id)), window: windowOf(id) };
  }

  override write(id: ByteString, value: unknown, timestamp: number): ByteString | undefined {
    const row = super.write(id, value, timestamp);
    const end = decodeTime(id, id.length - WINDOW_BYTES);
    if (row !== undefined && end <= this.earliestEnd) {
      this.earliestEnd = end;
      this.expiredUpTo = placeOfEnd(end);
    }
    return row;
  }

  /** The key's windows that haven't expired and end from `fromEnd` to `toEnd`, in that order. */
  *windowsOf(prefix: ByteString, fromEnd: number, toEnd: number): Generator<StoredWindow, void> {
    const from = prefix + clamped(Math.max(fromEnd, this.firstKeptEnd));
    const to = toEnd >= MAX_TIME ? `${prefix}\xff` : prefix + clamped(Math.floor(toEnd) + 1);
    for (const [id, row] of this.bytes.scan(from, to)) yield { id, row, ...windowOf(id) };
  }

  /** Of all keys, expired ones too, by end, start and key. Each comes with its place, from which a later call can go on. */
  *inTimeOrder(fromPlace: ByteString): Generator<StoredWindow & { readonly place: ByteString }, void> {
    for (const [place] of this.bytes.scan(fromPlace, endOf(TIME_ORDER))) {
      const id = dataKeyOf(place);
      const row = this.bytes.get(id);
      if (row !== undefined) yield { id, row, place, ...windowOf(id) };
    }
  }

  latestEnd(): number | undefined {
    const [last] = this.bytes.scan(placeOfEnd(this.firstKeptEnd), endOf(TIME_ORDER), true);
    return last && decodeTime(last[0], TIME_ORDER.length);
  }

  /** Removes some of the expired windows. True if more are left. */
  expire(): boolean {
    const { firstKeptEnd } = this;
    if (this.earliestEnd >= firstKeptEnd) return false;
    let count = 0;
    for (const [place] of this.bytes.scan(this.expiredUpTo, endOf(TIME_ORDER))) {
      this.expiredUpTo = place;
      this.earliestEnd = decodeTime(place, TIME_ORDER.length);
      if (this.earliestEnd >= firstKeptEnd) return false;
      if (count++ === WINDOWS_PER_STEP) return true;
      this.bytes.put(dataKeyOf(place), null);
    }
    this.earliestEnd = Infinity;
    return false;
  }

  protected override keyBytesOf(id: ByteString): number {
    return id.length - ID_OVERHEAD_BYTES;
  }
}

export function timed(store: KeyedStore): TimedStore {
  assert(store instanceof TimedStore, 'a store by windows is timed');
  return store;
}
