import { expect, test } from 'vitest';
import { startCluster, type ClusterOptions } from '../../src/testing/start-cluster';
import { temporaryFolder } from '../support/temporary-folder';
import { clientOf, clusterForTest, failure, recordsFor, REPLICATED, valuesOf } from './kit-rig';

const RECORD = { topic: 'orders', value: 'by alice' };
const DENIED = { code: 'TOPIC_AUTHORIZATION_FAILED' };

test.each(['SSL', 'SASL_SSL'] as const)(
  'on %s the kit observes and breaks a cluster, and each user has its own rights',
  async (securityProtocol) => {
    const cluster = await clusterForTest({
      brokers: 3,
      securityProtocol,
      users: ['alice', 'bob', 'root'],
      acls: [
        { user: '*', topic: 'ord*', allow: ['read', 'write'] },
        { user: 'bob', topic: 'orders', deny: 'write' },
      ],
      records: recordsFor('orders', 'seeded'),
      settings: { ...REPLICATED, 'super.users': 'User:root' },
    });
    const as = (user: string) => clientOf(cluster, cluster.clientOptions(user, 'SCRAM-SHA-256'));
    const producer = as('alice').producer();
    await producer.send(RECORD);
    await expect(as('bob').producer().send(RECORD)).rejects.toMatchObject(DENIED);
    await as('root')
      .admin()
      .createTopics([{ topic: 'other' }]);

    const leader = await cluster.leaderOf({ topic: 'orders', partition: 0 });
    await cluster.crashBroker(leader);
    await cluster.restartBroker(leader);
    await cluster.isolateBroker(leader);
    await cluster.reconnectBroker(leader);
    await cluster.moveLeader({ topic: 'orders', partition: 0, to: leader });
    await producer.send(RECORD);

    await cluster.setAcls([]);
    await expect(producer.send(RECORD)).rejects.toMatchObject(DENIED);
    expect(await valuesOf(cluster, 'orders')).toEqual(['seeded', 'by alice', 'by alice']);
  },
);

test('TLS alone needs no user, and ACLs alone hold for ANONYMOUS', async () => {
  const acls = [{ user: 'ANONYMOUS', topic: 'orders', allow: 'write' }] as const;
  for (const securityProtocol of ['SSL', undefined] as const) {
    const cluster = await clusterForTest({ securityProtocol, acls, topics: ['orders', 'other'] });
    const producer = clientOf(cluster, cluster.clientOptions()).producer();
    await producer.send(RECORD);
    await expect(producer.send({ ...RECORD, topic: 'other' })).rejects.toMatchObject(DENIED);
  }
});

test("a folder's second start takes the new passwords", async () => {
  const folder = temporaryFolder();
  for (const password of ['first', 'second']) {
    const cluster = await clusterForTest({ folder, users: { alice: password } });
    const client = clientOf(cluster, { sasl: { mechanism: 'SCRAM-SHA-512', username: 'alice', password } });
    expect(await client.admin().listTopics()).toEqual([]);
    await cluster.close();
  }
});

test.each<[string, object]>([
  ['securityProtocol must be one of', { securityProtocol: 'TLS' }],
  ['SASL_SSL needs users', { securityProtocol: 'SASL_SSL' }],
  ["PLAINTEXT can't tell users apart", { securityProtocol: 'PLAINTEXT', users: ['a'] }],
  ['users must be like', { users: 'alice' }],
  ['"a b" can\'t name a user', { users: ['a b'] }],
  ['the password of a must be a string', { users: { a: '' } }],
  ['acls[0]: give exactly one of topic', { acls: [{ user: 'a', allow: 'read' }] }],
  ['acls[0]: give allow or deny', { acls: [{ user: 'a', topic: 't' }] }],
  ['acls[0]: allow must be one of', { acls: [{ user: 'a', topic: 't', allow: ['produce'] }] }],
  ['Use securityProtocol', { settings: { 'listener.security.protocol.map': 'PLAINTEXT:SSL' } }],
])('a start is refused: %s', async (message, options) => {
  await expect(startCluster(options as ClusterOptions)).rejects.toMatchObject(failure('INVALID_SETTING', message));
});

test('an open cluster has no users and no ACLs to set', async () => {
  const cluster = await clusterForTest();
  expect(cluster.clientOptions()).toEqual({ bootstrapServers: cluster.bootstrapServers });
  expect(() => cluster.clientOptions('alice')).toThrow('started without users');
  await expect(cluster.setAcls([])).rejects.toMatchObject(failure('INVALID_STATE', 'Start it with acls'));
});
