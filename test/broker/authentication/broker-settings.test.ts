import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { expect, test } from 'vitest';
import { plainMechanism } from '../../../src/rpc/sasl/plain-client';
import { temporaryFolder } from '../../support/temporary-folder';
import { OAUTH_MODULE, OWN, PLAIN_MODULE, refusedWith, saslRig, SCRAM_MODULE } from './sasl-rig';

const PLAIN_JAAS = `${OWN}plain.sasl.jaas.config`;
const OAUTH = { 'sasl.enabled.mechanisms': 'OAUTHBEARER' };
const CLUSTER = { 'zookeeper.connect': '127.0.0.1:1' };
const as = (username: string) => plainMechanism(() => ({ username, password: 'x' }));

function fileWith(text: string) {
  const path = join(temporaryFolder(), 'file');
  writeFileSync(path, text);
  return path;
}

test.each([
  [{ 'sasl.enabled.mechanisms': '' }, 'Set sasl.enabled.mechanisms'],
  [{ 'sasl.enabled.mechanisms': 'GSSAPI' }, 'must be a list of PLAIN, SCRAM-SHA-256'],
  [{ [PLAIN_JAAS]: '' }, `offers PLAIN to nobody. List its users in ${PLAIN_JAAS}`],
  [{ [PLAIN_JAAS]: `${PLAIN_MODULE} user_a="hunter2"` }, `${PLAIN_JAAS} is not valid JAAS at its end`],
  [{ [PLAIN_JAAS]: 'com.example.LdapLoginModule required user_a="hunter2";' }, "must name Kafka's PlainLoginModule"],
  [{ [`${OWN}plain.sasl.server.callback.handler.class`]: 'com.example.Ldap' }, "which Millrace can't run"],
  [OAUTH, 'offers OAUTHBEARER with no keys to check'],
  [
    { ...OAUTH, [`${OWN}oauthbearer.sasl.jaas.config`]: `${OAUTH_MODULE};` },
    'offers OAUTHBEARER with no keys to check',
  ],
  [{ ...OAUTH, 'sasl.oauthbearer.jwks.endpoint.url': 'https://a:hunter2@127.0.0.1:1/' }, 'must not hold a username'],
  [
    { ...CLUSTER, 'sasl.mechanism.inter.broker.protocol': 'OAUTHBEARER' },
    "which listener SASL_PLAINTEXT doesn't offer",
  ],
  [CLUSTER, "can't log in at the others. PLAIN needs sasl.jaas.config with a username and a password"],
])('%j stops the start', async (settings, problem) => {
  const error: unknown = await saslRig(settings).catch((thrown: unknown) => thrown);

  expect(error).toMatchObject({ name: 'MillraceError', message: expect.stringContaining(problem) as string });
  expect(String(error)).not.toContain('hunter2');
});

test('a file that is missing or garbled stops the start', async () => {
  const garbled = fileWith('KafkaServer {\n  a=b');
  const jaas = (path: string) => saslRig({ 'java.security.auth.login.config': path });

  await expect(jaas(`${garbled}.none`)).rejects.toThrow("doesn't exist");
  await expect(jaas(garbled)).rejects.toThrow(`${garbled} is not valid JAAS at line 2, character 4`);
  await expect(
    saslRig({ ...OAUTH, 'sasl.oauthbearer.jwks.endpoint.url': pathToFileURL(garbled).href }),
  ).rejects.toThrow('not a JSON Web Key Set');
});

test("a mechanism's own setting comes before the listener's section of the file, and that before KafkaServer", async () => {
  const section = (name: string, user: string) => `${name} { ${SCRAM_MODULE}; ${PLAIN_MODULE} user_${user}="x"; };`;
  const general = section('KafkaServer', 'general');
  const both = general + section('sasl_plaintext.KafkaServer', 'listener');
  const users = ['own', 'listener', 'general'];

  for (const [admitted, file, own] of [
    ['own', both, `${PLAIN_MODULE} user_own="x";`],
    ['listener', both, ''],
    ['general', general, ''],
  ]) {
    const rig = await saslRig({ 'java.security.auth.login.config': fileWith(file), [PLAIN_JAAS]: own });
    expect(await Promise.all(users.map((user) => rig.logIn(as(user))))).toMatchObject(
      users.map((user) => (user === admitted ? `User:${user}` : refusedWith('Invalid username'))),
    );
  }
});
