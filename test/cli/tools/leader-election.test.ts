import { expect, test } from 'vitest';
import { fileWith, runTool } from '../run-tool';
import { NOWHERE, replicaRig } from './replica-rig';

const PREFERRED = ['--election-type', 'preferred'];

const electionFile = (...partitions: number[]) => [
  '--path-to-json-file',
  fileWith({ partitions: partitions.map((partition) => ({ topic: 'orders', partition })) }),
];

/** Broker 1 leads all four partitions of `orders`, and all but the first prefer broker 2. */
async function displacedLeaders(tool: string) {
  const rig = await replicaRig(tool, { brokers: 2 });
  await rig.createTopic('orders', Array(4).fill([1, 2]));
  await rig.admin.alterReassignments([1, 2, 3].map((partition) => ({ topic: 'orders', partition, replicas: [2, 1] })));
  return rig;
}

test('leader-election elects in one partition, in those of a file, and in all', async () => {
  const { run, leadersOf } = await displacedLeaders('leader-election');
  expect(await run('--election-type', 'PREFERRED', '--topic', 'orders', '--partition', '1')).toEqual({
    exitCode: 0,
    stdout: 'Successfully completed leader election (PREFERRED) for partitions orders-1\n',
    stderr: '',
  });
  expect(await leadersOf()).toEqual([1, 2, 1, 1]);
  expect((await run(...PREFERRED, ...electionFile(2, 1, 0))).stdout).toBe(
    'Successfully completed leader election (PREFERRED) for partitions orders-2\n' +
      'Valid replica already elected for partitions orders-0, orders-1\n',
  );
  expect(JSON.parse((await run(...PREFERRED, '--all-topic-partitions', '--json')).stdout)).toEqual([
    { topic: 'orders', partition: 3, wasNeeded: true },
  ]);
  expect(await leadersOf()).toEqual([1, 2, 2, 2]);
  expect(await run(...PREFERRED, '--all-topic-partitions')).toEqual({ exitCode: 0, stdout: '', stderr: '' });
});

test('preferred-replica-election elects in those of a file, and without one in all', async () => {
  const { run, leadersOf } = await displacedLeaders('preferred-replica-election');
  expect((await run(...electionFile(0, 1))).stdout).toBe(
    'Successfully completed preferred leader election for partitions orders-1\n' +
      'Preferred replica already elected for partitions orders-0\n',
  );
  expect(await leadersOf()).toEqual([1, 2, 1, 1]);
  expect(JSON.parse((await run('--json')).stdout)).toMatchObject([{ partition: 2 }, { partition: 3 }]);
  expect(await leadersOf()).toEqual([1, 2, 2, 2]);
});

test('each partition that fails gets a line, and the others are elected', async () => {
  const { run } = await displacedLeaders('leader-election');
  expect(await run(...PREFERRED, ...electionFile(1, 8, 9))).toEqual({
    exitCode: 1,
    stdout: 'Successfully completed leader election (PREFERRED) for partitions orders-1\n',
    stderr: expect.stringMatching(/^millrace: .*orders-8.*\nmillrace: .*orders-9.*\n$/),
  });
});

test('a partition whose preferred leader is down takes only an unclean election', async () => {
  const { run, broker, createTopic, untilPartition, leadersOf } = await replicaRig('leader-election');
  await createTopic('orders', [[2, 3]]);
  await broker(3).stop();
  await broker(2).stop();
  await broker(3).start();
  await untilPartition({ leader: -1, offline: [2] });
  expect(await run(...PREFERRED, '--all-topic-partitions')).toMatchObject({
    exitCode: 1,
    stderr: expect.stringMatching(/^millrace: .*orders-0.*preferred replica is down.*\n$/),
  });
  expect((await run('--election-type', 'unclean', '--all-topic-partitions')).stdout).toBe(
    'Successfully completed leader election (UNCLEAN) for partitions orders-0\n',
  );
  expect(await leadersOf()).toEqual([3]);
});

test('--admin.config gives the client its settings', async () => {
  const { address, leadersOf } = await displacedLeaders('leader-election');
  const settings = ['--admin.config', fileWith(`bootstrap.servers=${address}\n`, 'admin.properties')];
  const env = { MILLRACE_BOOTSTRAP_SERVER: NOWHERE[1]! };
  expect(await runTool(['leader-election', ...settings, ...PREFERRED, ...electionFile(3)], { env })).toMatchObject({
    exitCode: 0,
  });
  expect(await leadersOf()).toEqual([1, 1, 1, 2]);
});

test.each([
  ['--all-topic-partitions', 'needs --election-type'],
  ['--election-type best --all-topic-partitions', 'must be preferred or unclean'],
  ['--election-type unclean', 'Give one of --all-topic-partitions, --topic, --path-to-json-file'],
  ['--election-type unclean --topic orders', '--topic needs --partition'],
  ['--election-type unclean --all-topic-partitions --partition 0', "--partition doesn't go with"],
  ['--election-type unclean --all-topic-partitions --topic orders', "can't be used together"],
  ['--election-type unclean --path-to-json-file missing.json', 'there is no such file'],
  ['--election-type unclean --all-topic-partitions --admin.config a --command-config b', 'cannot be used with'],
])('%s is refused before connecting', async (args, problem) => {
  expect(await runTool(['leader-election', ...NOWHERE, ...args.split(' ')])).toEqual({
    exitCode: 1,
    stdout: '',
    stderr: expect.stringContaining(problem),
  });
});
