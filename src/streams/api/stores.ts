import type { Optional } from '../../client/api/common';
import type { Serde } from '../../client/api/serde';
import type { Windowed } from './windows';

export interface ReadOnlyKeyValueStore<Key, Value> {
  get(key: Key): Value | null;
  /** Both ends are included. The order is that of the keys' bytes. */
  range(from: Key, to: Key): IterableIterator<[Key, Value]>;
  all(): IterableIterator<[Key, Value]>;
}

export interface KeyValueStore<Key, Value> extends ReadOnlyKeyValueStore<Key, Value> {
  /** Null deletes. */
  put(key: Key, value: Value | null): void;
  /** Gives the value that it had. */
  delete(key: Key): Value | null;
}

export interface ReadOnlyWindowStore<Key, Value> {
  get(key: Key, windowStartMs: number): Value | null;
  /** The key's windows that start from `fromMs` to `toMs`, oldest first. */
  fetch(key: Key, fromMs: number, toMs: number): IterableIterator<[Windowed<Key>, Value]>;
  /** The same for all keys. */
  fetchAll(fromMs: number, toMs: number): IterableIterator<[Windowed<Key>, Value]>;
}

export interface WindowStore<Key, Value> extends ReadOnlyWindowStore<Key, Value> {
  /** Null deletes. A window that has expired is not stored. */
  put(key: Key, value: Value | null, windowStartMs: number): void;
}

export interface ReadOnlySessionStore<Key, Value> {
  /** All of the key's sessions, in the order of their ends. */
  fetch(key: Key): IterableIterator<[Windowed<Key>, Value]>;
  findSessions(key: Key, earliestEndMs: number, latestStartMs: number): IterableIterator<[Windowed<Key>, Value]>;
}

export interface SessionStore<Key, Value> extends ReadOnlySessionStore<Key, Value> {
  /** Null deletes. A session that has expired is not stored. */
  put(session: Windowed<Key>, value: Value | null): void;
  remove(session: Windowed<Key>): void;
}

/** What a query gets. */
export interface ReadOnlyStores {
  keyValueStore<Key, Value>(name: string): ReadOnlyKeyValueStore<Key, Value>;
  windowStore<Key, Value>(name: string): ReadOnlyWindowStore<Key, Value>;
  sessionStore<Key, Value>(name: string): ReadOnlySessionStore<Key, Value>;
}

/** What a processor gets. */
export interface Stores extends ReadOnlyStores {
  keyValueStore<Key, Value>(name: string): KeyValueStore<Key, Value>;
  windowStore<Key, Value>(name: string): WindowStore<Key, Value>;
  sessionStore<Key, Value>(name: string): SessionStore<Key, Value>;
}

export type Storage = 'disk' | 'memory';

/** For processors. `retentionMs` counts in event time, from a window's start or a session's end. */
export type StoreDefinition<Key, Value> = {
  readonly name: string;
  readonly key: Serde<Key, NoInfer<Key>>;
  readonly value: Serde<Value, NoInfer<Value>>;
} & Optional<{ storage: Storage }> &
  (
    | { readonly type: 'key-value' }
    | { readonly type: 'window'; readonly windowSizeMs: number; readonly retentionMs: number }
    | { readonly type: 'session'; readonly retentionMs: number }
  );
