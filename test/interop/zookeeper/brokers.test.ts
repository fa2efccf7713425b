import { hostname } from 'node:os';
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import { startBroker } from '../../../src/entry/broker';
import type { RunningBroker, Settings } from '../../../src/entry/broker-options';
import type { MetadataSession, StoreError } from '../../../src/ports/metadata-store';
import { alterUserScramCredentialsApi } from '../../../src/protocol/apis/alter-user-scram-credentials';
import { createAclsApi } from '../../../src/protocol/apis/create-acls';
import { createTopicsApi } from '../../../src/protocol/apis/create-topics';
import { describeAclsApi } from '../../../src/protocol/apis/describe-acls';
import { describeUserScramCredentialsApi } from '../../../src/protocol/apis/describe-user-scram-credentials';
import { metadataApi } from '../../../src/protocol/apis/metadata';
import { ErrorCode } from '../../../src/protocol/error-codes';
import { buildBundles, millrace } from '../../cli/command-line';
import { acl, aclCreation, wireFilter } from '../../support/access-changes';
import { makeBatch } from '../../support/batches';
import { remove } from '../../support/metadata-store-contract';
import { connectRecordClient } from '../../support/record-client';
import { recordingLogger } from '../../support/recording-logger';
import { temporaryFolder } from '../../support/temporary-folder';
import { WireClient } from '../../support/wire-client';
import { freePort, LOOPBACK } from '../peers/loopback';
import { startZooKeeper, type ZooKeeperEnsemble } from '../peers/zookeeper';
import { FaultProxy } from './fault-proxy';
import { LONG_SESSION_MS, newChroot, openSession, SHORT_SESSION_MS } from './test-stores';

beforeAll(buildBundles);

const PATIENTLY = { timeout: 60_000 };

let zooKeeper: ZooKeeperEnsemble | undefined;
let port: number;

beforeAll(async () => {
  zooKeeper = await startZooKeeper();
  port = zooKeeper.servers[0]!.port;
});
afterAll(() => zooKeeper?.close());

const newAddress = (chroot = newChroot()) => `${LOOPBACK}:${port}${chroot}`;
const login = (password: string) => ({
  'millrace.zookeeper.username': 'brokers',
  'millrace.zookeeper.password': password,
});

async function start(id: number, address: string, settings: Settings = {}, logger = recordingLogger()) {
  const own = { 'broker.id': id, listeners: `PLAINTEXT://${LOOPBACK}:0`, 'log.dirs': temporaryFolder() };
  const cluster = { 'zookeeper.connect': address, 'zookeeper.session.timeout.ms': LONG_SESSION_MS };
  const broker = await startBroker({ settings: { ...own, ...cluster, ...settings }, logger });
  onTestFinished(() => broker.close());
  return broker;
}

async function metadataFrom({ listeners }: RunningBroker, listener = 0) {
  const client = await WireClient.connect(listeners[listener]!.port);
  return client.send(metadataApi, 12, { topics: null }).finally(() => client.close());
}

async function createOrders(broker: RunningBroker, brokerIds: number[]) {
  await expect.poll(async () => (await metadataFrom(broker)).brokers, PATIENTLY).toHaveLength(brokerIds.length);
  const { wire } = await connectRecordClient(broker.listeners[0]!.port);
  const assignments = [{ partitionIndex: 0, brokerIds }];
  const configs = [{ name: 'min.insync.replicas', value: String(brokerIds.length) }];
  const topics = [{ name: 'orders', numPartitions: -1, replicationFactor: -1, assignments, configs }];
  expect((await wire.send(createTopicsApi, 7, { topics, timeoutMs: 30_000 })).topics).toMatchObject([
    { errorCode: ErrorCode.NONE },
  ]);
}

async function writeTo({ listeners }: RunningBroker) {
  const client = await connectRecordClient(listeners[0]!.port);
  return (await client.produce(makeBatch([{ value: 'v' }], { timestamp: Date.now() }))).errorCode;
}

const jsonAt = async (session: MetadataSession, path: string) => JSON.parse((await session.read(path))?.data ?? 'null');

test('brokers with a login make one cluster under their chroot, in nodes that only they can read', async () => {
  // Not under the other tests' parent, which would become private too.
  const chroot = '/private/millrace';
  const brokers = await Promise.all([1, 2, 3].map((id) => start(id, newAddress(chroot), login('secret'))));
  await createOrders(brokers[2]!, [2, 3, 1]);
  expect(await writeTo(brokers[1]!)).toBe(ErrorCode.NONE);

  const session = await openSession(newAddress(chroot), { credentials: { username: 'brokers', password: 'secret' } });
  for (const { id, listeners, clusterId } of brokers) {
    expect(await jsonAt(session, `/brokers/ids/${id}`)).toMatchObject({ host: LOOPBACK, port: listeners[0]!.port });
    expect(await jsonAt(session, '/cluster/id')).toMatchObject({ id: clusterId });
  }
  const state = () => jsonAt(session, '/brokers/topics/orders/partitions/0/state');
  expect(await state()).toMatchObject({ leader: 2, isr: [2, 3, 1] });
  await brokers[1]!.close();
  expect([await state(), await jsonAt(session, '/brokers/ids/2')]).toMatchObject([{ leader: 3, isr: [3, 1] }, null]);

  for (const settings of [login('wrong'), {}]) {
    await expect(start(4, newAddress(chroot), settings)).rejects.toMatchObject({
      code: 'METADATA_UNUSABLE',
      message: expect.stringContaining('Check the user name and password'),
    });
  }
});

/** What a client without a login gets to see: by path, the data or the fault. */
async function treeAsAnonymous(address: string) {
  const session = await openSession(address);
  const tree = new Map<string, string>();
  const paths = (await session.children('/')).map((name) => `/${name}`);
  for (const path of paths) {
    try {
      tree.set(path, (await session.read(path))?.data ?? '');
      paths.push(...(await session.children(path)).map((name) => `${path}/${name}`));
    } catch (error) {
      tree.set(path, (error as StoreError).fault);
    }
  }
  return { session, tree };
}

test('credentials are refused without a login, and with one are private even in a tree that began open', async () => {
  const address = newAddress();
  const authorizing = {
    'authorizer.class.name': 'org.apache.kafka.metadata.authorizer.StandardAuthorizer',
    'super.users': 'User:ANONYMOUS',
  };
  const connect = async ({ listeners }: RunningBroker) => (await connectRecordClient(listeners[0]!.port)).wire;
  const addAlice = async (client: WireClient) => {
    const secrets = { iterations: 4096, salt: Buffer.from('salt'), saltedPassword: Buffer.alloc(32, 7) };
    const upsertions = [{ name: 'alice', mechanism: 1, ...secrets }];
    return (await client.send(alterUserScramCredentialsApi, 0, { upsertions })).results[0];
  };
  const hasWarned = ({ entries }: typeof openLog) => entries.some(({ message }) => message.includes('can add ACLs'));
  const [openLog, privateLog] = [recordingLogger(), recordingLogger()];

  const open = await start(1, address, authorizing, openLog);
  const client = await connect(open);
  expect(await addAlice(client)).toMatchObject({
    errorCode: ErrorCode.POLICY_VIOLATION,
    errorMessage: expect.stringContaining('Set millrace.zookeeper.username and millrace.zookeeper.password'),
  });
  // Over 1 MiB in all, with names that no node could have.
  const creations = Array.from({ length: 300 }, (_, index) => aclCreation(acl(`../\0😀${index}${'x'.repeat(4000)}`)));
  await client.send(createAclsApi, 3, { creations });
  await open.close();

  const initialUsers = { 'millrace.scram.initial.users': 'SCRAM-SHA-512=[name=admin,password=secret]' };
  const settings = { ...authorizing, ...initialUsers, ...login('secret') };
  const controller = await start(2, address, settings, privateLog);
  const follower = await connect(await start(3, address, settings));
  expect(await addAlice(follower)).toMatchObject({ errorCode: ErrorCode.NONE });
  expect([hasWarned(openLog), hasWarned(privateLog)]).toEqual([true, false]);

  const { session, tree } = await treeAsAnonymous(address);
  expect(['/scram', '/scram_initial', '/feed_key'].map((path) => tree.get(path))).toEqual(Array(3).fill('refused'));
  expect([...tree.keys()].filter((path) => path.startsWith('/acls/'))).toHaveLength(creations.length);
  expect([...tree.values()].filter((data) => /salt|_key|admin/.test(data))).toEqual([]);
  const owner = await openSession(address, { credentials: { username: 'brokers', password: 'secret' } });
  const names = await owner.children('/scram');
  expect(names).toHaveLength(2);
  for (const name of names) await expect(session.read(`/scram/${name}`)).rejects.toMatchObject({ fault: 'refused' });
  await expect(session.write([{ type: 'create', path: '/scram/new', data: '' }])).rejects.toMatchObject({
    fault: 'refused',
  });

  await controller.close();
  await expect.poll(async () => (await addAlice(follower))!.errorCode, PATIENTLY).toBe(ErrorCode.NONE);
  const { results } = await follower.send(describeUserScramCredentialsApi, 0, { users: null });
  expect(results.map(({ user }) => user).sort()).toEqual(['admin', 'alice']);
  expect((await follower.send(describeAclsApi, 3, wireFilter())).resources).toHaveLength(creations.length);
});

test('brokers use their private listener among themselves, and tell clients the public one', async () => {
  const address = newAddress();
  const listeners = (id: number) => ({
    listeners: `PUBLIC://${LOOPBACK}:0,PRIVATE://${LOOPBACK}:0`,
    // Nothing listens there, so replication can't be using it.
    'advertised.listeners': `PUBLIC://${LOOPBACK}:${id}`,
    'listener.security.protocol.map': 'PUBLIC:PLAINTEXT,PRIVATE:PLAINTEXT',
    'inter.broker.listener.name': 'PRIVATE',
  });
  const brokers = [await start(1, address, listeners(1)), await start(2, address, listeners(2))];
  await createOrders(brokers[1]!, [1, 2]);
  expect(await writeTo(brokers[0]!)).toBe(ErrorCode.NONE);
  const portsOn = async (listener: number) =>
    (await metadataFrom(brokers[0]!, listener)).brokers.map((each) => each.port);
  expect([await portsOn(0), await portsOn(1)]).toEqual([[1, 2], brokers.map((broker) => broker.listeners[1]!.port)]);
});

test("a listener on every interface is registered under the machine's name", async () => {
  const address = newAddress();
  await start(1, address, { listeners: 'PLAINTEXT://:0' });
  expect(await jsonAt(await openSession(address), '/brokers/ids/1')).toMatchObject({ host: hostname() });
});

test('a controller whose session expires loses the seat, registers again and rejoins the in-sync replicas', async () => {
  const chroot = newChroot();
  const session = await openSession(newAddress(chroot));
  const proxy = await FaultProxy.before(port);
  const first = await start(1, proxy.address + chroot, { 'zookeeper.session.timeout.ms': SHORT_SESSION_MS });
  const second = await start(2, newAddress(chroot));
  await createOrders(second, [1, 2]);
  const registration = await session.read('/brokers/ids/1');

  proxy.silence();
  const view = async (broker: RunningBroker) => {
    const { controllerId, topics } = await metadataFrom(broker);
    return {
      controllerId,
      leader: topics[0]!.partitions[0]!.leaderId,
      isr: topics[0]!.partitions[0]!.isrNodes.toSorted(),
    };
  };
  await expect.poll(() => view(second), PATIENTLY).toEqual({ controllerId: 2, leader: 2, isr: [2] });
  proxy.heal();
  await expect.poll(() => view(first), PATIENTLY).toEqual({ controllerId: 2, leader: 2, isr: [1, 2] });
  expect((await session.read('/brokers/ids/1'))!.createdSequence).toBeGreaterThan(registration!.createdSequence);
  await expect.poll(() => writeTo(second), PATIENTLY).toBe(ErrorCode.NONE);
});

test('brokers stop while ZooKeeper is silent, and return in another order with their records', async () => {
  const chroot = newChroot();
  const proxy = await FaultProxy.before(port);
  const own = [1, 2].map(() => ({ 'log.dirs': temporaryFolder(), 'zookeeper.session.timeout.ms': SHORT_SESSION_MS }));
  const controller = await start(1, proxy.address + chroot, own[0]);
  const other = await start(2, proxy.address + chroot, own[1]);
  await createOrders(controller, [1, 2]);
  await expect.poll(() => writeTo(controller), PATIENTLY).toBe(ErrorCode.NONE);
  const recordsOn = async ({ listeners }: RunningBroker) =>
    (await (await connectRecordClient(listeners[0]!.port)).fetch()).records;
  const written = await recordsOn(controller);
  expect(written?.length).toBeGreaterThan(0);

  proxy.silence();
  await Promise.all([controller.close(), other.close()]);

  const returned = [await start(2, newAddress(chroot), own[1]), await start(1, newAddress(chroot), own[0])];
  await expect.poll(() => Promise.all(returned.map(recordsOn)), PATIENTLY).toContainEqual(written);
});

test('a controller that gives up a session which ZooKeeper still keeps replaces its nodes', async () => {
  const chroot = newChroot();
  const session = await openSession(newAddress(chroot));
  const proxy = await FaultProxy.before(port);
  const broker = await start(1, proxy.address + chroot, { 'zookeeper.session.timeout.ms': SHORT_SESSION_MS });
  const epochs = async () =>
    Promise.all(['/brokers/ids/1', '/controller'].map(async (path) => (await session.read(path))?.createdSequence));
  const before = await epochs();
  // Each attempt to reconnect reaches the server and so renews the session, but the broker hears nothing.
  proxy.dropsReplies = true;
  const connections = proxy.connectionCount;
  await expect.poll(() => proxy.connectionCount, PATIENTLY).toBeGreaterThan(connections + 3);
  proxy.heal();
  await expect
    .poll(async () => (await epochs()).map((epoch = 0, index) => epoch > before[index]!), PATIENTLY)
    .toEqual([true, true]);
  await createOrders(broker, [1]);
});

describe('millrace start', () => {
  const startWith = (settings: Settings) => {
    const all = { listeners: `PLAINTEXT://${LOOPBACK}:0`, 'broker.id': 1, ...settings };
    return millrace([
      'start',
      '--log-level',
      'error',
      ...Object.entries(all).flatMap(([name, value]) => ['--override', `${name}=${value}`]),
    ]);
  };

  test('says in one line that ZooKeeper is out of reach', async () => {
    const nobody = `${LOOPBACK}:${await freePort()}`;
    const { ended } = startWith({
      'zookeeper.connect': nobody,
      'zookeeper.session.timeout.ms': 600_000,
      'zookeeper.connection.timeout.ms': 1000,
    });
    expect(await ended).toMatchObject({
      status: 1,
      stderr: `millrace: Can't use the metadata: No ZooKeeper server answered for 1000 ms. Tried ${nobody} (ECONNREFUSED).\n`,
    });
  });

  test('ends at SIGTERM while it waits for ZooKeeper', async () => {
    const proxy = await FaultProxy.before(port);
    proxy.silence();
    const { child, ended } = startWith({
      'zookeeper.connect': proxy.address,
      'zookeeper.connection.timeout.ms': 600_000,
    });
    await expect.poll(() => proxy.connectionCount, PATIENTLY).toBeGreaterThan(0);
    child.kill('SIGTERM');
    expect(await ended).toMatchObject({ status: 0, stdout: '', stderr: '' });
  });

  test('refuses the id of a broker that is running', async () => {
    const address = newAddress();
    const { listeners } = await start(1, address);
    expect(await startWith({ 'zookeeper.connect': address }).ended).toMatchObject({
      status: 1,
      stderr: expect.stringContaining(`id 1 is already running, at ${LOOPBACK}:${listeners[0]!.port}`),
    });
  });

  test('ends with an error once its cluster has gone from ZooKeeper', async () => {
    const address = newAddress();
    const { ended, output } = startWith({ 'zookeeper.connect': address });
    await expect.poll(() => output.stdout, PATIENTLY).toContain('ready');
    await (await openSession(address)).write([remove('/cluster/id'), remove('/brokers/ids/1')]);
    expect(await ended).toMatchObject({ status: 1, stderr: expect.stringMatching(/millrace: .*holds no cluster/) });
  });
});
