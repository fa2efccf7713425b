import { decodeText } from '../../base/text-decoding';
import { readUpTo } from '../../entry/bounded-file';

const MAX_TEXT_FILE_MIB = 64;

/** A whole file in UTF-8, Latin-1 or UTF-16, with or without a byte order mark. `kind` is like `JSON file`. */
export function readTextFile(path: string, kind: string): string {
  const maxBytes = MAX_TEXT_FILE_MIB * 1024 * 1024;
  const content = readUpTo(path, kind, maxBytes + 1);
  if (content.length > maxBytes)
    throw new Error(`${path} is over the limit of ${MAX_TEXT_FILE_MIB} MiB for a ${kind}.`);
  return decodeText(content, path);
}
