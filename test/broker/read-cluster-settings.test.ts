import { expect, test } from 'vitest';
import { endpoint, failure, read, SINGLE_NODE } from './settings-file';

const CONNECT = 'zookeeper.connect=localhost:2181/millrace';
const USER = ['millrace.zookeeper.username=alice', 'millrace.zookeeper.password=hunter2'];
const PROTOCOLS = 'listener.security.protocol.map=A:PLAINTEXT,B:PLAINTEXT,PLAINTEXT:PLAINTEXT';

test('zookeeper.connect is all that a broker needs to join a cluster, and brings the defaults that suit one', () => {
  const { settings, logged } = read(CONNECT);
  expect(settings).toMatchObject({
    zookeeperConnect: 'localhost:2181/millrace',
    zookeeperSessionTimeoutMs: 6000,
    zookeeperCredentials: undefined,
    interBrokerListenerName: 'PLAINTEXT',
    groupInitialRebalanceDelayMs: 3000,
  });
  expect(logged).toEqual([]);
  expect(read(CONNECT, 'group.initial.rebalance.delay.ms=0').settings.groupInitialRebalanceDelayMs).toBe(0);
});

test('an empty zookeeper.connect takes back an earlier one', () => {
  const { settings } = read(CONNECT, 'zookeeper.connect=');
  expect(settings).toMatchObject({ zookeeperConnect: null, groupInitialRebalanceDelayMs: 0 });
});

test('the connection timeout is the session timeout unless it is set', () => {
  expect(read('zookeeper.session.timeout.ms=7').settings.zookeeperConnectionTimeoutMs).toBe(7);
  expect(read('zookeeper.connection.timeout.ms=8').settings.zookeeperConnectionTimeoutMs).toBe(8);
});

test.each([[USER], [[...USER, 'zookeeper.set.acl=true']]])('%j gives the credentials', (lines) => {
  expect(read(CONNECT, ...lines).settings.zookeeperCredentials).toEqual({ username: 'alice', password: 'hunter2' });
});

test.each([
  ['zookeeper.connect=zk:port', ':1: zookeeper.connect must be a list of host:port, got "zk:port". Write it like'],
  ['zookeeper.connect=zk:65536', '"zk:65536"'],
  ['zookeeper.connect=zk1:2181,', 'a list of host:port, got ""'],
  ['zookeeper.connect=zk1:2181 zk2:2181', 'a list of host:port'],
  ['zookeeper.connect=/millrace', 'a list of host:port'],
  ['zookeeper.connect=zk1:2181/kafka,zk2:2181/kafka', 'one valid chroot'],
  ['zookeeper.connect=zookeeper://zk:2181', 'a list of host:port'],
  ['zookeeper.connect=zk/kafka/', 'one valid chroot'],
  ['zookeeper.connect=zk/a/..', 'one valid chroot'],
  ['zookeeper.connect=zk/zookeeper', 'one valid chroot'],
  ['zookeeper.connect=zk/a\\u0001', 'one valid chroot'],
  ['zookeeper.set.acl=true', ':1: zookeeper.set.acl needs a user'],
  [`${USER.join('\n')}\nzookeeper.set.acl=false`, ":3: zookeeper.set.acl can't be false"],
  ['millrace.zookeeper.username=alice', ':1: millrace.zookeeper.username needs millrace.zookeeper.password'],
  ['replica.fetch.wait.max.ms=10001', ":1: replica.fetch.wait.max.ms can't be above replica.lag.time.max.ms"],
  ['replica.lag.time.max.ms=499', ":1: replica.lag.time.max.ms can't be below replica.fetch.wait.max.ms, which is 500"],
  ['replica.socket.timeout.ms=499', ":1: replica.socket.timeout.ms can't be below"],
  ['leader.imbalance.per.broker.percentage=101', 'at most 100'],
  [`listeners=A://:1,B://:2\n${PROTOCOLS}\n${CONNECT}`, ':1: listeners has A, B. Name the one for brokers'],
])('%j is refused', (text, message) => {
  expect(() => read(text)).toThrow(failure('INVALID_SETTING', message));
});

test.each([
  [['listeners=A://:1,B://:2', 'inter.broker.listener.name=b', CONNECT], 'B'],
  [['listeners=A://:1,PLAINTEXT://:2', CONNECT], 'PLAINTEXT'],
  [['listeners=B://:1', CONNECT], 'B'],
  [['listeners=A://:1,B://:2'], 'A'],
])('with %j brokers talk on %s', (lines, name) => {
  expect(read(PROTOCOLS, ...lines).settings.interBrokerListenerName).toBe(name);
});

test("in a cluster, a listener on every interface advertises the machine's name", () => {
  const lines = ['listeners=PLAINTEXT://0.0.0.0:1,A://:2,B://:3', 'advertised.listeners=A://:4,B://public:5'];
  expect(read(CONNECT, PROTOCOLS, ...lines).settings.advertisedListeners).toEqual([
    endpoint('PLAINTEXT', 'box', 1),
    endpoint('A', 'box', 4),
    endpoint('B', 'public', 5),
  ]);
});

test('a broker on loopback whose ZooKeeper is elsewhere warns that others may not reach it', () => {
  expect(read('zookeeper.connect=zk1:2181').logged).toMatchObject([
    { level: 'warn', fields: { listener: 'PLAINTEXT', advertisedHost: '127.0.0.1' } },
  ]);
  expect(read('zookeeper.connect=zk1:2181', 'listeners=PLAINTEXT://:9092').logged).toEqual([]);
});

test.each(['process.roles=broker', 'controller.quorum.voters=1@a:9093,2@b:9093,3@c:9093'])(
  '%s is passed over only once ZooKeeper joins the nodes',
  (line) => {
    expect(() => read(SINGLE_NODE, line)).toThrow(failure('UNSUPPORTED_SETTING', 'Set zookeeper.connect'));
    expect(read(SINGLE_NODE, line, CONNECT).settings.listeners).toEqual([endpoint('PLAINTEXT', '', 9092)]);
  },
);
