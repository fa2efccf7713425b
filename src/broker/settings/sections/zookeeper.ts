import { flag, secret, type SettingType } from '../../../base/settings/setting-types';
import { int } from '../../../base/settings/whole-numbers';
import { parseConnectString } from '../../../base/zookeeper-address';
import type { BrokerSetting } from './broker-setting';

const connectString: SettingType<string> = {
  kind: 'string',
  accepts: 'a list of host:port, then an optional /chroot',
  parse(text) {
    const parsed = parseConnectString(text);
    return 'problem' in parsed ? parsed : { value: text, text };
  },
};

export const ZOOKEEPER = {
  'zookeeper.connect': {
    type: connectString,
    default: null,
    description:
      'Brokers with the same value form a cluster. Unset, the broker runs alone and keeps its metadata in its first data folder.',
  },
  'zookeeper.session.timeout.ms': {
    type: int({ min: 1, unit: 'ms' }),
    default: '6000',
    description:
      'A broker that ZooKeeper has not heard from for this long counts as dead. By default, the servers keep it between 2 and 20 times their tickTime.',
  },
  'zookeeper.connection.timeout.ms': {
    type: int({ min: 1, unit: 'ms' }),
    default: null,
    description: 'How long a starting broker looks for ZooKeeper before it gives up. Unset, it is the session timeout.',
  },
  'millrace.zookeeper.username': {
    type: secret,
    default: null,
    description:
      "The user for ZooKeeper's digest authentication. Only that user can then read or change the nodes that the brokers create.",
  },
  'millrace.zookeeper.password': { type: secret, default: null, description: "That user's password." },
  'zookeeper.set.acl': {
    type: flag,
    default: null,
    description:
      'Nodes get an ACL exactly when there is a user. So this only guards against a mistake: true stops a broker that has no user, and false one that has.',
  },
} as const satisfies Record<string, BrokerSetting>;
