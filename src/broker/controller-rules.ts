import type { InitialCredential } from '../controller/access/initial-credentials';
import type { Crypto } from '../ports/crypto';
import { saltPassword, scramKeys } from '../rpc/sasl/scram-keys';
import type { Joining } from './cluster/cluster-link';
import { configRulesOf } from './settings/config-rules';
import type { BrokerSettings } from './settings/broker-settings';
import type { LiveSettings } from './settings/live-settings';
import type { InitialUser } from './settings/sections/scram-users';

const SALT_BYTES = 32;

function initialCredential(user: InitialUser, crypto: Crypto): InitialCredential {
  const { name, mechanism, iterations, password } = user;
  return {
    user: name,
    mechanism,
    async derive() {
      const salt = user.salt ?? crypto.secretBytes(SALT_BYTES);
      const salted =
        typeof password === 'string' ? await saltPassword(crypto, mechanism, password, salt, iterations) : password;
      const { storedKey, serverKey } = scramKeys(crypto, mechanism, salted);
      return { mechanism, iterations, salt, storedKey, serverKey };
    },
  };
}

/** What this broker goes by when it is the controller. */
export function controllerRules(atStart: BrokerSettings, settings: LiveSettings, crypto: Crypto): Joining['rules'] {
  const rebalance = {
    intervalMs: atStart.leaderImbalanceCheckIntervalSeconds * 1000,
    imbalancePercentage: atStart.leaderImbalancePerBrokerPercentage,
  };
  return {
    configRules: configRulesOf(atStart),
    policyOf: (image, topic) => settings.topicPolicyIn(image, topic),
    rebalance: atStart.autoLeaderRebalanceEnable ? rebalance : undefined,
    maxPartitions: atStart.millraceMaxPartitions,
    initialCredentials: atStart.millraceScramInitialUsers?.map((user) => initialCredential(user, crypto)),
  };
}
