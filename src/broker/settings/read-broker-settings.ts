import { quoted } from '../../base/settings/quoted';
import {
  defaultValues,
  findSetting,
  invalidEntry,
  parseEntry,
  withOverrides,
  type SettingEntry,
} from '../../base/settings/setting-table';
import type { Logger } from '../../ports/logger';
import { BROKER_SETTINGS, type BrokerSetting, type BrokerSettings, type BrokerTableValues } from './broker-settings';
import { reportIgnored } from './ignored-settings';
import { controllerListenerNames, refuseSharedQuorum } from './kraft-quorum';
import { resolveListeners } from './listener-rules';
import { refuseUnsupported } from './unsupported-settings';

export interface SettingsEnvironment {
  readonly logger: Logger;
  readonly machineName: string;
  /** The absolute form of a path, joined with `/`. */
  absolutePath(path: string): string;
}

/** Of two entries with one name, the later wins. Throws a MillraceError for the first that can't be used. */
export function readBrokerSettings(given: readonly SettingEntry[], environment: SettingsEnvironment): BrokerSettings {
  const entries = new Map(given.map((entry) => [entry.name, entry]));
  const entryOf = (name: string): SettingEntry => entries.get(name) ?? { name, value: '', origin: 'the defaults' };
  refuseUnsupported(entries.values());

  const staticTexts = checkedTexts(entries);
  const values = withOverrides(BROKER_SETTINGS, defaultValues(BROKER_SETTINGS), staticTexts);
  const { nodeId, logDir, ...plainValues } = values;
  if (nodeId !== values.brokerId) {
    throw invalidEntry(entryOf('node.id'), `is ${nodeId}, but broker.id is ${values.brokerId}. Keep one of the two.`);
  }
  refuseCrossedTimeouts(values, entries);

  const endpoints = [...values.listeners, ...(values.advertisedListeners ?? [])];
  refuseSharedQuorum(entries, { id: nodeId, machineName: environment.machineName, endpoints });
  const controllerNames = controllerListenerNames(entries);
  const listeners = resolveListeners(values, controllerNames, entryOf);

  const logDirs = (values.logDirs ?? logDir).map((folder) => environment.absolutePath(folder));
  refuseOverlap(logDirs, entryOf(values.logDirs ? 'log.dirs' : 'log.dir'));

  // Last, so that a start that fails prints its one line and no more.
  reportIgnored(entries, controllerNames, environment.logger);
  return { ...plainValues, ...listeners, logDirs, staticTexts };
}

function checkedTexts(entries: ReadonlyMap<string, SettingEntry>): Map<string, string> {
  const texts = new Map<string, string>();
  for (const entry of entries.values()) {
    const setting = findSetting<BrokerSetting>(BROKER_SETTINGS, entry.name);
    // An override has no other way to unset what the file sets.
    const isUnset = setting?.default === null && entry.value.trim() === '';
    if (setting && !isUnset) texts.set(entry.name, parseEntry(setting.type, entry).text);
  }
  const id = texts.get('broker.id') ?? texts.get('node.id');
  for (const name of ['broker.id', 'node.id']) {
    if (id !== undefined && !texts.has(name)) texts.set(name, id);
  }
  return texts;
}

function refuseCrossedTimeouts(values: BrokerTableValues, entries: ReadonlyMap<string, SettingEntry>): void {
  const { groupMinSessionTimeoutMs: minMs, groupMaxSessionTimeoutMs: maxMs } = values;
  if (minMs <= maxMs) return;
  const min = entries.get('group.min.session.timeout.ms');
  const max = entries.get('group.max.session.timeout.ms');
  if (min) throw invalidEntry(min, `can't be above group.max.session.timeout.ms, which is ${maxMs}.`);
  if (max) throw invalidEntry(max, `can't be below group.min.session.timeout.ms, which is ${minMs}.`);
}

function refuseOverlap(folders: readonly string[], entry: SettingEntry): void {
  for (const [index, folder] of folders.entries()) {
    const outer = folders.find((other, otherIndex) => otherIndex !== index && `${folder}/`.startsWith(`${other}/`));
    if (outer === folder) throw invalidEntry(entry, `has ${quoted(folder)} twice. List each folder once.`);
    if (outer !== undefined)
      throw invalidEntry(entry, `has ${quoted(folder)} inside ${quoted(outer)}. Keep them apart.`);
  }
}
