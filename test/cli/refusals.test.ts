import { PassThrough } from 'node:stream';
import { afterAll, beforeAll, describe, expect, onTestFinished, test, vi } from 'vitest';
import { Terminal, type Streams } from '../../src/cli/shell/terminal';
import { Client, type AclOperation, type AclResourceType, type NewAcl } from '../../src/entry/client';
import { metadataApi } from '../../src/protocol/apis/metadata';
import { startCluster, type TestCluster } from '../../src/testing/start-cluster';
import { OPEN_AUTHORIZER } from '../client/suite/admin/admin-steps';
import { KafkaProxy } from '../client/support/kafka-proxy';
import { expectRefusal, fileWith, runTool } from './run-tool';
import { liveTransaction } from './tools/transaction-steps';

let cluster: TestCluster;
let client: Client;

const allow = (resourceType: AclResourceType, resourceName: string, operation: AclOperation, user = 'ANONYMOUS') =>
  ({ resourceType, resourceName, operation, principal: `User:${user}` }) satisfies NewAcl;

/** The tools may do nothing with what is `hidden`, only describe what is `seen`, and do all with what is `open`. */
beforeAll(async () => {
  const settings = { ...OPEN_AUTHORIZER, 'offsets.topic.num.partitions': 1, 'transaction.state.log.num.partitions': 1 };
  cluster = await startCluster({ settings });
  client = new Client({ bootstrapServers: cluster.bootstrapServers });
  const admin = client.admin();
  const names = ['hidden', 'seen', 'open'];
  await admin.createTopics(names.map((topic) => ({ topic, partitionCount: 3 })));
  for (const group of names) await admin.alterGroupOffsets(group, [{ topic: 'open', partition: 0, offset: 0 }]);
  await liveTransaction(client, 'hidden', [{ topic: 'open', partition: 2 }]);
  await admin.fenceProducers(['seen']);
  const types = ['topic', 'group', 'transactional-id'] as const;
  await admin.createAcls([
    ...types.flatMap((type) => [allow(type, 'hidden', 'all', 'other'), allow(type, 'seen', 'describe')]),
    allow('transactional-id', '*', 'all', 'other'),
    allow('topic', 'unseen', 'create'),
    allow('group', 'tuned', 'alter-configs'),
    allow('cluster', 'kafka-cluster', 'cluster-action'),
  ]);
});
afterAll(async () => {
  await client?.close({ timeoutMs: 0 });
  await cluster?.close();
});

const FILES: Record<string, object> = {
  OFFSETS: { partitions: [0, 1, 2].map((partition) => ({ topic: 'seen', partition, offset: 0 })) },
  PLAN: { version: 1, partitions: [{ topic: 'open', partition: 0, replicas: [1] }] },
  TOPICS: { version: 1, topics: [{ topic: 'open' }] },
};

function run(line: string, servers = cluster.bootstrapServers) {
  const [tool, ...args] = line.split(' ').map((word) => (word in FILES ? fileWith(FILES[word]) : word));
  return runTool([tool, '--bootstrap-server', servers.join(), ...args], { input: '{"value":"a"}\n'.repeat(3) });
}

describe('a tool that lacks an ACL fails with one line that names the cause:', () => {
  test.each([
    ['acls --list', 'Describe on the cluster'],
    ['acls --remove --force --topic a --topic b', 'Alter on the cluster'],
    ['topics --create --topic hidden', 'Create on the topic'],
    ['topics --describe --topic hidden', 'Describe on the topic'],
    ['topics --delete --topic hidden --if-exists', 'Describe on the topic'],
    ['topics --delete --topic seen', 'Delete on the topic'],
    ['topics --alter --topic seen --partitions 4', 'Alter on the topic'],
    ['configs --describe --topic hidden', 'DescribeConfigs on the topic'],
    ['configs --describe --group hidden', 'DescribeConfigs on the group'],
    ['configs --describe --entity-type brokers', 'DescribeConfigs on the cluster'],
    ['configs --describe --entity-type users', 'DescribeConfigs on the cluster'],
    ['configs --alter --topic seen --add-config retention.ms=1', 'AlterConfigs on the topic'],
    ['configs --alter --client a --add-config producer_byte_rate=1', 'AlterConfigs on the cluster'],
    ['configs --alter --user a --add-config SCRAM-SHA-256=[password=a]', 'Alter on the cluster'],
    ['get-offsets --topic hidden', 'Describe on the topic'],
    ['get-offsets --topic-partitions hidden:0', 'Describe on the topic'],
    ['delete-records --offset-json-file OFFSETS', 'Delete on the topic. The same goes for 2 more.'],
    ['consumer-groups --describe --group hidden', 'Describe on the group'],
    ['consumer-groups --delete --group seen', 'Delete on the group'],
    ['consumer-groups --delete-offsets --group seen --topic open', 'Delete on the group'],
    ['consumer-groups --reset-offsets --group seen --topic open --to-earliest --execute', 'Read on the group'],
    ['consumer-groups --reset-offsets --group open --topic seen --to-earliest --execute', 'Read on the topic'],
    ['consumer-groups --reset-offsets --group open --topic hidden:0,1 --to-earliest --dry-run', 'on the topic'],
    ['streams-application-reset --application-id open --input-topics hidden', 'Describe on the topic'],
    ['streams-application-reset --application-id hidden --input-topics open', 'Describe on the group'],
    ['transactions describe --transactional-id hidden', 'Describe on the transactional id'],
    ['transactions forceTerminateTransaction --transactionalId seen', 'Write on the transactional id'],
    ['transactions describe-producers --topic seen --partition 0', 'Read on the topic'],
    ['transactions find-hanging --topic open', 'Describe on every transactional id'],
    ['leader-election --election-type preferred --all-topic-partitions', 'Alter on the cluster'],
    ['reassign-partitions --list', 'Describe on the cluster'],
    ['reassign-partitions --execute --reassignment-json-file PLAN', 'Describe on the cluster'],
    ['reassign-partitions --generate --topics-to-move-json-file TOPICS --broker-list 1', 'Describe on the cluster'],
    ['log-dirs --describe', 'Describe on the cluster'],
    ['console-producer --topic hidden', 'TOPIC_AUTHORIZATION_FAILED'],
    ['console-producer --topic seen', 'TOPIC_AUTHORIZATION_FAILED'],
    ['console-consumer --topic hidden', 'TOPIC_AUTHORIZATION_FAILED'],
    ['console-consumer --topic seen --group open', 'TOPIC_AUTHORIZATION_FAILED'],
    ['console-consumer --topic seen --partition 0', 'TOPIC_AUTHORIZATION_FAILED'],
    ['console-consumer --topic open --group seen', 'GROUP_AUTHORIZATION_FAILED'],
    ['export --topic hidden', 'TOPIC_AUTHORIZATION_FAILED'],
    ['import --topic seen', 'TOPIC_AUTHORIZATION_FAILED'],
    ['producer-perf-test --topic seen --num-records 3 --record-size 1 --throughput -1', 'TOPIC_AUTHORIZATION_FAILED'],
    ['consumer-perf-test --topic seen --num-records 1', 'TOPIC_AUTHORIZATION_FAILED'],
  ])('%s', async (line, cause) => {
    const { exitCode, stderr } = await run(line);
    const errors = stderr.split('\n').filter((each) => each.startsWith('millrace:'));
    expect([exitCode, errors]).toEqual([1, [expect.stringContaining(cause)]]);
    expect(errors[0]).toContain('_AUTHORIZATION_FAILED');
  });
});

test("a client's warning of a missing ACL is printed if no failure says the same", async () => {
  vi.useFakeTimers({ toFake: ['setTimeout', 'clearTimeout'] });
  onTestFinished(() => void vi.useRealTimers());
  const stderr = new PassThrough({ encoding: 'utf8' });
  const terminal = new Terminal({ stderr } as unknown as Streams, []);
  const warning = 'millrace: warning: GROUP_AUTHORIZATION_FAILED\n';
  for (const [end, more] of [
    [() => vi.runOnlyPendingTimers(), ''],
    [() => terminal.finish(), ''],
    [() => terminal.fail('another cause'), 'millrace: another cause\n'],
  ] as const) {
    terminal.logger.warn('GROUP_AUTHORIZATION_FAILED');
    await end();
    expect(stderr.read()).toBe(warning + more);
  }
});

test('what is missing is still called missing', async () => {
  expectRefusal(await run('topics --describe --topic absent'), 'Topic "absent" does not exist.');
  expect((await run('configs --describe --group absent')).stdout).toContain("doesn't exist");
});

test("a group's settings can be seen with no right to the cluster's, or to list the group", async () => {
  await run('configs --alter --group tuned --add-config consumer.session.timeout.ms=50000');
  expect((await run('configs --describe --group tuned')).stdout).toContain('consumer.session.timeout.ms=50000');
});

test("who may create a topic but not see it doesn't wait for it to show", async () => {
  const proxy = await KafkaProxy.before(cluster.bootstrapServers);
  const output = await run('topics --create --topic unseen', proxy.bootstrapServers).finally(() => proxy.close());
  expect(output).toEqual({ exitCode: 0, stdout: 'Created topic unseen.\n', stderr: '' });
  const looks = proxy.seen(metadataApi).filter(({ request }) => request.topics?.[0]?.name === 'unseen');
  expect(looks).toHaveLength(2);
});
