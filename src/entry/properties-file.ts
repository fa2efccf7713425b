import { MAX_PROPERTIES_BYTES, parseProperties } from '../base/properties';
import type { SettingEntry } from '../base/settings/setting-table';
import { readUpTo } from './bounded-file';

export function readPropertiesFile(path: string): SettingEntry[] {
  const content = readUpTo(path, 'properties file', MAX_PROPERTIES_BYTES + 1);
  return parseProperties(content, path).map(({ line, ...property }) => ({ ...property, origin: `${path}:${line}` }));
}
