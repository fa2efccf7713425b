import { pbkdf2Sync } from 'node:crypto';
import { describe, expect, test } from 'vitest';
import { alterUserScramCredentialsApi } from '../../../src/protocol/apis/alter-user-scram-credentials';
import { expectRefusal, fileWith } from '../run-tool';
import { toolCluster } from './tool-cluster';

const { run, json, proxied } = toolCluster('configs');

test("JSON has a user's quotas and credentials together, and each mechanism can go alone", async () => {
  await run('--alter --user shop --add-config producer_byte_rate=1e6');
  await run('--alter --user shop --client app --add-config producer_byte_rate=5');
  const both = 'SCRAM-SHA-256=[iterations=8192,password=hush],SCRAM-SHA-512=[password=hush]';
  const short = { mechanism: 'SCRAM-SHA-256', iterations: 8192 };
  const own = { entity: { user: 'shop' }, quotas: { producer_byte_rate: 1e6 } };
  expect(await json(`--alter --user shop --add-config ${both}`)).toEqual([
    { ...own, credentials: [short, { mechanism: 'SCRAM-SHA-512', iterations: 4096 }] },
  ]);
  await run('--alter --user shop --delete-config SCRAM-SHA-512');
  expectRefusal(
    await run('--alter --user shop --delete-config SCRAM-SHA-256,SCRAM-SHA-512'),
    "isn't set: SCRAM-SHA-512.",
  );
  expect(await json('--describe --user shop')).toEqual([{ ...own, credentials: [short] }]);
  expect(await json('--describe --entity-type users --entity-type clients')).toEqual([
    { entity: { user: 'shop', clientId: 'app' }, quotas: { producer_byte_rate: 5 }, credentials: [] },
  ]);
});

test('a password keeps its commas, brackets and equals signs, from a flag and from a file', async () => {
  const { proxy, run } = await proxied();
  const password = 'a,b=[c]d é';
  await run('--alter --user typed --add-config', `SCRAM-SHA-256=[password=${password}]`);
  for (const value of [`[password=${password}]`, `password=${password}`]) {
    await run('--alter --user filed --add-config-file', fileWith(`SCRAM-SHA-256=${value}\n`, 'user.properties'));
  }
  const sent = proxy.seen(alterUserScramCredentialsApi).flatMap(({ request }) => request.upsertions);
  const fits = sent.map(({ salt, saltedPassword }) =>
    saltedPassword.equals(pbkdf2Sync(password, salt, 4096, 32, 'sha256')),
  );
  expect(fits).toEqual([true, true, true]);
});

describe('is refused in one line that shows no password:', () => {
  const add = '--alter --user a --add-config';
  test.each([
    [`${add} SCRAM-SHA-256=[password=hush,iterations=8192]`, 'with the password last'],
    [`${add} SCRAM-SHA-256=[hush]`, 'must be [password=…]'],
    [`${add} SCRAM-SHA-256=[password=hush`, 'Item 1 of --add-config'],
    [`${add} SCRAM-SHA-256=[password=a],hush=hush]`, 'a command of their own'],
    [`${add} SCRAM-SHA-256=[password=hush],producer_byte_rate=1`, 'a command of their own'],
    [`${add} SCRAM-SHA-256=[password=a hush]`, 'too many arguments'],
    [`${add} SCRAM-SHA-256=[iterations=10,password=hush]`, 'iterations must be a whole number from 4096 to 16384'],
    [`${add} SCRAM-SHA-1=[password=hush]`, 'no setting "SCRAM-SHA-1" here'],
    [`${add} SCRAM-SHA-1=[password=a],hush=hush]`, 'no setting "SCRAM-SHA-1" here'],
    [`${add} producer_byte_rate=[password=hush]`, 'must be a number above 0'],
    [`${add} producer_byte_rate=1MB`, 'got "1MB"'],
    [`${add} producer_byte_rate=1.5`, 'INVALID_REQUEST'],
    ['--alter --user a --add-confg=SCRAM-SHA-256=[password=hush]', 'unknown option'],
    ['--alter --user a --delete-config SCRAM-SHA-256=[password=a,hush]', 'names without values'],
    ['--alter --user a --delete-config producer_byte_rate', "isn't set: producer_byte_rate."],
    ['--alter --user-defaults --add-config SCRAM-SHA-256=[password=hush]', 'belong to a named user'],
    ['--alter --user a --client b --add-config SCRAM-SHA-256=[password=hush]', 'belong to a named user'],
    ['--alter --ip 192.0.2.1 --add-config producer_byte_rate=1', 'There are connection_creation_rate.'],
    ['--alter --user= --add-config producer_byte_rate=1', 'The name of the user is empty.'],
    ['--alter --entity-type users --add-config producer_byte_rate=1', 'needs --entity-name or --entity-default'],
    ['--describe --user a --ip 192.0.2.1', "--user and --ip can't be used together."],
    ['--describe --user a --user-defaults', "--user and --user-defaults can't be used together."],
    ['--describe --entity-type users --entity-name a --entity-default', 'takes one --entity-name or'],
  ])('%s', async (line, cause) => {
    const output = await run(line);
    expectRefusal(output, cause);
    expect(output.stderr).not.toContain('hush');
  });
});
