import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { messageOf } from '../../../src/base/millrace-error';
import { systemTls } from '../../../src/platform/tls/system-tls';
import { newAuthority } from '../../support/certificates';
import { startTestBroker } from '../../support/test-broker';
import { QUICK_JVM_FLAGS, runKafkaTool } from '../peers/kafka';
import { run } from '../peers/program';

const PASSWORD = 'secret';
const ca = newAuthority();
const leaf = ca.issue();
let folder: string;

const words = (line: string) => line.split(' ');
const openssl = (line: string, ...more: string[]) => run('openssl', [...words(line), ...more], { cwd: folder });
const keytool = (line: string, ...more: string[]) =>
  run('keytool', [...QUICK_JVM_FLAGS.map((flag) => `-J${flag}`), ...words(line), ...more], { cwd: folder });
const storeOf = (name: string, value = PASSWORD) => ({
  parts: [{ setting: 'location', path: join(folder, name) }],
  password: { setting: 'password', value },
});
const chainIn = (name: string, password?: string) =>
  systemTls.load({ keyStore: storeOf(name, password) }).chains[0]!.map(({ subject }) => subject);
const trustedIn = (name: string) => systemTls.load({ trustStore: storeOf(name) }).trusted.map(({ subject }) => subject);

beforeAll(() => {
  folder = mkdtempSync(join(tmpdir(), 'millrace-test-'));
  writeFileSync(join(folder, 'ca.pem'), ca.certificate);
  writeFileSync(join(folder, 'leaf.pem'), leaf.key + leaf.certificate);
});
afterAll(() => rmSync(folder, { recursive: true }));

test.each([
  ['', PASSWORD],
  ['', 'pässwörd'],
  ['', ''],
  [' -legacy', PASSWORD],
  [' -legacy', 'pässwörd'],
  [' -nomac -macalg sha512 -keypbe aes-128-cbc -certpbe des-ede3-cbc', PASSWORD],
  [' -macalg sha512 -keypbe NONE -certpbe NONE', PASSWORD],
])("openssl's PKCS#12 with the flags %j and the password %j is read", async (flags, password) => {
  await openssl(`pkcs12 -export -in leaf.pem -certfile ca.pem -out keys.p12 -passout pass:${password}${flags}`);
  expect(chainIn('keys.p12', password)).toEqual(['CN=localhost', 'CN=Test CA']);
  expect(() => chainIn('keys.p12', 'wrong')).toThrow('another password');
  await openssl(`pkcs12 -export -nokeys -in ca.pem -out trust.p12 -passout pass:${PASSWORD}${flags}`);
  expect(trustedIn('trust.p12')).toEqual(['CN=Test CA']);
});

test("keytool's JKS is read after the command that we advise, with the subject that Java prints", async () => {
  const name = String.raw`CN=\#a\+b, EMAILADDRESS=a@b.c, OU=one+OU=two, O="Acme, <Inc>;=", DC=com`;
  await keytool(
    `-genkeypair -keyalg EC -storetype JKS -keystore old.jks -storepass ${PASSWORD} -keypass ${PASSWORD} -dname`,
    name,
  );
  const advice = await Promise.resolve('old.jks').then(chainIn).catch(messageOf);
  await keytool(`${String(advice).split(': keytool ')[1]} -srcstorepass ${PASSWORD} -deststorepass ${PASSWORD}`);
  expect(chainIn('old.p12')).toEqual([
    String.raw`CN=\#a\+b,1.2.840.113549.1.9.1=#16056140622e63,OU=one+OU=two,O=Acme\, \<Inc\>\;\=,DC=com`,
  ]);
});

test("keytool's trust store with the ciphers of Java 8 is read", async () => {
  await keytool(
    `-J-Dkeystore.pkcs12.legacy -importcert -noprompt -file ca.pem -keystore java8.jks -storepass ${PASSWORD}`,
  );
  expect(trustedIn('java8.jks')).toEqual(['CN=Test CA']);
});

test.each(['TLSv1.2', 'TLSv1.3'])(
  'over %s, the Java client learns that its certificate has expired',
  async (version) => {
    const broker = await startTestBroker({
      listeners: 'SSL://127.0.0.1:0',
      'ssl.client.auth': 'required',
      'ssl.enabled.protocols': version,
      ...leaf.settings(),
    });
    const settings = { 'security.protocol': 'SSL', ...ca.issue({ expiresAtMs: Date.now() - 2000 }).settings() };
    const file = join(folder, 'client.properties');
    writeFileSync(
      file,
      Object.entries(settings)
        .map(([name, value]) => `${name}=${value}\n`)
        .join(''),
    );
    const args = ['--bootstrap-server', broker.bootstrapServers[0]!, '--command-config', file, '--list'];
    const { stdout, stderr } = await runKafkaTool('org.apache.kafka.tools.TopicCommand', args, { mayFail: true });
    expect(stdout + stderr).toMatch(/SslAuthenticationException[^]*certificate_expired/);
  },
);
