import { generateKeyPairSync, X509Certificate } from 'node:crypto';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { MillraceError } from '../../src/base/millrace-error';
import { defaultValues } from '../../src/base/settings/setting-table';
import { systemTls } from '../../src/platform/tls/system-tls';
import { TLS_SETTINGS, tlsOptionsOf, type TlsSettingValues } from '../../src/ports/tls-settings';
import { der, oid, sequence } from '../../src/testing/certificates';
import { newAuthority } from '../support/certificates';
import { temporaryFolder } from '../support/temporary-folder';

const ca = newAuthority();
const team = ca.intermediate('CN=Team');
const leaf = team.issue();
const PEM = leaf.key + leaf.chain;

const load = (values: Partial<TlsSettingValues>) =>
  systemTls.load(tlsOptionsOf({ ...defaultValues(TLS_SETTINGS), ...values }));

function fileWith(content: string | Buffer, name = 'store') {
  const path = join(temporaryFolder(), name);
  writeFileSync(path, content);
  return path;
}

const chainIn = (content: string | Buffer, values: Partial<TlsSettingValues> = {}) =>
  load({ sslKeystoreLocation: fileWith(content), ...values }).chains[0]!.map(({ subject }) => subject);
const trustedIn = (content: string | Buffer, sslTruststorePassword: string | null = null) =>
  load({ sslTruststoreLocation: fileWith(content), sslTruststorePassword }).trusted.map(({ subject }) => subject);

describe('a key store', () => {
  const oldStyle = leaf.privateKey.export({
    format: 'pem',
    type: 'sec1',
    cipher: 'aes-128-cbc',
    passphrase: 'hunter2',
  });

  test.each([
    ['as it is', PEM],
    ['in another order', team.certificate + leaf.certificate + leaf.key],
    ['with Windows line ends and a byte order mark', `\ufeff${PEM.replaceAll('\n', '\r\n')}`],
    ['in UTF-16', Buffer.from(`\ufeff${PEM}`, 'utf16le')],
    ['on one line', PEM.replaceAll('\n', '')],
    ['with line ends spelled out', PEM.replaceAll('\n', '\\n')],
    ['indented, among comments', `Bag Attributes\n  friendlyName: a\n${PEM.replace(/^/gm, '\t')}`],
    ['with an encrypted key', leaf.encryptedKey('hunter2') + leaf.chain],
    ['with a key encrypted in the old way, on one line', (oldStyle + leaf.chain).replaceAll('\n', ' ')],
  ])('may be PEM %s', (_how, content) => {
    expect(chainIn(content, { sslKeyPassword: 'hunter2' })).toEqual(['CN=localhost', 'CN=Team']);
  });

  test("may be PKCS#12, whose key has the store's password or its own", () => {
    const chain = ['CN=localhost', 'CN=Team', 'CN=Test CA'];
    expect(chainIn(leaf.keyStore('pässword'), { sslKeystorePassword: 'pässword' })).toEqual(chain);
    expect(chainIn(leaf.keyStore('a', 'b'), { sslKeystorePassword: 'a', sslKeyPassword: 'b' })).toEqual(chain);
    expect(chainIn(leaf.keyStore('a'), { sslKeystorePassword: 'a', sslKeyPassword: 'ignored' })).toEqual(chain);
  });

  const weakKey = generateKeyPairSync('rsa', { modulusLength: 512 }).privateKey;
  test.each([
    [leaf.keyStore('other'), 'needs another password than ssl.keystore.password'],
    [leaf.keyStore('hunter2', 'other'), 'private key that needs another password than ssl.key.password'],
    [leaf.encryptedKey('other') + leaf.chain, 'private key that needs another password than ssl.key.password'],
    [leaf.chain, 'has no private key'],
    [leaf.key, 'has no certificate.'],
    [leaf.key + ca.certificate, 'no certificate that belongs to its private key'],
    [PEM.slice(0, -40), 'has a CERTIFICATE that is cut short'],
    [PEM.replace('\nMI', '\nXX'), 'has a damaged private key'],
    [leaf.keyStore('hunter2').subarray(0, 500), 'is damaged'],
    [ca.issue({ privateKey: weakKey }).keyStore('hunter2'), 'key too small'],
    ['hunter2', 'is neither PEM'],
    ['', 'is empty'],
    [Buffer.alloc(4 * 1024 * 1024 + 1), 'over the limit of 4 MiB'],
  ])('that is unusable is named with its fault (%#)', (content, says) => {
    const attempt = () => chainIn(content, { sslKeystorePassword: 'hunter2', sslKeyPassword: 'hunter2' });
    expect(attempt).toThrow(/^ssl\.keystore\.location \(".*store"\) (?![^]*hunter2)/);
    expect(attempt).toThrow(says);
  });

  test('in JKS gets the command that converts it', () => {
    const path = fileWith(Buffer.from('feedfeed00000002', 'hex'), 'my broker.jks');
    expect(() => load({ sslKeystoreLocation: path })).toThrow(
      `keytool -importkeystore -srckeystore "${path}" -srcstoretype JKS -destkeystore "${path.replace('.jks', '.p12')}" -deststoretype PKCS12`,
    );
  });

  test('that is damaged anywhere gives a clear error or still loads', () => {
    const whole = ca.issue().keyStore('');
    for (let at = 0; at < whole.length; at += 7) {
      const content = Buffer.from(whole).fill(whole[at]! ^ 0x21, at, at + 1);
      try {
        // With no password a trust store's MAC isn't checked, so the damage reaches every parser.
        void systemTls.load({ trustStore: { parts: [{ setting: 'store', content }] } }).trusted.length;
      } catch (error) {
        expect(error).toBeInstanceOf(MillraceError);
      }
    }
  });
});

test.each([
  [{ sslKeystoreLocation: '/no/such/file.p12' }, 'ssl.keystore.location ("/no/such/file.p12") does not exist.'],
  [{ sslTruststoreLocation: '/' }, 'ssl.truststore.location ("/") is a folder.'],
  [{ sslKeystoreLocation: PEM }, /^ssl.keystore.location must be a path, and holds PEM text.$/],
  [
    { sslKeystoreKey: '/etc/key.pem', sslKeystoreCertificateChain: leaf.chain },
    'ssl.keystore.key must be the PEM text',
  ],
  [{ sslTruststoreCertificates: '-----BEGIN CERTIFICATE-----' }, 'end each of its lines but the last with a backslash'],
  [{ sslKeystoreKey: leaf.encryptedKey('a'), sslKeystoreCertificateChain: leaf.chain }, 'Set ssl.key.password.'],
  [{ sslKeystoreKey: leaf.key }, 'go together'],
  [{ sslTruststoreLocation: 'a', sslTruststoreCertificates: 'b' }, 'are both set'],
  [{ sslTruststoreCertificates: leaf.key }, 'ssl.truststore.certificates has no certificate.'],
  [{ sslEnabledProtocols: ['TLSv1.2'], sslCipherSuites: ['TLS_AES_128_GCM_SHA256'] }, 'has no suite for a version'],
])("settings that can't work say why (%#)", (values, says) => {
  expect(() => load(values)).toThrow(says);
});

test('a trust store may be PEM, DER or PKCS#12', () => {
  expect(trustedIn(ca.certificate + team.certificate)).toEqual(['CN=Test CA', 'CN=Team']);
  expect(trustedIn(new X509Certificate(ca.certificate).raw)).toEqual(['CN=Test CA']);
  expect(trustedIn(ca.trustStore('a'), 'a')).toEqual(['CN=Test CA']);
  expect(trustedIn(ca.trustStore('a'))).toEqual(['CN=Test CA']);
  expect(() => trustedIn(ca.trustStore('a'), 'b')).toThrow('another password than ssl.truststore.password');
});

test("as in Java, a key store that serves as a trust store lends no trust to its key's issuers", () => {
  expect(trustedIn(leaf.keyStore('a', 'b'), 'a')).toEqual(['CN=localhost']);
});

test.each([
  ['2.5.4.3', der(0x0c, Buffer.from(' a,b+c="d"#\\ ')), String.raw`CN=\ a\,b\+c\=\"d\"\#\\\ `],
  ['2.5.4.3', der(0x0c, Buffer.from('a\0b')), String.raw`CN=a\00b`],
  ['2.5.4.10', der(0x1e, Buffer.from('Ωü', 'utf16le').swap16()), 'O=Ωü'],
  ['2.5.4.10', der(0x14, Buffer.from('ü', 'latin1')), 'O=ü'],
  ['1.2.840.113549.1.9.1', der(0x16, Buffer.from('a@b.c')), '1.2.840.113549.1.9.1=#16056140622e63'],
])('a subject is printed as RFC 2253 has it (%#)', (type, value, printed) => {
  const { certificate } = ca.issue({ subject: sequence(der(0x31, sequence(oid(type), value))) });
  expect(trustedIn(certificate)).toEqual([printed]);
});
