import { invalidEntry, type SettingEntry } from '../../base/settings/setting-table';
import { parseConnectString } from '../../base/zookeeper-address';
import { LOGIN_NEEDED } from '../../metadata/access-layout';
import type { Logger } from '../../ports/logger';
import type { BrokerSettings, BrokerTableValues } from './broker-settings';
import { isLoopback } from './listener-types';

const USERNAME = 'millrace.zookeeper.username';
const PASSWORD = 'millrace.zookeeper.password';

/** Defaults that suit a broker on a laptop give way to Kafka's where brokers form a cluster. */
export const DEFAULTS_WITH_ZOOKEEPER: ReadonlyMap<string, string> = new Map([
  ['group.initial.rebalance.delay.ms', '3000'],
]);

export function resolveCredentials(
  values: BrokerTableValues,
  entryOf: (name: string) => SettingEntry,
): BrokerSettings['zookeeperCredentials'] {
  const { millraceZookeeperUsername: username, millraceZookeeperPassword: password, zookeeperSetAcl } = values;
  if (username === null && password === null) {
    if (values.zookeeperConnect !== null && values.millraceScramInitialUsers !== null) {
      throw invalidEntry(entryOf('millrace.scram.initial.users'), `can't be used. ${LOGIN_NEEDED}`);
    }
    if (zookeeperSetAcl !== true) return undefined;
    throw invalidEntry(
      entryOf('zookeeper.set.acl'),
      `needs a user to give the nodes to. Set ${USERNAME} and ${PASSWORD}.`,
    );
  }
  if (username === null) throw invalidEntry(entryOf(PASSWORD), `needs ${USERNAME} too.`);
  if (password === null) throw invalidEntry(entryOf(USERNAME), `needs ${PASSWORD} too.`);
  if (username.includes(':')) throw invalidEntry(entryOf(USERNAME), "can't hold a colon: ZooKeeper ends a name there.");
  if (zookeeperSetAcl === false) {
    throw invalidEntry(
      entryOf('zookeeper.set.acl'),
      `can't be false: with ${USERNAME}, nodes always get an ACL. Remove it.`,
    );
  }
  return { username, password };
}

/** The default listener is on loopback, which is easy to overlook until the second machine joins. */
export function warnOfUnreachableBroker(settings: BrokerSettings, logger: Logger): void {
  if (settings.zookeeperConnect === null) return;
  const ensemble = parseConnectString(settings.zookeeperConnect);
  if ('problem' in ensemble || ensemble.servers.every(({ host }) => isLoopback(host))) return;
  const own = settings.advertisedListeners.find(
    ({ listenerName }) => listenerName === settings.interBrokerListenerName,
  );
  if (own === undefined || !isLoopback(own.host)) return;
  logger.warn("Brokers on other machines can't reach this one; set listeners and advertised.listeners", {
    listener: own.listenerName,
    advertisedHost: own.host,
  });
}
