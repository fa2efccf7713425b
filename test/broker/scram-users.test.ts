import { createHash, createHmac, pbkdf2Sync } from 'node:crypto';
import { chmodSync, statSync } from 'node:fs';
import { describe, expect, onTestFinished, test } from 'vitest';
import { launchBroker } from '../../src/entry/launch-broker';
import { settingsOption } from '../../src/entry/check-options';
import { alterUserScramCredentialsApi } from '../../src/protocol/apis/alter-user-scram-credentials';
import { createTopicsApi } from '../../src/protocol/apis/create-topics';
import { describeConfigsApi } from '../../src/protocol/apis/describe-configs';
import { ErrorCode } from '../../src/protocol/error-codes';
import { brokerSettings } from '../support/broker-settings';
import { recordingLogger } from '../support/recording-logger';
import { temporaryFolder } from '../support/temporary-folder';
import { WireClient } from '../support/wire-client';

const INITIAL_USERS = 'millrace.scram.initial.users';
const usersOf = (text: string) => brokerSettings({ [INITIAL_USERS]: text }).millraceScramInitialUsers;

/** As RFC 5802 defines them. */
function keysOf(hash: 'sha256' | 'sha512', saltedPassword: Buffer) {
  const keyNamed = (name: string) => createHmac(hash, saltedPassword).update(name).digest();
  return { storedKey: createHash(hash).update(keyNamed('Client Key')).digest(), serverKey: keyNamed('Server Key') };
}

async function start(folder: string, settings: Record<string, string | number> = {}) {
  const logger = recordingLogger();
  const all = { listeners: 'PLAINTEXT://127.0.0.1:0', 'log.dirs': folder, ...settings };
  const broker = await launchBroker(settingsOption('test', all), logger);
  onTestFinished(() => broker.close());
  const client = await WireClient.connect(broker.listeners[0]!.port);
  onTestFinished(() => client.close());
  return { broker, client, logger };
}

describe('the setting for the first users', () => {
  test("takes kafka-storage's entries, however they are separated", () => {
    const salted = Buffer.alloc(32, 1);
    const text = `SCRAM-SHA-256=[name=a,password=p=q], SCRAM-SHA-512=[ name="a", password=" ],[ ", iterations=8192 ];SCRAM-SHA-256=[name=b,salt="c2FsdA==",saltedpassword=${salted.toString('base64')}]`;
    expect(usersOf(text)).toEqual([
      { name: 'a', mechanism: 'SCRAM-SHA-256', iterations: 4096, password: 'p=q' },
      { name: 'a', mechanism: 'SCRAM-SHA-512', iterations: 8192, password: ' ],[ ' },
      { name: 'b', mechanism: 'SCRAM-SHA-256', iterations: 4096, salt: Buffer.from('salt'), password: salted },
    ]);
  });

  test.each([
    ['hunter2', 'needs the form SCRAM-SHA-256=[name=admin,password=secret]'],
    ['SCRAM-SHA-256=[name=a,password=x,hunter2]', 'with quotes around a value'],
    ['SCRAM-SHA-256=[name=a,password=hunter2', 'needs the form'],
    ['SCRAM-SHA-256=[name=a,password=x]hunter2]', 'in entry 2'],
    ['SCRAM-SHA-256=[name=a,password=x,hunter2=y]', 'no fields but'],
    ['SCRAM-SHA-1=[name=a,password=hunter2]', 'needs the mechanism'],
    ['SCRAM-SHA-256=[password=hunter2]', 'needs a name'],
    ['SCRAM-SHA-256=[name=hunter2]', 'either a password or'],
    ['SCRAM-SHA-256=[name=a,password=hunter2,iterations=100]', 'iterations from 4096 to 16384'],
    ['SCRAM-SHA-256=[name=a,password=hunter2,salt=!]', 'needs a salt'],
    ['SCRAM-SHA-256=[name=a,salt=c2FsdA==,saltedpassword=hunter2]', 'a saltedpassword of 32 bytes'],
    [
      'SCRAM-SHA-256=[name=a,password=x],SCRAM-SHA-256=[name=a,password=hunter2]',
      'differs from those before it in entry 2',
    ],
  ])('%s is refused, and no password shown', (text, problem) => {
    expect(() => usersOf(text)).toThrow(problem);
    expect(() => usersOf(text)).not.toThrow('hunter2');
  });

  test('stops a broker whose ZooKeeper anyone could read, before it connects', () => {
    const settings = { 'zookeeper.connect': '127.0.0.1:2181', [INITIAL_USERS]: 'SCRAM-SHA-256=[name=a,password=b]' };
    expect(() => brokerSettings(settings)).toThrow('Set millrace.zookeeper.username and millrace.zookeeper.password');
  });
});

test('a lone broker keeps the keys of its users, in a file that only its owner can read', async () => {
  const folder = temporaryFolder();
  const settings = { [INITIAL_USERS]: 'SCRAM-SHA-512=[name=admin,password=hunter2]' };
  const { broker, client, logger } = await start(folder, settings);
  const [admin] = broker.image.access.scramCredentials.get('admin')!;
  expect(admin).toMatchObject(keysOf('sha512', pbkdf2Sync('hunter2', admin!.salt, 4096, 64, 'sha512')));
  const alice = { iterations: 5000, salt: Buffer.from('salt') };
  const saltedPassword = Buffer.alloc(32, 7);
  await client.send(alterUserScramCredentialsApi, 0, {
    upsertions: [{ name: 'alice', mechanism: 1, saltedPassword, ...alice }],
  });
  const resources = [{ resourceType: 4, resourceName: '1', configurationKeys: null }];
  const described = await client.send(describeConfigsApi, 4, { resources, includeSynonyms: true });
  expect(JSON.stringify(described)).toContain(INITIAL_USERS);
  expect(JSON.stringify([described, logger.entries])).not.toContain('hunter2');

  const journal = `${folder}/metadata/journal`;
  const modeOfJournal = () => (statSync(journal).mode & 0o777).toString(8);
  expect(modeOfJournal()).toBe('600');
  await broker.close();
  // As a careless restore leaves it.
  chmodSync(journal, 0o644);
  const restarted = await start(folder, settings);
  expect(modeOfJournal()).toBe('600');
  expect(Object.fromEntries(restarted.broker.image.access.scramCredentials)).toEqual({
    admin: [admin],
    alice: [{ mechanism: 'SCRAM-SHA-256', ...alice, ...keysOf('sha256', saltedPassword) }],
  });
});

test('millrace.max.partitions reaches the controller', async () => {
  const { client } = await start(temporaryFolder(), { 'millrace.max.partitions': 2 });
  const topics = ['a', 'b'].map((name) => ({ name, numPartitions: 2, replicationFactor: 1 }));
  expect((await client.send(createTopicsApi, 7, { topics })).topics).toMatchObject([
    { errorCode: ErrorCode.NONE },
    { errorCode: ErrorCode.POLICY_VIOLATION },
  ]);
});
