import { quoted } from '../../base/settings/quoted';
import { kindOf } from '../../client/arguments';
import type { ByteString } from '../../ports/key-value-store';
import type { KeyValueStore, SessionStore, Stores, WindowStore } from '../api/stores';
import type { Windowed } from '../api/windows';
import { StreamsError } from '../streams-error';
import type { StoreSpec } from '../topology/graph';
import type { ByteStore } from './byte-store';
import { isTime } from './byte-strings';
import { DATA, endOf } from './key-spaces';
import { KeyedStore } from './keyed-store';
import { placeOfEnd, timed, TimedStore, type StoredWindow } from './timed-store';

type Row = [Windowed<unknown>, unknown];

export function typedStore(spec: StoreSpec, bytes: ByteStore): KeyedStore {
  return spec.type === 'key-value' ? new KeyedStore(spec, bytes) : new TimedStore(spec, bytes);
}

interface StoreAccess {
  /** Throws if there is none of that name. */
  find(name: string): KeyedStore;
  /** The timestamp for a write. Throws if there may be none now. */
  stamp(store: KeyedStore): number;
}

/** The stores as users see them. */
export function storeViews(access: StoreAccess): Stores {
  const find = (name: string, type: StoreSpec['type']): KeyedStore => {
    const store = access.find(name);
    if (store.spec.type === type) return store;
    throw new StreamsError('INVALID_ARGUMENT', `${quoted(name)} is a ${store.spec.type} store, not a ${type} store.`);
  };
  return {
    keyValueStore: (name) => keyValueView(find(name, 'key-value'), access) as never,
    windowStore: (name) => windowView(timed(find(name, 'window')), access) as never,
    sessionStore: (name) => sessionView(timed(find(name, 'session')), access) as never,
  };
}

function keyValueView(store: KeyedStore, access: StoreAccess): KeyValueStore<unknown, unknown> {
  function* between(from: ByteString, to: ByteString): Generator<[unknown, unknown], void> {
    for (const [id, row] of store.bytes.scan(from, to)) yield [store.keyOf(id), store.valueOf(row)];
  }
  const get = (key: unknown): unknown => store.valueOf(store.rowAt(store.idOf(key)));
  const put = (key: unknown, value: unknown): void => void store.write(store.idOf(key), value, access.stamp(store));
  return {
    get,
    put,
    delete(key) {
      const value = get(key);
      put(key, null);
      return value;
    },
    range: (from, to) => between(store.idOf(from), `${store.idOf(to)}\0`),
    all: () => between(DATA, endOf(DATA)),
  };
}

/** A Date or a missing bound would find nothing, and pass for an empty store. */
function checkBounds(caller: string, ...bounds: unknown[]): void {
  for (const bound of bounds) {
    if (typeof bound === 'number' && !Number.isNaN(bound)) continue;
    const got = typeof bound === 'number' ? 'NaN' : kindOf(bound);
    throw new StreamsError('INVALID_ARGUMENT', `${caller}: a time must be milliseconds since 1970, got ${got}.`);
  }
}

function* rowsOf(store: TimedStore, windows: Iterable<StoredWindow>): Generator<Row, void> {
  for (const { id, row } of windows) yield [store.keyOf(id), store.valueOf(row)];
}

function putWindow(store: TimedStore, key: Windowed<unknown>, value: unknown, time: number, timestamp: number): void {
  const { start, end } = key.window;
  if (!isTime(start) || !isTime(end) || end < start) {
    throw new RangeError(`a window's times must be whole numbers of 0 or more, in order, got ${start} and ${end}`);
  }
  store.advanceTo(time);
  if (end >= store.firstKeptEnd) store.write(store.idOf(key), value, timestamp);
  store.expire();
}

function windowView(store: TimedStore, access: StoreAccess): WindowStore<unknown, unknown> {
  const { windowSizeMs } = store.spec;
  const fetch = (caller: string, key: unknown, fromMs: number, toMs: number): Generator<Row, void> => {
    checkBounds(caller, fromMs, toMs);
    return rowsOf(store, store.windowsOf(store.prefixOf(key), fromMs + windowSizeMs, toMs + windowSizeMs));
  };
  function* startingBetween(fromMs: number, toMs: number): Generator<StoredWindow, void> {
    for (const window of store.inTimeOrder(placeOfEnd(Math.max(fromMs + windowSizeMs, store.firstKeptEnd)))) {
      if (window.start > toMs) return;
      yield window;
    }
  }
  return {
    fetch: (key, fromMs, toMs) => fetch('fetch', key, fromMs, toMs),
    get: (key, start) => {
      const [found] = fetch('get', key, start, start);
      return found?.[1] ?? null;
    },
    fetchAll(fromMs, toMs) {
      checkBounds('fetchAll', fromMs, toMs);
      return rowsOf(store, startingBetween(fromMs, toMs));
    },
    put: (key, value, start) =>
      putWindow(store, { key, window: { start, end: start + windowSizeMs } }, value, start, access.stamp(store)),
  };
}

function sessionView(store: TimedStore, access: StoreAccess): SessionStore<unknown, unknown> {
  const put = (session: Windowed<unknown>, value: unknown): void =>
    putWindow(store, session, value, session.window.end, access.stamp(store));
  function* overlapping(key: unknown, earliestEndMs: number, latestStartMs: number): Generator<StoredWindow, void> {
    for (const session of store.windowsOf(store.prefixOf(key), earliestEndMs, Infinity)) {
      if (session.start <= latestStartMs) yield session;
    }
  }
  return {
    put,
    remove: (session) => put(session, null),
    fetch: (key) => rowsOf(store, overlapping(key, 0, Infinity)),
    findSessions(key, earliestEndMs, latestStartMs) {
      checkBounds('findSessions', earliestEndMs, latestStartMs);
      return rowsOf(store, overlapping(key, earliestEndMs, latestStartMs));
    },
  };
}
