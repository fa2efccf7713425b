import type { BytesToSend } from '../../../api/records';
import { contentOf, exactTextOf, type ByteArray } from '../viewers/content';
import { fromBase64, fromHex, toBase64, toHex } from '../viewers/encodings';

export type Format = 'text' | 'hex' | 'base64' | 'null';

/** A key or a value as it stands in the produce form. */
export interface BytesDraft {
  readonly format: Format;
  readonly data: string;
  readonly isMultiline: boolean;
  /** Those of the record that it was filled from, until it is edited. */
  readonly original?: ByteArray;
}

/** Longer binary data starts as base64, which takes less than half the room. */
const MAX_HEX_BYTES = 4096;

/** Null unless a field would give the same bytes back: an input drops line breaks, and a textarea rewrites CRs. */
function editableText(bytes: ByteArray, isMultiline: boolean): string | null {
  const text = exactTextOf(contentOf(bytes));
  return text === null || (isMultiline ? /\r/ : /[\r\n]/).test(text) ? null : text;
}

export function draftOf(original: ByteArray | null, isMultiline: boolean): BytesDraft {
  const draft: BytesDraft = { format: 'null', data: '', isMultiline };
  if (original === null) return draft;
  const binaryFormat = original.length > MAX_HEX_BYTES ? 'base64' : 'hex';
  return inFormat({ ...draft, original }, editableText(original, isMultiline) === null ? binaryFormat : 'text');
}

export function canBeText({ original, isMultiline }: BytesDraft): boolean {
  return original === undefined || editableText(original, isMultiline) !== null;
}

/** A record's bytes are rewritten in the new format. What was typed stays, as it was meant in that format. */
export function inFormat(draft: BytesDraft, format: Format): BytesDraft {
  const { original, isMultiline } = draft;
  if (original === undefined || format === 'null') return { ...draft, format };
  if (format === 'text') return { ...draft, format, data: editableText(original, isMultiline) ?? '' };
  return { ...draft, format, data: format === 'hex' ? toHex(original) : toBase64(original) };
}

export function edited({ format, isMultiline }: BytesDraft, data: string): BytesDraft {
  return { format: format === 'null' ? 'text' : format, data, isMultiline };
}

/** Undefined if the data isn't in its format. */
export function toSend({ format, data }: BytesDraft): BytesToSend | undefined {
  if (format === 'null') return null;
  if (format === 'text') return { encoding: 'text', data };
  try {
    const bytes = format === 'hex' ? fromHex(data) : fromBase64(data);
    return bytes === null ? undefined : { encoding: 'base64', data: toBase64(bytes) };
  } catch {
    return undefined;
  }
}
