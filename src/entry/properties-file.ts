import { closeSync, openSync, readSync } from 'node:fs';
import { messageOf, MillraceError } from '../base/millrace-error';
import { MAX_PROPERTIES_BYTES, parseProperties } from '../base/properties';
import { quoted } from '../base/settings/quoted';
import type { SettingEntry } from '../base/settings/setting-table';

const CAUSES: Readonly<Partial<Record<string, string>>> = {
  ENOENT: 'there is no such file',
  EISDIR: 'it is a folder',
  EACCES: 'permission is denied',
};

export function readPropertiesFile(path: string): SettingEntry[] {
  return parseProperties(readBounded(path), path).map(({ line, ...property }) => ({
    ...property,
    origin: `${path}:${line}`,
  }));
}

/** Reads up to one byte past the limit. A pipe has no size to ask for first. */
function readBounded(path: string): Buffer {
  const content = Buffer.allocUnsafe(MAX_PROPERTIES_BYTES + 1);
  let length = 0;
  let descriptor: number | undefined;
  try {
    descriptor = openSync(path, 'r');
    for (let count = -1; count !== 0 && length < content.length; length += count) {
      count = readSync(descriptor, content, length, content.length - length, null);
    }
    return content.subarray(0, length);
  } catch (cause) {
    const reason = CAUSES[(cause as NodeJS.ErrnoException).code ?? ''] ?? messageOf(cause);
    throw new MillraceError('INVALID_SETTING', `Can't read the properties file ${quoted(path)}: ${reason}.`, { cause });
  } finally {
    if (descriptor !== undefined) closeSync(descriptor);
  }
}
