import { closeSync, openSync, readSync } from 'node:fs';
import { messageOf, MillraceError } from '../base/millrace-error';
import { quoted } from '../base/settings/quoted';

const CAUSES: Readonly<Partial<Record<string, string>>> = {
  ENOENT: 'there is no such file',
  EISDIR: 'it is a folder',
  EACCES: 'permission is denied',
};

/** `kind` is like `properties file`. */
export function unreadableFile(path: string, kind: string, cause: unknown): MillraceError {
  const reason = CAUSES[(cause as NodeJS.ErrnoException).code ?? ''] ?? messageOf(cause);
  return new MillraceError('INVALID_SETTING', `Can't read the ${kind} ${quoted(path)}: ${reason}.`, { cause });
}

/** The file's first `maxBytes`. A pipe has no size to ask for first. */
export function readUpTo(path: string, kind: string, maxBytes: number): Buffer {
  const content = Buffer.allocUnsafe(maxBytes);
  let length = 0;
  let descriptor: number | undefined;
  try {
    descriptor = openSync(path, 'r');
    for (let count = -1; count !== 0 && length < content.length; length += count) {
      count = readSync(descriptor, content, length, content.length - length, null);
    }
    return content.subarray(0, length);
  } catch (cause) {
    throw unreadableFile(path, kind, cause);
  } finally {
    if (descriptor !== undefined) closeSync(descriptor);
  }
}
