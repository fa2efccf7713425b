import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { startCluster, type TestCluster } from '../../../src/testing/start-cluster';
import { expectRefusal, fileWith, runTool } from '../run-tool';

let cluster: TestCluster;
beforeAll(async () => void (cluster = await startCluster()));
afterAll(() => cluster?.close());

const run = (...args: string[]) => runTool([...args, '--bootstrap-server', cluster.bootstrapServers.join()]);
const configs = (line: string, ...more: string[]) => run('configs', ...line.split(' '), ...more);

async function valuesAfter(line: string, ...more: string[]) {
  const { stdout, stderr } = await configs(`--json ${line}`, ...more);
  expect(stderr).toBe('');
  const [described] = JSON.parse(stdout);
  return Object.fromEntries(Object.values<{ name; value }>(described.configs).map(({ name, value }) => [name, value]));
}

test('settings are added from lists with brackets and spaces, and deleted', async () => {
  await run('topics', '--create', '--topic', 'lists');
  const added = ' retention.ms = 5000, cleanup.policy=[compact, delete] ,leader.replication.throttled.replicas=,';
  expect(await valuesAfter('--alter --topic lists --add-config segment.ms=70000 --add-config', added)).toEqual({
    'cleanup.policy': 'compact,delete',
    'leader.replication.throttled.replicas': '',
    'retention.ms': '5000',
    'segment.ms': '70000',
  });
  const deleted = 'cleanup.policy,leader.replication.throttled.replicas';
  expect(await valuesAfter(`--alter --topic lists --delete-config ${deleted} --add-config segment.ms=80000`)).toEqual({
    'retention.ms': '5000',
    'segment.ms': '80000',
  });
  expect(await valuesAfter('--describe --topic lists --all')).toMatchObject({ 'cleanup.policy': 'delete' });
});

test('a file of settings is read as Windows saves it, and a doubtful line is refused with its number', async () => {
  await run('topics', '--create', '--topic', 'filed');
  const saved = fileWith(
    '\ufeff# Orders\r\n\r\ncleanup.policy=compact,delete \r\nretention.ms: 7000\r\n',
    't.properties',
  );
  expect(await valuesAfter('--alter --topic filed --add-config-file', saved)).toEqual({
    'cleanup.policy': 'compact,delete',
    'retention.ms': '7000',
  });
  const commented = fileWith('segment.ms=60000\nretention.ms=9000 # a week\n', 't.properties');
  const { exitCode, stderr } = await configs('--alter --topic filed --add-config-file', commented);
  expect([exitCode, stderr]).toEqual([1, expect.stringContaining(`${commented}:2: retention.ms has a comment`)]);
});

test("deleting a setting that isn't set changes nothing", async () => {
  await run('topics', '--create', '--topic', 'kept', '--config', 'retention.ms=1000');
  const { exitCode, stderr } = await configs('--alter --topic kept --delete-config retention.ms,segmnt.ms');
  expect([exitCode, stderr]).toEqual([1, expect.stringContaining("isn't set: segmnt.ms.")]);
  expect(await valuesAfter('--describe --topic kept')).toEqual({ 'retention.ms': '1000' });
});

test("a group's name can't act on the terminal or forge a line", async () => {
  const group = 'a\x1b[2J\nb';
  const { stdout } = await configs('--alter --add-config consumer.session.timeout.ms=50000 --group', group);
  expect(stdout).toBe('Completed updating config for group a\\u001b[2J\\u000ab.\n');
  const listed = JSON.parse((await configs('--describe --entity-type groups --json')).stdout);
  expect(listed).toMatchObject([{ resource: { type: 'group', name: group } }]);
});

test('what does not exist is an empty list in JSON', async () => {
  expect(await configs('--describe --topic missing --json')).toEqual({ exitCode: 0, stdout: '[]\n', stderr: '' });
});

describe('is refused in one line:', () => {
  test.each([
    ['--topic a', 'Give one of --describe, --alter.'],
    ['--describe', 'Give one of --entity-type, --topic'],
    ['--describe --topic a --broker 1', "--topic and --broker can't be used together."],
    ['--describe --topic a --entity-name b', '--topic takes the place of'],
    ['--describe --entity-type topic', '--entity-type "topic" is not supported.'],
    ['--describe --entity-type topics --entity-default', 'There is no --entity-default for topics.'],
    ['--describe --entity-type brokers --entity-name one', 'a whole number, got "one"'],
    ['--describe --broker-logger 1', '--broker-logger is not supported.'],
    ['--describe --topic a --add-config a=b', "--add-config doesn't go with --describe."],
    ['--alter --entity-type brokers --add-config a=b', '--alter needs --entity-name or --entity-default.'],
    ['--alter --topic a', '--alter needs a setting'],
    ['--alter --topic a --add-config cleanup.policy=compact,delete', 'Put a list in brackets'],
    ['--alter --topic a --add-config cleanup.policy=[compact,delete', 'Item 1 of --add-config'],
    ['--alter --topic a --add-config a=b --delete-config a', 'both added and deleted'],
    ['--alter --topic missing --add-config retention.ms=1', 'UNKNOWN_TOPIC_OR_PARTITION'],
    ['--alter --broker 1 --add-config log.retention.ms=soon', 'log.retention.ms'],
    ['--alter --broker 7 --add-config log.retention.ms=1', 'broker 7'],
    ['--alter --topic a --add-config-file missing.properties', 'there is no such file'],
  ])('%s', async (line, cause) => expectRefusal(await configs(line), cause));
});
