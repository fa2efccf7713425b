import { afterAll, beforeAll, expect, test } from 'vitest';
import { addressIn } from '../../src/cli/connection/registered-address';
import { TOOLS } from '../../src/cli/tools/loaders';
import { startCluster, type TestCluster } from '../../src/testing/start-cluster';
import { expectRefusal, fileWith, runTool } from './run-tool';

const PASSWORD = 'hunter2';

let cluster: TestCluster;
beforeAll(async () => {
  cluster = await startCluster({
    securityProtocol: 'SASL_SSL',
    users: { root: PASSWORD, guest: PASSWORD },
    acls: [],
    records: [{ topic: 'orders', value: 'a' }],
    settings: {
      'super.users': 'User:root',
      'offsets.topic.num.partitions': 1,
      'transaction.state.log.num.partitions': 1,
      'connection.failed.authentication.delay.ms': 0,
    },
  });
});
afterAll(() => cluster?.close());

function settingsFile(username: string, password = PASSWORD) {
  const lines = [
    `bootstrap.servers=${cluster.bootstrapServers.join()}`,
    'security.protocol=SASL_SSL',
    `ssl.truststore.location=${fileWith(cluster.clientOptions().ssl!.ca, 'ca.pem')}`,
    'sasl.mechanism=PLAIN',
    `sasl.jaas.config=org.apache.kafka.common.security.plain.PlainLoginModule required username="${username}" password="${password}";`,
  ];
  return fileWith(lines.join('\n'), 'client.properties');
}

/** Each tool's arguments, and the older name that it has for --command-config. */
const USES: Record<string, [args: string, olderFlag?: string]> = {
  topics: ['--list'],
  configs: ['--describe --topic orders'],
  acls: ['--list'],
  'console-producer': ['--topic orders', '--producer.config'],
  'console-consumer': ['--topic orders --from-beginning --max-messages 1', '--consumer.config'],
  export: ['--topic orders'],
  import: ['--topic orders'],
  'consumer-groups': ['--list'],
  'get-offsets': ['--topic orders'],
  'delete-records': ['--offset-json-file OFFSETS'],
  'streams-application-reset': ['--application-id shop --dry-run', '--config-file'],
  transactions: ['list'],
  'reassign-partitions': ['--list'],
  'leader-election': ['--election-type preferred --all-topic-partitions', '--admin.config'],
  'preferred-replica-election': ['', '--admin.config'],
  'log-dirs': ['--describe'],
  'producer-perf-test': ['--topic orders --num-records 1 --record-size 1 --throughput -1', '--producer.config'],
  'consumer-perf-test': ['--topic orders --num-records 1', '--consumer.config'],
};

/** The first needs no cluster, and ui.test.ts has the second, which runs until it is stopped. */
const OTHER_TOOLS = ['dump-log', 'ui'];

test.each(Object.keys(TOOLS).filter((name) => !OTHER_TOOLS.includes(name)))(
  '%s logs in from a settings file',
  async (tool) => {
    const [line, olderFlag = '--command-config'] = USES[tool]!;
    const offsets = fileWith({ version: 1, partitions: [{ topic: 'orders', partition: 0, offset: 0 }] });
    const args = [tool, ...line.split(' ').flatMap((word) => (word === 'OFFSETS' ? offsets : word || []))];

    for (const flag of new Set(['--command-config', olderFlag])) {
      expect(await runTool([...args, flag, settingsFile('root')], { input: '' })).toMatchObject({ exitCode: 0 });
    }
    const refused = await runTool([...args, '--command-config', settingsFile('root', `not-${PASSWORD}`)], {
      input: '',
    });

    expectRefusal(refused, 'Check the credentials');
    expect(refused.stderr).not.toContain(PASSWORD);
  },
);

test('a tool says which right is missing, and where the settings for TLS go', async () => {
  const sent = await runTool(['console-producer', '--topic', 'orders', '--command-config', settingsFile('guest')], {
    input: 'a\n',
  });
  expect(sent).toMatchObject({ exitCode: 1, stderr: expect.stringContaining('Write to send') });

  const impatient = fileWith('socket.connection.setup.timeout.ms=200', 'client.properties');
  const args = [
    'topics',
    '--list',
    '--bootstrap-server',
    cluster.bootstrapServers.join(),
    '--command-config',
    impatient,
  ];
  await expect.poll(async () => (await runTool(args)).stderr).toContain('go in the file of --command-config');
});

test("of a broker's listeners in ZooKeeper, a tool takes the one named, or the one for its protocol", () => {
  const ours = (...names: string[]) => ({ endpoints: names.map((listener, port) => ({ listener, host: 'a', port })) });
  const kafkas = {
    endpoints: ['INSIDE://a:0', 'OUTSIDE://a:1'],
    listener_security_protocol_map: { INSIDE: 'PLAINTEXT', OUTSIDE: 'SASL_SSL' },
  };
  const choose = (registration: object, protocol: string, listener?: string) =>
    addressIn(JSON.stringify(registration), '/brokers/ids/1', { protocol, listener });

  expect(choose(ours('PLAINTEXT', 'SASL_SSL'), 'sasl_ssl')).toBe('a:1');
  expect(choose(ours('PLAINTEXT', 'OUTSIDE'), 'SSL')).toBe('a:1');
  expect(choose(ours('INSIDE', 'OUTSIDE'), 'SSL', 'outside')).toBe('a:1');
  expect(choose(ours('OUTSIDE', 'PLAINTEXT'), 'PLAINTEXT')).toBe('a:1');
  expect(choose(kafkas, 'SASL_SSL')).toBe('a:1');
  expect(choose({ host: 'a', port: 1 }, 'PLAINTEXT')).toBe('a:1');
  expect(() => choose(ours('SSL'), 'PLAINTEXT')).toThrow('has no listener for "PLAINTEXT", only "SSL"');
  expect(() => choose(kafkas, 'SSL', 'other')).toThrow('has no listener "other", only "INSIDE,OUTSIDE"');
});
