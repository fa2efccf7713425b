import { SCHEMA_PREFIX_BYTES } from '../../../api/records';

export type ByteArray = Uint8Array<ArrayBuffer>;

/** What a key, a value or a header's value turns out to hold. */
export type Content =
  | { readonly kind: 'null' }
  | { readonly kind: 'empty'; readonly bytes: ByteArray }
  /** With a `schemaId`, the text is what follows a schema registry's prefix. */
  | { readonly kind: 'json' | 'text'; readonly bytes: ByteArray; readonly text: string; readonly schemaId?: number }
  /** `text` is null if the bytes aren't UTF-8. Small binary numbers are, but only as control characters. */
  | { readonly kind: 'binary'; readonly bytes: ByteArray; readonly text: string | null };

// The escape character is let through, as logs are often coloured with it.
// eslint-disable-next-line no-control-regex
const CONTROL_CHARACTER = /[\0-\x08\x0b\x0c\x0e-\x1a\x1c-\x1f]/;

/** With `isCut`, the bytes are only the start, so they may end within a character and can't be judged as JSON. */
export function contentOf(bytes: ByteArray | null, isCut = false): Content {
  if (bytes === null) return { kind: 'null' };
  if (bytes.length === 0) return { kind: 'empty', bytes };
  const framed = bytes[0] === 0 ? strictUtf8(bytes.subarray(SCHEMA_PREFIX_BYTES), isCut) : null;
  if (framed !== null && (isCut ? /^[{[]/.test(framed) && !CONTROL_CHARACTER.test(framed) : isJsonDocument(framed))) {
    const schemaId = new DataView(bytes.buffer, bytes.byteOffset).getUint32(1);
    return { kind: isCut ? 'text' : 'json', bytes, text: framed, schemaId };
  }
  const text = strictUtf8(bytes, isCut);
  if (text === null || CONTROL_CHARACTER.test(text)) return { kind: 'binary', bytes, text };
  return { kind: !isCut && isJsonDocument(text) ? 'json' : 'text', bytes, text };
}

/** Null unless it is readable, and stands for all of the bytes. */
export function exactTextOf(content: Content): string | null {
  if (content.kind === 'empty') return '';
  return (content.kind === 'text' || content.kind === 'json') && content.schemaId === undefined ? content.text : null;
}

function strictUtf8(bytes: ByteArray, isCut: boolean): string | null {
  try {
    return new TextDecoder('utf-8', { fatal: true, ignoreBOM: true }).decode(bytes, { stream: isCut });
  } catch {
    return null;
  }
}

export function startsLikeJson(text: string): boolean {
  return /^\s*[{[]/.test(text);
}

/** An object or an array. The parsed value is dropped unseen, as its numbers are rounded. */
export function isJsonDocument(text: string): boolean {
  if (!startsLikeJson(text)) return false;
  try {
    JSON.parse(text);
    return true;
  } catch {
    return false;
  }
}
