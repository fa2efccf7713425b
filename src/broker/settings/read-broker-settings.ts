import { quoted } from '../../base/settings/quoted';
import {
  defaultValues,
  invalidEntry,
  parseEntry,
  withOverrides,
  type SettingEntry,
} from '../../base/settings/setting-table';
import type { Logger } from '../../ports/logger';
import type { SecurityProtocol } from '../../protocol/security-protocols';
import { BROKER_SETTINGS, type BrokerSettings } from './broker-settings';
import { refuseCrossedTimes } from './crossed-times';
import { refuseMisspeltSecurity, reportIgnored } from './ignored-settings';
import { controllerListenerNames, refuseSharedQuorum } from './kraft-quorum';
import { findBrokerSetting, listenerFormOf } from './listener-forms';
import { resolveListeners } from './listener-rules';
import { listenerSettingsOf } from './listener-settings';
import { refusePlaceholders, refuseUnknownPrefixes, refuseUnsupported } from './unsupported-settings';
import { DEFAULTS_WITH_ZOOKEEPER, resolveCredentials, warnOfUnreachableBroker } from './zookeeper-rules';

interface SettingsEnvironment {
  readonly logger: Logger;
  readonly machineName: string;
  /** The absolute form of a path, joined with `/`. */
  absolutePath(path: string): string;
}

/** Of two entries with one name, the later wins. Throws a MillraceError for the first that can't be used. */
export function readBrokerSettings(given: readonly SettingEntry[], environment: SettingsEnvironment): BrokerSettings {
  const entries = new Map(given.map((entry) => [entry.name, entry]));
  const entryOf = (name: string): SettingEntry => entries.get(name) ?? { name, value: '', origin: 'the defaults' };
  const controllerNames = controllerListenerNames(entries);
  // The controller's listener is never opened, so nothing that is set for it can matter.
  const forController = [...entries.keys()].filter((name) =>
    controllerNames.includes(listenerFormOf(name)?.listenerName ?? ''),
  );
  for (const name of forController) entries.delete(name);
  refuseUnsupported(entries.values());
  refuseMisspeltSecurity(entries.values());
  refusePlaceholders(entries);

  const texts = checkedTexts(entries);
  const values = withOverrides(BROKER_SETTINGS, defaultValues(BROKER_SETTINGS), texts);
  const { nodeId, logDir, millraceZookeeperUsername, millraceZookeeperPassword, zookeeperSetAcl, ...plainValues } =
    values;
  if (nodeId !== values.brokerId) {
    throw invalidEntry(entryOf('node.id'), `is ${nodeId}, but broker.id is ${values.brokerId}. Keep one of the two.`);
  }
  refuseCrossedTimes(values, entries);

  const { machineName, logger } = environment;
  const endpoints = [...values.listeners, ...(values.advertisedListeners ?? [])];
  refuseSharedQuorum(entries, { id: nodeId, machineName, usesZooKeeper: values.zookeeperConnect !== null, endpoints });
  const listeners = resolveListeners(values, { controllerNames, machineName }, entryOf);
  refuseUnknownPrefixes(entries.values(), [...values.listenerSecurityProtocolMap.keys()]);

  const logDirs = (values.logDirs ?? logDir).map((folder) => environment.absolutePath(folder));
  refuseOverlap(logDirs, entryOf(values.logDirs ? 'log.dirs' : 'log.dir'));

  const settings = {
    ...plainValues,
    ...listeners,
    listenerSettings: new Map(
      listeners.listeners.map(({ listenerName }) => {
        const protocol = values.listenerSecurityProtocolMap.get(listenerName) as SecurityProtocol;
        return [listenerName, listenerSettingsOf(listenerName, protocol, entries.values())];
      }),
    ),
    logDirs,
    zookeeperConnectionTimeoutMs: values.zookeeperConnectionTimeoutMs ?? values.zookeeperSessionTimeoutMs,
    zookeeperCredentials: resolveCredentials(values, entryOf),
    staticTexts: new Map([...texts].map(([name, text]) => [name, isSecret(name) ? '' : text])),
  };
  // Last, so that a start that fails prints its one line and no more.
  reportIgnored(
    entries,
    settings.listenerSettings,
    { listenerNames: controllerNames, settingNames: forController },
    logger,
  );
  warnOfUnreachableBroker(settings, logger);
  return settings;
}

function checkedTexts(entries: ReadonlyMap<string, SettingEntry>): Map<string, string> {
  const texts = new Map<string, string>();
  for (const entry of entries.values()) {
    const setting = findBrokerSetting(entry.name);
    // An override has no other way to unset what the file sets.
    const isUnset = setting?.default === null && entry.value.trim() === '';
    if (setting && !isUnset) texts.set(entry.name, parseEntry(setting.type, entry).text);
  }
  const id = texts.get('broker.id') ?? texts.get('node.id');
  for (const name of ['broker.id', 'node.id']) {
    if (id !== undefined && !texts.has(name)) texts.set(name, id);
  }
  return texts.has('zookeeper.connect') ? new Map([...DEFAULTS_WITH_ZOOKEEPER, ...texts]) : texts;
}

function isSecret(name: string): boolean {
  return findBrokerSetting(name)?.type.kind === 'password';
}

function refuseOverlap(folders: readonly string[], entry: SettingEntry): void {
  for (const [index, folder] of folders.entries()) {
    const outer = folders.find((other, otherIndex) => otherIndex !== index && `${folder}/`.startsWith(`${other}/`));
    if (outer === folder) throw invalidEntry(entry, `has ${quoted(folder)} twice. List each folder once.`);
    if (outer !== undefined)
      throw invalidEntry(entry, `has ${quoted(folder)} inside ${quoted(outer)}. Keep them apart.`);
  }
}
