import type { ByteString } from '../../ports/key-value-store';
import { TIME_BYTES } from './byte-strings';

// The layout of a store's keys, on disk and in its changelog. The first byte is the key's space, and stands for the
// format's version too: a later format takes new ones.

/** The user's key, or for a window: the key's length in 2 bytes, the key, the end and the start. */
export const DATA = '\x01';
/** What an operator remembers beside its data, by name. */
export const NOTES = '\x02';
/** A window's end, start and key. It is derived from the data, and not logged. */
export const TIME_ORDER = '\x03';

export const WINDOW_BYTES = 2 * TIME_BYTES;
/** With what we add to it, a user's key must fit the file's limit. It holds in memory too, so that storage can change. */
export const MAX_KEY_BYTES = 1900;

/** The first key after all of a space. */
export function endOf(space: ByteString): ByteString {
  return String.fromCharCode(space.charCodeAt(0) + 1);
}

/** What all the windows of a key start with. */
export function windowPrefix(key: ByteString): ByteString {
  return DATA + String.fromCharCode(key.length >>> 8, key.length & 255) + key;
}

export function keyOfWindow(dataKey: ByteString): ByteString {
  return dataKey.slice(3, -WINDOW_BYTES);
}

export function timeOrderKeyOf(dataKey: ByteString): ByteString {
  return TIME_ORDER + dataKey.slice(-WINDOW_BYTES) + keyOfWindow(dataKey);
}

export function dataKeyOf(timeOrderKey: ByteString): ByteString {
  return windowPrefix(timeOrderKey.slice(1 + WINDOW_BYTES)) + timeOrderKey.slice(1, 1 + WINDOW_BYTES);
}
