import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { startCluster, type TestCluster } from '../../../src/testing/start-cluster';
import { expectRefusal, runTool } from '../run-tool';

let cluster: TestCluster;
beforeAll(async () => void (cluster = await startCluster({ brokers: 3 })));
afterAll(() => cluster?.close());

const topics = (line: string) =>
  runTool(['topics', '--bootstrap-server', cluster.bootstrapServers.join(), ...line.split(' ')]);
const json = async (line: string) => JSON.parse((await topics(`${line} --json`)).stdout);
const names = async (pattern: string) => (await json(`--list --topic ${pattern}`)).map(({ topic }) => topic);
const QUIET_SUCCESS = { exitCode: 0, stdout: '', stderr: '' };

test('a topic is created with its settings, and --json describes it', async () => {
  const created = await json('--create --topic made --replica-assignment 2:3,3:1 --config retention.ms=5000');
  expect(created).toEqual([{ topic: 'made', topicId: expect.any(String), partitionCount: 2, replicationFactor: 2 }]);
  expect(await json(`--describe --topic-id ${created[0].topicId}`)).toMatchObject([
    {
      ...created[0],
      isInternal: false,
      configs: { 'retention.ms': '5000' },
      partitions: [
        { partition: 0, leader: 2, replicas: [2, 3], isr: [2, 3], addingReplicas: [], removingReplicas: [] },
        { partition: 1, leader: 3, replicas: [3, 1] },
      ],
    },
  ]);
});

test('creating a topic twice fails, unless --if-not-exists is given', async () => {
  expect(await topics('--create --topic twice')).toEqual({ ...QUIET_SUCCESS, stdout: 'Created topic twice.\n' });
  expect(await topics('--create --topic twice')).toMatchObject({
    exitCode: 1,
    stderr: expect.stringContaining('already exists'),
  });
  expect(await topics('--create --topic twice --if-not-exists')).toEqual(QUIET_SUCCESS);
  expect(await topics('--create --topic other --if-not-exists --replication-factor 4')).toMatchObject({ exitCode: 1 });
});

test('growing a topic warns that keys move, and shrinking it is refused', async () => {
  await topics('--create --topic grown --replica-assignment 1');
  const { exitCode, stdout, stderr } = await topics('--alter --topic grown --partitions 3 --replica-assignment 1,3,3');
  expect({ exitCode, stdout }).toEqual({ exitCode: 0, stdout: '' });
  expect(stderr).toMatch(/^millrace: warning: .*keys move to other partitions.*order\.\n$/);

  const shrunk = await topics('--alter --topic grown --partitions 2');
  expect(shrunk.exitCode).toBe(1);
  expect(shrunk.stderr).toMatch(/^millrace: [^\n]*INVALID_PARTITIONS[^\n]*\n$/);
  const [{ partitions }] = await json('--describe --topic grown');
  expect(partitions.map(({ replicas }) => replicas)).toEqual([[1], [3], [3]]);
});

test("when one of several topics can't grow, the others do", async () => {
  await topics('--create --topic some-a --partitions 4');
  await topics('--create --topic some-b');
  const { exitCode, stdout, stderr } = await topics('--alter --topic some-.* --partitions 2 --json');
  expect([exitCode, JSON.parse(stdout)]).toEqual([1, [{ topic: 'some-b', partitionCount: 2 }]]);
  expect(stderr).toContain('some-a');
});

test('a plain name deletes only that topic, and a pattern or a list deletes all that match', async () => {
  for (const name of ['del.v1', 'del-v1', 'del-v2', 'del-v3', 'del-v10']) await topics(`--create --topic ${name}`);
  expect(await topics('--delete --topic del.v1')).toEqual(QUIET_SUCCESS);
  expect(await topics('--delete --topic del.v1')).toMatchObject({ exitCode: 1 });
  expect(await topics('--delete --topic del.v1 --if-exists')).toEqual(QUIET_SUCCESS);
  expect(await names('del.*')).toEqual(['del-v1', 'del-v10', 'del-v2', 'del-v3']);
  expect(await json('--delete --topic del-v1,del-v2')).toEqual([{ topic: 'del-v1' }, { topic: 'del-v2' }]);
  await topics('--delete --topic del-v\\d{2,3}');
  expect(await names('"del.*"')).toEqual(['del-v3']);
  expect(await names('del.*')).toEqual(['del-v3']);
});

describe('is refused in one line:', () => {
  test.each([
    ['--topic a', 'Give one of --list, --describe, --create, --alter, --delete.'],
    ['--list --delete', "--list and --delete can't be used together."],
    ['--create', '--create needs --topic.'],
    ['--delete', '--delete needs --topic.'],
    ['--alter --topic a', '--alter needs --partitions.'],
    ['--delete --topic a --topic b', '--topic is given more than once.'],
    ['--list --partitions 2', "--partitions doesn't go with --list."],
    ['--create --topic a --partitions 0', 'whole number from 1 to'],
    ['--create --topic a --partitions 1.5', 'whole number from 1 to'],
    ['--create --topic a --config retention.ms', '--config number 1 must be key=value'],
    ['--create --topic a --config retension.ms=1', 'retension.ms'],
    ['--create --topic a/b', 'millrace: "a/b" is no topic name.'],
    ['--create --topic a --replication-factor 4', 'INVALID_REPLICATION_FACTOR'],
    ['--create --topic a --replica-assignment 1:x', 'It must be broker ids'],
    ['--create --topic a --replica-assignment 1:1', 'Partition 0 has a broker twice.'],
    ['--create --topic a --replica-assignment 1 --partitions 1', 'Give it or them.'],
    ['--alter --topic a --partitions 3 --replica-assignment 1,2', 'must list all 3 partitions'],
    ['--alter --topic a --config retention.ms=1', 'millrace configs --alter'],
    ['--describe --topic missing', 'Topic "missing" does not exist.'],
    ['--describe --topic-id AAAA', 'No topic has the id "AAAA".'],
    ['--describe --topic a)(', 'not a valid regular expression'],
    ['--lisst', 'Did you mean --list?'],
    ['--list orders', 'too many arguments'],
  ])('%s', async (line, cause) => expectRefusal(await topics(line), cause));
});
