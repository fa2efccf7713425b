import { expect, test } from 'vitest';
import { BROKER_SETTINGS } from '../../src/broker/settings/broker-settings';
import { environmentSettings } from '../../src/entry/environment-settings';

const valueOf = (value: string) => environmentSettings({ KAFKA_A: value })[0]!.value;

test.each([
  ['KAFKA_NUM_PARTITIONS', 'num.partitions'],
  ['KAFKA_LISTENER_NAME_SASL__SSL_SSL_CLIENT_AUTH', 'listener.name.sasl_ssl.ssl.client.auth'],
  ['KAFKA_LISTENER_NAME_A_SCRAM___SHA___256_SASL_JAAS_CONFIG', 'listener.name.a.scram-sha-256.sasl.jaas.config'],
  ['KAFKA_ADVERTISED_PORT', 'advertised.port'],
])('%s sets %s', (variable, name) => {
  expect(environmentSettings({ [variable]: '1' })).toEqual([{ name, value: '1', origin: variable }]);
});

test('every broker setting has a variable', () => {
  const names = Object.keys(BROKER_SETTINGS);
  const variables = Object.fromEntries(names.map((name) => [`KAFKA_${name.replaceAll('.', '_').toUpperCase()}`, '1']));
  expect(new Set(environmentSettings(variables).map(({ name }) => name))).toEqual(new Set(names));
});

test("the JVM's variables, service links and other programs' variables are passed over", () => {
  const variables = {
    KAFKA_OPTS: '-Da=b',
    KAFKA_HEAP_OPTS: '-Xmx1g',
    KAFKA_JMX_PORT: '9999',
    KAFKA_LOG4J_ROOT_LOGLEVEL: 'WARN',
    KAFKA_TOOLS_LOG4J_LOGLEVEL: 'WARN',
    KAFKA_VERSION: '4.2.0',
    KAFKA_PORT: 'tcp://127.0.0.1:9092',
    KAFKA_PORT_9092_TCP: 'tcp://127.0.0.1:9092',
    KAFKA_PORT_9092_TCP_ADDR: '127.0.0.1',
    KAFKA_SERVICE_HOST: '127.0.0.1',
    KAFKA_SERVICE_PORT_CLIENTS: '9092',
    KAFKA_SSL_PORT: 'tcp://127.0.0.1:9093',
    KAFKA_SSL_SERVICE_PORT: '9093',
    KAFKA_: '1',
    KAFKAJS_DEBUG: '1',
    MY_KAFKA_NODE_ID: '1',
  };
  expect(environmentSettings(variables)).toEqual([]);
});

test("a backslash continues a line and ends a PEM's lines, and otherwise stays", () => {
  expect(valueOf('required \\\n   username="a";')).toBe('required username="a";');
  expect(valueOf(String.raw`-----BEGIN X-----\nAA\n-----END X-----`)).toBe('-----BEGIN X-----\nAA\n-----END X-----');
  expect(valueOf(String.raw`C:\new\data`)).toBe(String.raw`C:\new\data`);
});

test('KAFKA_OPTS names the JAAS file', () => {
  const KAFKA_OPTS = '-Djava.security.auth.login.config=/a -Xss1m -Djava.security.auth.login.config=/b.conf -Dc=d';
  expect(environmentSettings({ KAFKA_OPTS })).toEqual([
    { name: 'java.security.auth.login.config', value: '/b.conf', origin: 'KAFKA_OPTS' },
  ]);
});
