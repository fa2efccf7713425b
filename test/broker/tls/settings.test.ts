import { describe, expect, test } from 'vitest';
import { changeProblem } from '../../../src/broker/tls/certificate-changes';
import { listenerOptionsOf } from '../../../src/broker/tls/listener-options';
import { principalRules, userNameOf } from '../../../src/broker/tls/principal-rules';
import { systemTls } from '../../../src/platform/tls/system-tls';
import { newAuthority, type Authority, type Leaf } from '../../support/certificates';
import { failure, read } from '../settings-file';

const LISTENERS = 'listeners=PLAINTEXT://:9092,SSL://:9093,SASL_SSL://:9094';

function optionsOf(name: string, ...lines: string[]) {
  const { settings } = read(LISTENERS, 'ssl.keystore.location=/all.p12', ...lines);
  return listenerOptionsOf(settings, name, settings.listenerSettings.get(name)!, new Map());
}

test("a listener's own setting wins, and messages then use its name", () => {
  const own = 'listener.name.SSL.ssl.keystore.location=/own.p12';
  expect([optionsOf('SSL', own), optionsOf('SASL_SSL', own)].map(({ tls }) => tls.keyStore?.parts)).toEqual([
    [{ setting: 'listener.name.ssl.ssl.keystore.location', path: '/own.p12' }],
    [{ setting: 'ssl.keystore.location', path: '/all.p12' }],
  ]);
  expect(() => optionsOf('SSL', 'listener.name.ssl.ssl.keystore.location=')).toThrow(
    'SSL uses TLS, and has no key store',
  );
});

test('a SASL_SSL listener asks for certificates only by its own setting', () => {
  expect(optionsOf('SSL', 'ssl.client.auth=REQUIRED').clientAuth).toBe('required');
  expect(optionsOf('SASL_SSL', 'ssl.client.auth=required').clientAuth).toBe('none');
  expect(optionsOf('SASL_SSL', 'listener.name.sasl_ssl.ssl.client.auth=required').clientAuth).toBe('required');
});

test('PEM may go on over several lines of the file', () => {
  const leaf = newAuthority().issue();
  const continued = (pem: string) => pem.trim().replaceAll('\n', ' \\\n');
  const { tls } = optionsOf(
    'SSL',
    'ssl.keystore.location=',
    `ssl.keystore.key=${continued(leaf.key)}`,
    `ssl.keystore.certificate.chain=${continued(leaf.chain)}`,
  );
  expect(systemTls.load(tls).chains).toMatchObject([[{ subject: 'CN=localhost' }]]);
});

test('old versions may be listed, and are not used', () => {
  expect(optionsOf('SSL', 'ssl.enabled.protocols=TLSv1.2,TLSv1.1,TLSv1').tls.protocols).toEqual(['TLSv1.2']);
});

test('an empty algorithm turns off the check of host names', () => {
  expect(optionsOf('SSL').tls.checksHostName).toBe(true);
  expect(optionsOf('SSL', 'ssl.endpoint.identification.algorithm=').tls.checksHostName).toBe(false);
});

test('security.inter.broker.protocol names the listener for brokers', () => {
  expect(read(LISTENERS, 'security.inter.broker.protocol=SSL').settings.interBrokerListenerName).toBe('SSL');
});

test.each([
  ['security.inter.broker.protocol=SASL_PLAINTEXT', 'needs a listener whose name and protocol are SASL_PLAINTEXT'],
  ['security.inter.broker.protocol=SSL\ninter.broker.listener.name=SSL', 'are both set'],
  ['listener.name.ssl.ssl.client.auth=true', 'listener.name.ssl.ssl.client.auth must be one of none'],
  ['ssl.enabled.protocols=TLSv1.1', 'Older versions are unsafe'],
  ['ssl.cipher.suites=ECDHE-RSA-AES256-GCM-SHA384', "Java's names"],
  ['ssl.keystore.type=PKCS11', 'one of JKS, PKCS12, PEM'],
  ['ssl.principal.mapping.rules=RULE:^CN=(.*)$/$1', 'Write it like'],
  ['ssl.principal.mapping.rules=RULE:^CN=(\\\\p{Alpha}+)$/$1/', 'Java and JavaScript share'],
  ['ssl.principal.mapping.rules=RULE:^CN=([a-z&&[^b]]+)$/$1/', 'Java and JavaScript share'],
  ['ssl.principal.mapping.rules=RULE:^CN=(.*+)$/$1/', 'Java and JavaScript share'],
])('%s stops the start', (line, says) => {
  expect(() => read(LISTENERS, line)).toThrow(failure('INVALID_SETTING', says));
});

test('TLS settings that no listener uses get a warning', () => {
  expect(read('ssl.client.auth=required').logged).toMatchObject([
    { level: 'warn', fields: { settings: 'ssl.client.auth' } },
  ]);
  expect(read(LISTENERS, 'ssl.client.auth=required').logged).toEqual([]);
});

// The names are those that Apache Kafka 4.2 gives.
test.each([
  ['DEFAULT', 'CN=Duke,OU=Soft,O=Sun'],
  ['RULE:^CN=(.*?),OU=(.*?),.*$/$1@$2/U', 'DUKE@SOFT'],
  ['RULE:(.*)/x$1/', 'xCN=Duke,OU=Soft,O=Sunx'],
  ['RULE:^CN=([^,]*).*$/$1$2$10$0/', 'Duke$2Duke0CN=Duke,OU=Soft,O=Sun'],
  ['RULE:(?i)^cn=(?<n>\\w+).*/${n}\\/a/L', 'duke/a'],
  ['RULE:CN=Duke/x/,DEFAULT', 'CN=Duke,OU=Soft,O=Sun'],
  ['RULE:^CN=(\\w+),.*$/$1/L,,DEFAULT,', 'duke'],
  ['RULE:x/y/', undefined],
])('%s maps a subject to %s', (text, name) => {
  const parsed = principalRules.parse(text);
  expect('value' in parsed && userNameOf('CN=Duke,OU=Soft,O=Sun', parsed.value)).toBe(name);
});

describe('a running broker', () => {
  const [ca, newCa] = [newAuthority(), newAuthority('CN=New CA')];
  const stores = (leaf: Leaf, ...trusted: Authority[]) =>
    systemTls.load({
      keyStore: { parts: [{ setting: 'keys', content: leaf.key + leaf.chain }] },
      trustStore: { parts: trusted.map(({ certificate }) => ({ setting: 'trust', content: certificate })) },
    });
  const problemWith = (next: ReturnType<typeof stores>, allows = false, isBetweenBrokers = true) =>
    changeProblem(
      stores(ca.issue(), ca),
      next,
      { sslAllowDnChanges: allows, sslAllowSanChanges: allows },
      { nowMs: Date.now(), isBetweenBrokers },
    );

  test.each([
    [{ subject: 'CN=other' }, 'ssl.allow.dn.changes'],
    [{ hosts: ['localhost', '::1', 'more'] }, 'lacks IP Address:127.0.0.1.'],
  ])('takes a certificate with %j only if it is allowed to', (request, says) => {
    expect(problemWith(stores(ca.issue(request), ca))).toContain(says);
    expect(problemWith(stores(ca.issue(request), ca), true)).toBeUndefined();
  });

  test('takes no certificate outside its dates', () => {
    expect(problemWith(stores(ca.issue({ expiresAtMs: Date.now() - 2000 }), ca), true)).toContain('expired at');
    expect(problemWith(stores(ca.issue({ validFromMs: Date.now() + 60_000 }), ca), true)).toContain('not valid before');
  });

  test('changes its authority only once brokers would trust the new one', () => {
    expect(problemWith(stores(newCa.issue(), ca))).toContain('would not trust its own');
    expect(problemWith(stores(newCa.issue(), ca, newCa))).toBeUndefined();
    expect(problemWith(stores(newCa.issue(), ca), false, false)).toBeUndefined();
  });
});
