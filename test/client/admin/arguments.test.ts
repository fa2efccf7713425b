import { expect, test } from 'vitest';
import { Client, outcomesOf, type Admin } from '../../../src/entry/client';

const wrong = (value: unknown) => value as never;
const orders = { topic: 'orders', partition: 0 };
const resource = { type: 'topic', name: 'orders' } as const;
const acl = { resourceType: 'topic', resourceName: 'orders', principal: 'User:a', operation: 'read' } as const;
const login = { user: 'a', mechanism: 'SCRAM-SHA-256', password: 'hush' } as const;

/** With no time to wait, a call that gets past its checks ends as TIMED_OUT before it connects. */
const newClient = () => new Client({ bootstrapServers: '127.0.0.1:1', defaultApiTimeoutMs: 0 });

const CASES: [string, (admin: Admin) => Promise<unknown>][] = [
  ['createTopics: topics must be an array, got an object', (admin) => admin.createTopics(wrong({ topics: [] }))],
  ['there is no option "numPartitions"', (admin) => admin.createTopics([wrong({ topic: 'a', numPartitions: 1 })])],
  ['Did you mean validateOnly?', (admin) => admin.createTopics([], wrong({ validateonly: true }))],
  ['validateOnly must be one of true, false', (admin) => admin.createTopics([], { validateOnly: wrong('false') })],
  ['partitionCount must be a whole number from 1', (admin) => admin.createTopics([{ topic: 'a', partitionCount: 0 }])],
  [
    'replicaAssignment implies',
    (admin) => admin.createTopics([{ topic: 'a', partitionCount: 1, replicaAssignment: [[1]] }]),
  ],
  [
    'replicaAssignment[1] has "2" twice',
    (admin) =>
      admin.createTopics([
        {
          topic: 'a',
          replicaAssignment: [
            [1, 2],
            [2, 2],
          ],
        },
      ]),
  ],
  ['configs must be a plain object', (admin) => admin.createTopics([{ topic: 'a', configs: wrong(new Map()) }])],
  ['topics has "a" twice', (admin) => admin.deleteTopics(['a', 'a'])],
  ['100000 items at most', (admin) => admin.describeTopics(new Array<string>(100_001))],
  [
    'retention.ms must be a string, a finite',
    (admin) => admin.alterConfigs([{ resource, set: { 'retention.ms': NaN } }]),
  ],
  ['topic orders has "a" twice', (admin) => admin.alterConfigs([{ resource, set: { a: 1 }, delete: ['a'] }])],
  ["a broker's id must be a whole number", (admin) => admin.describeConfigs([wrong({ type: 'broker', name: '1' })])],
  ['at, unless it is { timestamp }, must be one of', (admin) => admin.listOffsets(['a'], wrong(5))],
  ['both all of orders and orders-0', (admin) => admin.listOffsets(['orders', orders], 'latest')],
  ['beforeOffset must be a whole number', (admin) => admin.deleteRecords([{ ...orders, beforeOffset: -1 }])],
  ['a state must be one of Empty', (admin) => admin.listGroups({ states: [wrong('Running')] })],
  ["producerIds can't be empty", (admin) => admin.listTransactions({ producerIds: [] })],
  ["groupId can't be empty", (admin) => admin.listGroupLag('')],
  ['32767 bytes at most', (admin) => admin.deleteGroups(['é'.repeat(20_000)])],
  ['Did you mean dryRun?', (admin) => admin.resetGroupOffsets('g', 'latest', wrong({ dryrun: true }))],
  ['one of timestamp, offset and shiftBy', (admin) => admin.resetGroupOffsets('g', { offset: 1, shiftBy: 1 })],
  ['partitions must be an array, got null', (admin) => admin.electLeaders('unclean', { partitions: wrong(null) })],
  ["the replicas of orders-0 can't be empty", (admin) => admin.alterReassignments([{ ...orders, replicas: [] }])],
  ['producerId must be a whole number', (admin) => admin.abortTransaction(wrong(orders))],
  ['like User:billing, got "a"', (admin) => admin.createAcls([{ ...acl, principal: 'a' }])],
  ['operation must be one of all, read', (admin) => admin.createAcls([{ ...acl, operation: 'unknown' }])],
  ['one of literal, prefixed, got', (admin) => admin.createAcls([{ ...acl, patternType: wrong('match') }])],
  ['resourceName must be a string', (admin) => admin.createAcls([{ ...acl, resourceName: undefined }])],
  ['resourceName is kafka-cluster', (admin) => admin.createAcls([{ ...acl, resourceType: 'cluster' }])],
  ['acls has "[allow', (admin) => admin.createAcls([acl, { ...acl, host: '*' }])],
  ['an empty filter is refused', (admin) => admin.deleteAcls([{}])],
  ['principal must be a string, got undefined', (admin) => admin.deleteAcls([{ ...acl, principal: undefined }])],
  ['there is no option "topic"', (admin) => admin.describeAcls(wrong({ topic: 'orders' }))],
  ["ip can't be combined", (admin) => admin.describeClientQuotas({ user: true, ip: null })],
  ['entity needs a user', (admin) => admin.alterClientQuotas([{ entity: {} }])],
  ['user must be a string', (admin) => admin.alterClientQuotas([{ entity: { user: undefined, clientId: 'a' } }])],
  ['user must be a string, got a boolean', (admin) => admin.alterClientQuotas([{ entity: { user: wrong(true) } }])],
  ['a must be a finite number above 0', (admin) => admin.alterClientQuotas([{ entity: { ip: null }, set: { a: 0 } }])],
  ['from 4096 to 16384, got 1', (admin) => admin.setScramCredentials([{ ...login, iterations: 1 }])],
  ["password can't be empty", (admin) => admin.setScramCredentials([{ ...login, password: '' }])],
  ['one of SCRAM-SHA-256', (admin) => admin.setScramCredentials([{ ...login, mechanism: wrong('PLAIN') }])],
  ['"SCRAM-SHA-256 of user a" twice', (admin) => admin.setScramCredentials([login, login])],
];

test.each(CASES)('a wrong argument is refused by name: %s', async (message, call) => {
  await using client = newClient();
  await expect(call(client.admin())).rejects.toMatchObject({
    code: 'INVALID_ARGUMENT',
    message: expect.stringContaining(message),
  });
});

test('a wrong option is refused when the admin is made, and a closed client makes none', async () => {
  const client = newClient();
  expect(() => client.admin(wrong({ clientID: 'a' }))).toThrow('client.admin: there is no option "clientID"');
  await client.close();
  expect(() => client.admin()).toThrow('The client is closed.');
});

test('an empty list means no items, never all of them', async () => {
  await using client = newClient();
  const admin = client.admin();
  const calls = [
    admin.electLeaders('unclean', { partitions: [] }),
    admin.describeTopics([]),
    admin.deleteTopics([]),
    admin.createTopics([]),
    admin.alterConfigs([]),
    admin.deleteAcls([]),
    admin.describeScramCredentials({ users: [] }),
  ];
  expect(await Promise.all(calls)).toEqual([[], [], [], [], [], [], []]);
});

test('outcomesOf passes on the failure of a whole call', async () => {
  await using client = newClient();
  await expect(outcomesOf(client.admin().listTopics())).rejects.toMatchObject({ code: 'TIMED_OUT' });
});
