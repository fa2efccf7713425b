import { hostname } from 'node:os';
import { resolve, sep } from 'node:path';
import type { SettingEntry } from '../base/settings/setting-table';
import type { BrokerSettings } from '../broker/settings/broker-settings';
import { readBrokerSettings } from '../broker/settings/read-broker-settings';
import type { Logger } from '../ports/logger';
import type { MetadataStore } from '../ports/metadata-store';

/** With this machine's name, and with paths taken from the working folder. */
export function readSettingsOnNode(entries: readonly SettingEntry[], logger: Logger): BrokerSettings {
  return readBrokerSettings(entries, {
    logger,
    machineName: hostname(),
    absolutePath: (path) => resolve(path).replaceAll(sep, '/'),
  });
}

/** Undefined without `zookeeper.connect`, and then ZooKeeper's client isn't loaded. */
export async function zooKeeperStoreOf(settings: BrokerSettings): Promise<MetadataStore | undefined> {
  if (settings.zookeeperConnect === null) return undefined;
  const { ZooKeeperStore } = await import('../platform/zookeeper/zookeeper-store');
  return new ZooKeeperStore({
    connectString: settings.zookeeperConnect,
    sessionTimeoutMs: settings.zookeeperSessionTimeoutMs,
    connectionTimeoutMs: settings.zookeeperConnectionTimeoutMs,
    credentials: settings.zookeeperCredentials,
  });
}
