import type { SettingValues } from '../../base/settings/setting-table';
import type { Endpoint } from '../../metadata/cluster-image';
import type { ListenerSettings } from './listener-settings';
import { AUTHORIZATION } from './sections/authorization';
import { CLEANER } from './sections/cleaner';
import { GROUPS } from './sections/groups';
import { IDENTITY_AND_DATA } from './sections/identity-and-data';
import { LIMITS } from './sections/limits';
import { MONITORING } from './sections/monitoring';
import { NETWORK } from './sections/network';
import { REPLICATION } from './sections/replication';
import { SASL } from './sections/sasl';
import { SCRAM_USERS } from './sections/scram-users';
import { TLS } from './sections/tls';
import { TOPIC_DEFAULTS } from './sections/topic-defaults';
import { TOPICS } from './sections/topics';
import { TRANSACTIONS } from './sections/transactions';
import { ZOOKEEPER } from './sections/zookeeper';

/** The reference is laid out under these headings. */
export const BROKER_SETTING_SECTIONS = {
  'Identity and data': IDENTITY_AND_DATA,
  Network: NETWORK,
  TLS,
  SASL,
  'SCRAM users': SCRAM_USERS,
  Authorization: AUTHORIZATION,
  Limits: LIMITS,
  Monitoring: MONITORING,
  ZooKeeper: ZOOKEEPER,
  Replication: REPLICATION,
  Topics: TOPICS,
  'Groups and offsets': GROUPS,
  Transactions: TRANSACTIONS,
  Compaction: CLEANER,
  'Defaults of topic settings': TOPIC_DEFAULTS,
};

export const BROKER_SETTINGS = {
  ...IDENTITY_AND_DATA,
  ...NETWORK,
  ...TLS,
  ...SASL,
  ...SCRAM_USERS,
  ...AUTHORIZATION,
  ...LIMITS,
  ...MONITORING,
  ...ZOOKEEPER,
  ...REPLICATION,
  ...TOPICS,
  ...GROUPS,
  ...TRANSACTIONS,
  ...CLEANER,
  ...TOPIC_DEFAULTS,
};

export type BrokerTableValues = SettingValues<typeof BROKER_SETTINGS>;

/** These only feed other fields. */
type Absorbed = 'nodeId' | 'logDir' | 'millraceZookeeperUsername' | 'millraceZookeeperPassword' | 'zookeeperSetAcl';

/** "No limit", whether it is written as −1 or as the largest int64, is Infinity. */
export interface BrokerSettings extends Omit<BrokerTableValues, Absorbed> {
  /** A wildcard's host is empty. A KRaft controller's listener is left out. */
  readonly listeners: readonly Endpoint[];
  /** One for each listener, in the same order. Port 0 stands for the port that the listener was given. */
  readonly advertisedListeners: readonly Endpoint[];
  /** Always one of the listeners. */
  readonly interBrokerListenerName: string;
  /** By listener name. */
  readonly listenerSettings: ReadonlyMap<string, ListenerSettings>;
  readonly zookeeperConnectionTimeoutMs: number;
  readonly zookeeperCredentials: { readonly username: string; readonly password: string } | undefined;
  /** Absolute, from `log.dirs` or else `log.dir`. */
  readonly logDirs: readonly string[];
  /** What was set at the start, by dotted name, as DescribeConfigs shows it. A secret's text is empty. */
  readonly staticTexts: ReadonlyMap<string, string>;
}
