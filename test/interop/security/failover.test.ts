import { test } from 'vitest';
import { Client, type NewAcl } from '../../../src/entry/client';
import { GROUP, TOPIC } from '../chaos/workload';
import { failOver, FAILOVER } from '../cluster/failover';
import { loadedCluster, type Protection } from '../cluster/loaded-cluster';
import { freePort, LOOPBACK } from '../peers/loopback';
import { javaSettings, librdkafkaSettings, type Pass } from './client-settings';
import { jaas, PASSWORD, USER, writeStores, type Stores } from './credentials';

const MECHANISM = 'SCRAM-SHA-512';
const BROKER_LOGIN = { username: 'broker', password: 'broker-secret' };

/** The test's own observers look on through a PLAINTEXT listener, and may neither read nor write records. */
const ACLS: NewAcl[] = [
  { principal: `User:${USER}`, resourceType: 'topic', resourceName: TOPIC, operation: 'write' },
  { principal: `User:${USER}`, resourceType: 'topic', resourceName: TOPIC, operation: 'read' },
  { principal: `User:${USER}`, resourceType: 'group', resourceName: GROUP, operation: 'read' },
  { principal: 'User:ANONYMOUS', resourceType: 'topic', resourceName: TOPIC, operation: 'create' },
  { principal: 'User:ANONYMOUS', resourceType: 'topic', resourceName: '*', operation: 'describe' },
  { principal: 'User:ANONYMOUS', resourceType: 'group', resourceName: GROUP, operation: 'describe' },
];

function protectionOf(stores: Stores, addresses: readonly string[], pass: Pass): Protection {
  return {
    brokerSettingsOf: ({ id, listener }) => ({
      listeners: `${listener},SASL_SSL://${addresses[id - 1]}`,
      ...stores.brokerSettings,
      'security.inter.broker.protocol': 'SASL_SSL',
      'sasl.enabled.mechanisms': MECHANISM,
      'sasl.mechanism.inter.broker.protocol': MECHANISM,
      'listener.name.sasl_ssl.scram-sha-512.sasl.jaas.config': jaas(MECHANISM, BROKER_LOGIN),
      'connections.max.reauth.ms': 5000,
      'millrace.scram.initial.users': `${MECHANISM}=[name=broker,password=${BROKER_LOGIN.password}]`,
      'millrace.zookeeper.username': 'millrace',
      'millrace.zookeeper.password': 'zookeeper-secret',
      'authorizer.class.name': 'org.apache.kafka.metadata.authorizer.StandardAuthorizer',
      'super.users': 'User:broker',
    }),
    async prepare() {
      const client = new Client({
        bootstrapServers: addresses,
        securityProtocol: 'SASL_SSL',
        sslTruststoreLocation: stores.ours.ca,
        saslMechanism: MECHANISM,
        saslJaasConfig: jaas(MECHANISM, BROKER_LOGIN),
      });
      const admin = client.admin();
      await Promise.all([
        admin.setScramCredentials([{ user: USER, password: PASSWORD, mechanism: MECHANISM }]),
        admin.createAcls(ACLS),
      ]).finally(() => client.close());
    },
    clientSettingsOf: (name) => (name === 'kafka-clients' ? javaSettings : librdkafkaSettings)(pass),
  };
}

test(`on SASL_SSL with ACLs, ${FAILOVER}`, async (context) => {
  const stores = writeStores();
  context.onTestFinished(stores.remove);
  const addresses = (await Promise.all([1, 2, 3].map(freePort))).map((port) => `${LOOPBACK}:${port}`);
  const pass: Pass = {
    bootstrapServers: addresses.join(),
    trusted: stores.ours,
    login: { mechanism: MECHANISM, password: PASSWORD },
  };
  const loaded = await loadedCluster(context, protectionOf(stores, addresses, pass));

  await failOver(loaded);
});
