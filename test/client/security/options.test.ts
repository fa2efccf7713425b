import { expect, test } from 'vitest';
import { Client, type ClientOptions } from '../../../src/entry/client';
import { newAuthority } from '../../support/certificates';
import { fileWith } from '../../cli/run-tool';
import { recordingLogger } from '../../support/recording-logger';

/** Nothing here connects to it. */
const UNUSED = { bootstrapServers: ['127.0.0.1:9'] };
const LOGIN = { mechanism: 'PLAIN', username: 'alice', password: 'hunter2' } as const;
const authority = newAuthority();
const ca = authority.certificate;
const { key, certificate: cert } = authority.issue({ subject: 'CN=alice' });

const refusal = (message: string) =>
  expect.objectContaining({ code: 'INVALID_SETTING', message: expect.stringContaining(message) });

test.each<[string, object]>([
  ['ssl must be true, false or an object, got a string', { ssl: 'hunter2' }],
  ['a broker is always verified', { ssl: { rejectUnauthorized: false } }],
  ['there is no option "caFile"', { ssl: { caFile: 'ca.pem' } }],
  ["ssl.ca must be a file's content", { ssl: { ca: 'ca.pem' } }],
  ['ssl.ca holds no certificate', { ssl: { ca: [] } }],
  ['ssl.cert and ssl.key go together', { ssl: { key } }],
  ['give ssl.pfx, or ssl.cert and ssl.key', { ssl: { key, cert, pfx: Buffer.from('hunter2') } }],
  ['ssl.key', { ssl: { key: authority.issue({ subject: 'CN=bob' }).key, cert } }],
  ['ssl and sslTruststoreCertificates both give that store', { ssl: { ca }, sslTruststoreCertificates: ca }],
  ['sslTruststoreLocation', { ssl: true, sslTruststoreLocation: 'no-such.p12' }],
  ['sslTruststoreCertificates has no effect without securityProtocol', { sslTruststoreCertificates: ca }],
  ['securityProtocol is PLAINTEXT, which the option ssl contradicts', { securityProtocol: 'PLAINTEXT', ssl: true }],
  ['securityProtocol is SSL, which the option sasl contradicts', { securityProtocol: 'SSL', sasl: LOGIN }],
  ['names the listener "SASL_SSL"', { bootstrapServers: 'SASL_SSL://127.0.0.1:9', sasl: LOGIN }],
  ['sasl must be an object, got a string', { sasl: 'hunter2' }],
  ['sasl.mechanism must be one of PLAIN', { sasl: { ...LOGIN, mechanism: 'GSSAPI' } }],
  ['sasl.password must be a string, got undefined', { sasl: { ...LOGIN, password: undefined } }],
  ["sasl.username can't be empty", { sasl: { ...LOGIN, username: '' } }],
  ['give sasl.credentials, or sasl.username', { sasl: { ...LOGIN, credentials: () => LOGIN } }],
  ['The options are mechanism, token', { sasl: { mechanism: 'oauthbearer', oauthBearerProvider: () => 'hunter2' } }],
  [
    'ssl.truststore.location in sasl.jaas.config',
    {
      securityProtocol: 'SASL_PLAINTEXT',
      saslMechanism: 'OAUTHBEARER',
      saslOauthbearerTokenEndpointUrl: 'https://127.0.0.1:9/token',
      saslJaasConfig:
        'org.apache.kafka.common.security.oauthbearer.OAuthBearerLoginModule required clientId=a clientSecret=hunter2 ssl.truststore.location="no-such.p12";',
    },
  ],
  ['sasl.start must be a function', { sasl: { mechanism: 'OWN', start: 'hunter2' } }],
  ['sasl and saslMechanism are two ways', { sasl: LOGIN, saslMechanism: 'PLAIN' }],
  ['PLAIN needs sasl.jaas.config', { securityProtocol: 'SASL_PLAINTEXT', saslMechanism: 'PLAIN' }],
  ['saslJaasConfig', { securityProtocol: 'SASL_PLAINTEXT', saslJaasConfig: 'Module required password="hunter2' }],
])('it is refused at once, and shows no secret: %s', (message, options) => {
  const make = () => new Client({ ...UNUSED, ...options } as ClientOptions);
  expect(make).toThrow(refusal(message));
  expect(make).not.toThrow(/hunter2|BEGIN/);
});

test("what a client makes can't have security of its own, nor an address that asks for more", () => {
  const client = new Client(UNUSED);
  expect(() => client.producer({ sasl: LOGIN } as object)).toThrow(refusal('sasl is an option of new Client'));
  expect(() => client.admin({ bootstrapServers: 'SSL://127.0.0.1:9' })).toThrow(refusal('names the listener "SSL"'));
});

test("a file's private key whose lines aren't joined stays out of the warnings", () => {
  const logger = recordingLogger();

  new Client({ ...UNUSED, logger, propertiesFile: fileWith(`ssl.keystore.key=${key}`, 'client.properties') });

  const logged = JSON.stringify(logger.entries);
  expect(logged).toContain('A setting has no effect without security.protocol');
  expect(logged).not.toContain(key.split('\n')[2]!.slice(0, 20));
});
