import { beforeAll, describe, expect, test } from 'vitest';
import { describeGroupsApi } from '../../../src/protocol/apis/describe-groups';
import { describeTopicPartitionsApi } from '../../../src/protocol/apis/describe-topic-partitions';
import { listGroupsApi } from '../../../src/protocol/apis/list-groups';
import { offsetFetchApi } from '../../../src/protocol/apis/offset-fetch';
import { expectRefusal } from '../run-tool';
import { filledTopic, joinGroup, offsetsIn } from './group-steps';
import { toolCluster } from './tool-cluster';

const { run, json, client, proxied } = toolCluster('consumer-groups');
const commit = (groupId: string, topic = 'orders') =>
  client()
    .admin()
    .alterGroupOffsets(groupId, offsetsIn(topic, [4, 7]));
const words = (stdout: string) =>
  stdout
    .trim()
    .split(/\n+/)
    .map((line) => line.trim().split(/ +/));

beforeAll(async () => {
  await Promise.all([filledTopic(client(), 'orders', 3), filledTopic(client(), 'refunds')]);
  await Promise.all([commit('idle'), commit('older'), commit('older', 'refunds')]);
  await Promise.all([
    joinGroup(client(), 'older', 3, [{ topics: ['orders'], clientId: 'till', groupInstanceId: 'till-1' }]),
    joinGroup(client(), 'newer', 5, [{ topics: ['orders', 'refunds'], groupProtocol: 'consumer' }]),
  ]);
});

describe('--list', () => {
  test.each([
    ['--list', [['idle'], ['newer'], ['older']]],
    [
      '--list --state EMPTY,dead',
      [
        ['GROUP', 'STATE'],
        ['idle', 'Empty'],
      ],
    ],
    [
      '--list --state --type consumer',
      [
        ['GROUP', 'TYPE', 'STATE'],
        ['newer', 'Consumer', 'Stable'],
      ],
    ],
    ['--new-consumer --list --state assigning', [['GROUP', 'STATE']]],
  ])('%s', async (line, expected) => expect(words((await run(line)).stdout)).toEqual(expected));

  test('--json', async () => {
    expect(await json('--list --type classic --state stable')).toEqual([
      { groupId: 'older', type: 'classic', state: 'Stable', protocolType: 'consumer', coordinatorId: 1 },
    ]);
  });

  test("leaves out groups that aren't of consumers, and escapes a name's control characters", async () => {
    const { proxy, run } = await proxied();
    const groups = [
      { groupId: 'workers', protocolType: 'connect' },
      { groupId: 'a\n\x1b[2J', protocolType: '' },
    ];
    proxy.intercept(listGroupsApi, () => ({ groups }));
    expect((await run('--list')).stdout).toBe('a\\u000a\\u001b[2J\n');
  });
});

describe('--describe', () => {
  test("shows an empty group's lag, and says that it has no members", async () => {
    expect(await run('--describe --group idle')).toEqual({
      exitCode: 0,
      stderr: "\nConsumer group 'idle' has no active members.\n",
      stdout: `
GROUP           TOPIC           PARTITION  CURRENT-OFFSET  LOG-END-OFFSET  LAG             CONSUMER-ID     HOST            CLIENT-ID
idle            orders          0          4               10              6               -               -               -
idle            orders          1          7               10              3               -               -               -
`,
    });
  });

  test('--json has owned partitions first, with or without an offset', async () => {
    const [group] = await json('--describe --group older');
    const owner = {
      memberId: group.members[0].memberId,
      instanceId: 'till-1',
      clientId: 'till',
      clientHost: '/127.0.0.1',
    };
    expect(group.offsets).toMatchObject([
      { topic: 'orders', partition: 0, leaderEpoch: null, committedOffset: 4, endOffset: 10, lag: 6, owner },
      { partition: 1, lag: 3, owner },
      { partition: 2, committedOffset: null, endOffset: 0, lag: null, owner },
      { topic: 'refunds', partition: 0, lag: 6, owner: null },
      { topic: 'refunds', partition: 1, lag: 3, owner: null },
    ]);
  });

  test('shows members and states under both protocols', async () => {
    const members = words((await run('--describe --group older --group newer --members --verbose')).stdout);
    const assignment = 'orders:0,1,2;refunds:0,1';
    expect(members[1].slice(4)).toEqual(['5', expect.stringMatching(/\d/), assignment, members[1][5], assignment]);
    expect(members[3].slice(2)).toEqual(['till-1', '/127.0.0.1', 'till', '3', '-', 'orders:0,1,2', '-', '-']);
    const states = words((await run('--describe --all-groups --state')).stdout).filter(([first]) => first !== 'GROUP');
    expect(states.map(([group, , ...rest]) => [group, ...rest].join(' '))).toEqual([
      'idle (1) - Empty 0',
      'newer (1) uniform Stable 1',
      'older (1) cooperative-sticky Stable 1',
    ]);
    expect(await json('--describe --group newer --state')).toMatchObject([{ type: 'consumer', assignor: 'uniform' }]);
  });

  test('goes on past a missing group, and fails', async () => {
    const { exitCode, stdout, stderr } = await run('--describe --group absent --group older --group older --json');
    expect([exitCode, stderr]).toEqual([1, 'millrace: There is no consumer group "absent". --list shows them.\n']);
    expect(JSON.parse(stdout)).toMatchObject([{ groupId: 'older' }]);
  });

  test('warns of a rebalance, and refuses a group of another protocol', async () => {
    const { proxy, run } = await proxied();
    const answer = (fields: object) =>
      proxy.intercept(describeGroupsApi, async ({ forward }) => ({
        groups: [{ ...(await forward()).groups[0], ...fields }],
      }));
    answer({ groupState: 'PreparingRebalance' });
    expect(await run('--describe --group older')).toMatchObject({
      exitCode: 0,
      stderr: "\nWarning: Consumer group 'older' is rebalancing.\n",
    });
    answer({ protocolType: 'connect' });
    expectRefusal(await run('--describe --group older'), 'no consumer group: its protocol is "connect"');
  });

  test("doesn't wait for a partition without a leader", async () => {
    const { proxy, run } = await proxied();
    proxy.intercept(describeTopicPartitionsApi, async ({ forward }) => {
      const reply = await forward();
      Object.assign(reply.topics[0].partitions[0], { leaderId: -1 });
      return reply;
    });
    const rows = words((await run('--describe --group idle')).stdout).slice(1);
    expect(rows.map((row) => row.slice(3, 6).join(' '))).toEqual(['4 - -', '7 10 3']);
  });

  test('gives up after --timeout', async () => {
    const { proxy, run } = await proxied();
    proxy.intercept(offsetFetchApi, () => 'hang-up');
    expectRefusal(await run('--describe --group older --timeout 200'), '200 ms');
  });
});

describe('deleting', () => {
  test('takes empty groups, and reports the others', async () => {
    await Promise.all(['a', 'b', 'c', 'd'].map((groupId) => commit(groupId)));
    expect((await run('--delete --group b --group a')).stdout).toBe(
      "Deletion of requested consumer groups ('a', 'b') was successful.\n",
    );
    expect(await json('--delete --group c')).toEqual([{ groupId: 'c' }]);
    expect(await run('--delete --group a --group d --group older')).toEqual({
      exitCode: 1,
      stdout: "These consumer groups were deleted successfully: 'd'\n",
      stderr: expect.stringMatching(/^.*no consumer group "a".*\n.*older: NON_EMPTY_GROUP.*\n$/),
    });
  });

  test("offsets works for topics that the group doesn't subscribe to", async () => {
    expect(await json('--delete-offsets --group older --topic refunds:1')).toEqual([
      { groupId: 'older', topic: 'refunds', partition: 1 },
    ]);
    const { exitCode, stdout, stderr } = await run(
      '--delete-offsets --group older --topic refunds:0 --topic orders:0 --topic absent',
    );
    expect([exitCode, words(stdout).slice(1)]).toEqual([1, [['refunds', '0', 'Successful']]]);
    expect(stderr).toMatch(/^.*absent: UNKNOWN_TOPIC.*\n.*orders-0: GROUP_SUBSCRIBED_TO_TOPIC.*\n$/);
    expect(await client().admin().listGroupOffsets('older')).toMatchObject(offsetsIn('orders', [4, 7]));
    expectRefusal(await run('--delete-offsets --group absent --topic orders'), 'no consumer group "absent"');
  });

  test('--all-groups leaves those with members', async () => {
    expect(await run('--delete --all-groups --json')).toMatchObject({ exitCode: 1, stdout: '[{"groupId":"idle"}]\n' });
    expect((await run('--list')).stdout).toBe('newer\nolder\n');
  });
});

test('--validate-regex goes by RE2, and fails for an invalid one', async () => {
  expect(await run('--validate-regex a(?P<b>.)')).toEqual({
    exitCode: 0,
    stderr: '',
    stdout: 'The regular expression `a(?P<b>.)` is valid.\n',
  });
  expect(await run('--validate-regex (a)\\1')).toMatchObject({
    exitCode: 1,
    stdout: expect.stringContaining('is invalid: '),
  });
  expect(await json('--validate-regex [a')).toEqual({ regex: '[a', isValid: false, problem: 'missing closing ]' });
});

test.each([
  ['--group g', 'Give one of --list, --describe'],
  ['--list --delete', "--list and --delete can't be used together"],
  ['--list --state busy', '--state "busy" is not one of Stable'],
  ['--list --type share', '--type "share" is not one of classic, consumer'],
  ['--describe', '--describe needs --group or --all-groups'],
  ['--describe --group=', "--group can't be empty"],
  ['--describe --group g --all-groups', 'cannot be used with'],
  ['--describe --group g --members --state', 'cannot be used with'],
  ['--describe --group g --state stable', '--state takes a value only with --list'],
  ['--delete --group g --dry-run', "--dry-run doesn't go with --delete"],
  ['--delete --group g --topic orders', "--topic doesn't go with --delete"],
  ['--delete-offsets --group g', '--delete-offsets needs --topic'],
  ['--delete-offsets --group g --group h --topic t', 'takes one --group'],
  ['--delete-offsets --group g --topic a,b', 'Repeat --topic'],
  ['--delete-offsets --group g --topic t:', 'partition numbers after its colon'],
])('%s is refused', async (line, cause) => expectRefusal(await run(line), cause));
