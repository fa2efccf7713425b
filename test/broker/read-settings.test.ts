import { describe, expect, test } from 'vitest';
import { endpoint, failure, read, SINGLE_NODE } from './settings-file';

test('with no settings a broker is on loopback, with its data under the working directory, and says nothing', () => {
  const { settings, logged } = read();
  expect(settings).toMatchObject({
    brokerId: 1,
    listeners: [endpoint('PLAINTEXT', '127.0.0.1', 9092)],
    advertisedListeners: [endpoint('PLAINTEXT', '127.0.0.1', 9092)],
    logDirs: ['/cwd/millrace-data'],
    groupInitialRebalanceDelayMs: 0,
    replicaLagTimeMaxMs: 10_000,
    socketSendBufferBytes: -1,
    millraceDataPath: 'tuned',
  });
  expect(logged).toEqual([]);
});

test('by default topics are made on first use with one replica, and leaders are rebalanced every five minutes', () => {
  expect(read().settings).toMatchObject({
    zookeeperConnect: null,
    autoCreateTopicsEnable: true,
    numPartitions: 1,
    defaultReplicationFactor: 1,
    deleteTopicEnable: true,
    autoLeaderRebalanceEnable: true,
    leaderImbalanceCheckIntervalSeconds: 300,
    leaderImbalancePerBrokerPercentage: 10,
  });
});

describe('values', () => {
  test('a bad one is reported with its file, its line and the fix', () => {
    expect(() => read('', 'log.retention.hours=7d')).toThrow(
      'server.properties:2: log.retention.hours must be a whole number, got "7d". For 7 days write 168.',
    );
  });

  test('the last of two wins, even over a bad one, and an empty one unsets', () => {
    const { settings } = read('num.partitions=x', 'num.partitions=4  ', 'log.retention.ms=5', 'log.retention.ms=');
    expect(settings).toMatchObject({ numPartitions: 4, logRetentionMs: null });
  });

  test.each([['broker.id=7'], ['node.id=7'], ['broker.id=7', 'node.id=7']])('%s gives the id', (...lines) => {
    expect(read(...lines).settings.brokerId).toBe(7);
  });

  test('log.dirs wins over log.dir, with a warning, and either may list several folders', () => {
    expect(read('log.dir=a, /b/').settings.logDirs).toEqual(['/cwd/a', '/b']);
    const { settings, logged } = read('log.dirs=/c,/cd', 'log.dir=/a');
    expect(settings.logDirs).toEqual(['/c', '/cd']);
    expect(logged).toMatchObject([{ level: 'warn', fields: { at: 'server.properties:2' } }]);
  });

  test.each([
    ['broker.id=1\nnode.id=2', ':2: node.id is 2, but broker.id is 1'],
    ['log.dirs=/a,/a/', 'twice'],
    ['log.dirs=/a/b,/a', '"/a/b" inside "/a"'],
    ['log.dir=', 'a list of folders'],
    ['log.dirs=C:\\temp\\new', 'single backslash'],
    ['log.dirs=data\\new', 'backslash'],
    ['log.dirs=/data # big disk', 'comment'],
    ['log.dirs=~/data', 'in full'],
    ['log.dirs=${env:DATA}', 'in full'],
    ['log.retention.ms=0', 'For no limit write -1.'],
    ['group.max.session.timeout.ms=5000', ":1: group.max.session.timeout.ms can't be below"],
    ['group.min.session.timeout.ms=2000000', ":1: group.min.session.timeout.ms can't be above"],
    ['listeners=localhost:9092', 'like PLAINTEXT://127.0.0.1:9092'],
    ['listeners=PLAINTEXT://:65536', 'port from 0 to 65535'],
    ['listeners=PLAINTEXT://:1,plaintext://:2', 'two entries named PLAINTEXT'],
    ['listeners=INSIDE://:1', 'Add INSIDE:PLAINTEXT'],
    ['listeners=A://:1,B://localhost:1\nlistener.security.protocol.map=A:PLAINTEXT,B:PLAINTEXT', 'port 1 twice'],
    ['listeners=CONTROLLER://:1\ncontroller.listener.names=CONTROLLER', "only the controller's"],
    ['listener.security.protocol.map=PLAINTEXT:TLS', 'NAME:PROTOCOL'],
    ['advertised.listeners=PLAINTEXT://0.0.0.0:9092', 'no client can reach'],
    ['advertised.listeners=PLAINTEXT://[::]:9092', 'no client can reach'],
    ['advertised.listeners=OTHER://host:9092', 'the listeners are PLAINTEXT'],
    ['inter.broker.listener.name=OTHER', 'one of the listeners'],
  ])('%j is refused', (text, message) => {
    expect(() => read(text)).toThrow(failure('INVALID_SETTING', message));
  });
});

test('listeners may be wildcards, IPv6 or on port 0, and each advertises itself unless told otherwise', () => {
  const { settings } = read(
    'listeners=a://0.0.0.0:0,B://[::]:0,C://[::1]:5,D://127.0.0.1:5',
    'listener.security.protocol.map=A:PLAINTEXT,b:plaintext,C:PLAINTEXT,D:PLAINTEXT',
    'advertised.listeners=B://kafka.example:19092',
  );
  const [a, b, c, d] = [
    endpoint('A', '', 0),
    endpoint('B', '', 0),
    endpoint('C', '::1', 5),
    endpoint('D', '127.0.0.1', 5),
  ];
  expect(settings.listeners).toEqual([a, b, c, d]);
  expect(settings.advertisedListeners).toEqual([a, endpoint('B', 'kafka.example', 19_092), c, d]);
});

describe('settings that are ignored', () => {
  test.each([
    ['num.partitons', 'num.partitions'],
    ['num.io.thread', 'num.io.threads'],
    ['retention.ms', 'log.retention.ms'],
    ['zookeeper.conect', 'zookeeper.connect'],
    ['port', 'listeners'],
    ['confluent.support.metrics.enable', undefined],
  ])('the unknown %s gets one warning, which offers %s', (setting, didYouMean) => {
    expect(read(`${setting}=1`, `${setting}=2`).logged).toEqual([
      {
        level: 'warn',
        message: 'Ignoring an unknown setting',
        fields: { at: 'server.properties:2', setting, didYouMean },
      },
    ]);
  });

  test("Kafka's single-node file works, with one notice for KRaft and no setting taken for a typo", () => {
    const { settings, logged } = read(SINGLE_NODE);
    expect(settings.listeners).toEqual([endpoint('PLAINTEXT', '', 9092)]);
    expect(settings.advertisedListeners).toEqual([endpoint('PLAINTEXT', 'localhost', 9092)]);
    expect(logged).toMatchObject([
      {
        level: 'info',
        fields: { settings: expect.stringContaining('process.roles'), listenersNotOpened: 'CONTROLLER' },
      },
      {
        message: expect.stringContaining('no use for'),
        fields: { settings: expect.stringContaining('num.io.threads') },
      },
    ]);
  });

  test.each([
    'controller.quorum.voters=1@kafka:9093',
    'controller.quorum.bootstrap.servers=box:9093',
    'listener.security.protocol.map=PLAINTEXT:PLAINTEXT,CONTROLLER:SSL',
    'security.inter.broker.protocol=PLAINTEXT\ninter.broker.listener.name=',
    'ssl.keymanager.algorithm=SunX509',
    'listener.name.controller.ssl.client.auth=required',
    'sasl.mechanism.controller.protocol=GSSAPI',
    'listener.name.controller.sasl.enabled.mechanisms=GSSAPI',
    'listener.name.controller.plain.sasl.server.callback.handler.class=a.B',
    'listener.name.plaintext.gssapi.sasl.jaas.config=a.B required;',
    'config.providers=file\nmy.plugin.token=${file:/secrets:token}',
    'ssl.key.password=${file:/secrets:key}',
    'principal.builder.class=org.apache.kafka.common.security.authenticator.DefaultKafkaPrincipalBuilder',
    'authorizer.class.name=',
    'zookeeper.set.acl=false',
    'zookeeper.ssl.client.enable=false',
    'remote.log.storage.system.enable=false',
  ])('%s asks for nothing that a single broker lacks', (line) => {
    expect(read(SINGLE_NODE, line).settings.brokerId).toBe(1);
  });
});

describe('settings that must not be ignored', () => {
  test.each([
    ['sasl.kerberos.service.name=kafka', 'Kerberos'],
    ['listener.name.plaintext.gssapi.sasl.kerberos.service.name=kafka', 'Kerberos'],
    ['delegation.token.secret.key=k', 'delegation tokens'],
    ['password.encoder.secret=k', 'stores none'],
    ['ssl.engine.factory.class=a.B', 'Java'],
    ['ssl.provider=BCFIPS', 'Java'],
    ['listener.name.plaintext.principal.builder.class=a.B', 'Java class'],
    ['security.protocol=SSL', "client's setting"],
    ['ssl.client.auht=required', 'Did you mean ssl.client.auth?'],
    ['authoriser.class.name=kafka.security.authorizer.AclAuthorizer', 'Did you mean authorizer.class.name?'],
    ['authorizer.name=kafka.security.authorizer.AclAuthorizer', 'security setting'],
    ['sll.client.auth=required', 'Did you mean ssl.client.auth?'],
    ['connection.max.reauth.ms=1000', 'Did you mean connections.max.reauth.ms?'],
    ['SSL.Client.Auth=required', 'Did you mean ssl.client.auth?'],
    ['listener.name.extrenal.ssl.client.auth=required', 'no listener has that name'],
    ['listener.name.plaintext.security.inter.broker.protocol=SSL', "can't be set for one listener"],
    ['listener.name.plaintext.sasl.server.max.receive.size=1024', "can't be set for one listener"],
    ['listener.name.plaintext.oauth.sasl.oauthbearer.expected.issuer=a', 'is no SASL mechanism'],
    ['listener.name.plaintext.scram_sha_512.connections.max.reauth.ms=1000', 'is no SASL mechanism'],
    ['config.providers=env, file\nsasl.jaas.config=a.B required user_admin="${file:/secrets:admin}";', 'provider'],
    ['config.providers=env\nmillrace.scram.initial.users=SCRAM-SHA-512=[name=a,password=${env:P}]', 'provider'],
    ['create.topic.policy.class.name=a.B', 'policy'],
    ['alter.config.policy.class.name=a.B', 'policy'],
    ['remote.log.storage.system.enable=true', 'remote storage'],
    ['zookeeper.ssl.client.enable=true', 'ZooKeeper'],
    ['process.roles=controller', 'controller only'],
    ['process.roles=broker', 'another node'],
    ['controller.quorum.voters=1@a:9093,2@b:9093,3@c:9093', 'names 3 controllers'],
    ['controller.quorum.voters=2@localhost:9093', 'another node'],
    ['controller.quorum.bootstrap.servers=localhost:9093,b:9093', 'names 2 controllers'],
    ['controller.quorum.bootstrap.servers=elsewhere:9093', 'another node'],
    ['controller.quorum.bootstrap.servers=localhost:9094', 'another node'],
  ])('%s stops the start', (line, message) => {
    expect(() => read(SINGLE_NODE, line)).toThrow(failure('UNSUPPORTED_SETTING', message));
  });
});

test.each([
  'ssl.key.password="hunter2"',
  'listener.name.ssl.ssl.key.password="hunter2"',
  'ssl.key.password\\=hunter2',
  'listener.name.a.plain.sasl.jaas.config=a.B required \\\n password="hunter2";',
  'my.plugin.token=hunter2',
  'millrace.zookeeper.password=hunter2',
  'millrace.zookeeper.password="hunter2"',
  'millrace.zookeeper.pasword=hunter2',
  'millrace.zookeeper.password\\=hunter2',
  'millrace.zookeeper.username=me:hunter2\nmillrace.zookeeper.password=hunter2',
  'zookeeper.connect=me:hunter2/x@zk:2181',
  'zookeeper.connect=zk:2181\\\n  millrace.zookeeper.password=hunter2',
  'my.plugin.token=\nhunter2',
  'num.partitions=3\\\nssl.key.password=hunter2',
  'log.dirs=/a\\\nssl.key.password=hunter2\\\n,~',
  'listeners=PLAINTEXT://me:hunter2@host:9092',
])('the secret in %j reaches no message', (text) => {
  let said: string;
  try {
    said = JSON.stringify(read(text).logged);
  } catch (error) {
    said = String(error);
  }
  expect(said).toContain('server.properties:');
  expect(said).not.toContain('hunter2');
});

test.each(['num.partitions', 'offsets.topic.num.partitions'])(
  'a %s that no topic could be created with stops the start',
  (name) => {
    expect(() => read(`${name}=10000`)).not.toThrow();
    expect(() => read(`${name}=10001`)).toThrow(name);
  },
);
