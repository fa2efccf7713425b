import { describe, expect, test } from 'vitest';
import { startCluster } from '../../../src/testing/start-cluster';
import { OPEN_AUTHORIZER } from '../../client/suite/admin/admin-steps';
import { expectRefusal, runTool, startTool } from '../run-tool';
import { toolCluster } from './tool-cluster';

const { run, json, address } = toolCluster('acls', 1, OPEN_AUTHORIZER);

const argsOf = (line: string) => ['acls', '--bootstrap-server', address(), ...line.split(' ')];
const operationsOf = async (line: string) => (await json(line)).map(({ operation }) => operation);

test('JSON has what was added, what is there and what was removed', async () => {
  const read = { resourceType: 'topic', resourceName: 'a', patternType: 'literal', principal: 'User:x', host: '*' };
  expect(await json('--add --allow-principal User:x --topic a --operation Read')).toEqual([
    { ...read, operation: 'read', permission: 'allow' },
  ]);
  const more = '--add --allow-principal User:x --topic a --operation Read --operation DESCRIBE_CONFIGS';
  expect(await operationsOf(more)).toEqual(['describe-configs']);
  expect(await operationsOf('--list --topic a --principal User:x')).toEqual(['describe-configs', 'read']);
  expect(await operationsOf('--list --topic a --principal User:y')).toEqual([]);
  expect(await operationsOf('--remove --topic a --force')).toEqual(['describe-configs', 'read']);
});

test('a removal waits for each answer, and takes only what got a yes', async () => {
  await run('--add --allow-principal User:asked --topic b1 --topic b2');
  const tool = startTool(argsOf('--remove --topic b1 --topic b2 --json'));
  await expect.poll(() => tool.output().stderr).toMatch(/name=b1.*\(y\/n\)\n$/);
  tool.stdin.write('Y\n');
  await expect.poll(() => tool.output().stderr).toMatch(/name=b2.*\(y\/n\)\n$/);
  expect(await json('--list --principal User:asked')).toHaveLength(2);
  tool.stdin.write('no\n');
  expect(JSON.parse((await tool.ended).stdout)).toMatchObject([{ resourceName: 'b1' }]);
  expect(await json('--list --principal User:asked')).toMatchObject([{ resourceName: 'b2' }]);
});

test('input that ends before the last answer removes nothing', async () => {
  await run('--add --allow-principal User:kept --topic c1 --topic c2');
  const { exitCode, stderr } = await runTool(argsOf('--remove --topic c1 --topic c2'), { input: 'y\n' });
  expect([exitCode, stderr]).toEqual([1, expect.stringContaining('add --force')]);
  expect(await json('--list --principal User:kept')).toHaveLength(2);
});

test('a cluster with no authorizer is named as the cause', async () => {
  await using open = await startCluster();
  const output = await runTool(['acls', '--list', '--bootstrap-server', open.bootstrapServers.join()]);
  expectRefusal(output, 'SECURITY_DISABLED');
});

test("a name can't act on the terminal or forge a line", async () => {
  const { stdout } = await run('--add --group d --allow-principal', 'User:a\x1b[2J\nb');
  expect(stdout).toContain('(principal=User:a\\u001b[2J\\u000ab, host=*');
});

test.each([
  ['--add --allow-principal User:x --topic e --allow-host example.org', '"example.org" is no IP address'],
  ['--add --allow-principal User:x --topic e --deny-host 192.0.2.1', '--deny-host has no effect'],
  ['--add --allow-principal User:x --topic e --producer --group e', '--group has no effect with --producer'],
  ['--add --allow-principal User:x --topic e --cluster --resource-pattern-type prefixed', '--cluster has no effect'],
  ['--list --operation Read', '--operation has no effect'],
  ['--list --resource-pattern-type prefixed', '--resource-pattern-type has no effect'],
  ['--remove --topic none --force', 'No ACL matched'],
])('%s works, with a warning', async (line, warning) => {
  const { exitCode, stderr } = await run(line);
  expect([exitCode, stderr]).toEqual([0, expect.stringContaining(`millrace: warning: ${warning}`)]);
});

describe('is refused in one line:', () => {
  const add = '--add --allow-principal User:x';
  test.each([
    ['--topic a', 'Give one of --list, --add, --remove.'],
    ['--add --topic a', '--add needs --allow-principal or --deny-principal.'],
    ['--add --allow-principal billing --topic a', 'like User:billing'],
    [add, '--add needs a resource'],
    [`${add} --topic=`, "It can't be empty."],
    [`${add} --topic a --operation Fly`, 'It must be one of All, Read'],
    [`${add} --group a --operation Write`, '--group has no operation Write. It has Read, Delete'],
    [`${add} --topic a --resource-pattern-type match`, 'match only finds ACLs'],
    [`${add} --topic a --resource-pattern-type regex`, 'one of literal, prefixed, match, any'],
    [`${add} --topic a --idempotent`, '--idempotent needs --producer.'],
    [`${add} --topic a --producer --operation Read`, 'cannot be used with'],
    [`${add} --cluster --producer`, '--producer needs --topic.'],
    [`${add} --topic a --consumer`, '--consumer needs --topic and --group.'],
    [`${add} --topic a --group a --consumer --cluster`, "--cluster doesn't go with --consumer alone."],
    ['--remove --force', '--remove needs a resource'],
    ['--remove --force --topic a --operation Read', 'Add --allow-principal or --deny-principal.'],
    ['--list --allow-principal User:x', "--allow-principal doesn't go with --list."],
    ['--list --authorizer-properties zookeeper.connect=zk:2181', 'name one with --bootstrap-server'],
  ])('%s', async (line, cause) => expectRefusal(await run(line), cause));
});
