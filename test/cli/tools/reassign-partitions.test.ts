import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, onTestFinished, test } from 'vitest';
import { throttledReplicas } from '../../../src/cli/tools/reassign-partitions/throttles';
import type { ConfigResource } from '../../../src/client/api/admin-topics';
import { incrementalAlterConfigsApi } from '../../../src/protocol/apis/incremental-alter-configs';
import { listPartitionReassignmentsApi } from '../../../src/protocol/apis/list-partition-reassignments';
import { ErrorCode } from '../../../src/protocol/error-codes';
import { KafkaProxy } from '../../client/support/kafka-proxy';
import type { ReplicatedClusterOptions } from '../../support/replicated-cluster';
import { temporaryFolder } from '../../support/temporary-folder';
import { fileWith, runTool } from '../run-tool';
import { NOWHERE, replicaRig } from './replica-rig';

const SLOWLY = ['--throttle', '1000'];
const QUICKLY = ['--additional', '--throttle', '1000000000'];

const fileFlag = (content: string | object) => ['--reassignment-json-file', fileWith(content)];
const planFor = (topic: string, ...lists: number[][]) =>
  fileFlag({ version: 1, partitions: lists.map((replicas, partition) => ({ topic, partition, replicas })) });
const topicsFile = (...topics: string[]) => [
  '--topics-to-move-json-file',
  fileWith({ topics: topics.map((topic) => ({ topic })), version: 1 }),
];
const failure = (problem: string | RegExp) => ({ exitCode: 1, stderr: expect.stringMatching(problem) });

async function rigged(options: ReplicatedClusterOptions = {}) {
  const settings = { 'replica.fetch.max.bytes': 1000, 'replica.fetch.wait.max.ms': 20 };
  const rig = await replicaRig('reassign-partitions', { ...options, settings });
  async function ownSettings(resource: ConfigResource) {
    const [{ configs }] = await rig.admin.describeConfigs([resource]);
    const own = Object.values(configs).filter(({ source }) => source === resource.type);
    return Object.fromEntries(own.map(({ name, value }) => [name, value]));
  }
  return {
    ...rig,
    json: async (...args: string[]) => JSON.parse((await rig.run(...args, '--json')).stdout),
    /** For a test that changes what the brokers answer. */
    async proxied() {
      const proxy = await KafkaProxy.before([rig.address]);
      onTestFinished(() => proxy.close());
      const address = ['--bootstrap-server', proxy.bootstrapServers.join()];
      return { proxy, run: (...args: string[]) => runTool(['reassign-partitions', ...address, ...args]) };
    },
    /** The settings of `orders` and of each running broker. */
    throttles: () =>
      Promise.all([
        ownSettings({ type: 'topic', name: 'orders' }),
        ...rig.brokers.filter(({ isRunning }) => isRunning).map(({ id }) => ownSettings({ type: 'broker', id })),
      ]),
    /** One partition on brokers 1 and 2, which takes many minutes to copy slowly. */
    async createHeavyTopic(topic = 'orders') {
      await rig.createTopic(topic, [[1, 2]]);
      const producer = rig.client.producer();
      for (let count = 0; count < 4; count++) await producer.send({ topic, value: Buffer.alloc(512 * 1024) });
    },
  };
}

describe('--generate', () => {
  test('the proposal that is cut from its output moves a topic off a broker, and the assignment moves it back', async () => {
    const { run, createTopic, replicasOf } = await rigged();
    await createTopic('orders', [[1], [2], [3], [3]]);
    const { stdout, stderr } = await run('--generate', ...topicsFile('orders'), '--broker-list', '1, 2');
    const [, current, , , proposed] = stdout.split('\n');
    expect(stderr).toBe('');
    expect(await run('--execute', ...fileFlag(proposed!), '--wait')).toMatchObject({ exitCode: 0, stderr: '' });
    expect((await replicasOf()).join()).toMatch(/^1,2,(?:1,2|2,1)$/);

    expect(await run('--execute', ...fileFlag(current!), '--wait')).toMatchObject({
      exitCode: 0,
      stdout: expect.stringContaining('Reassignment of replica orders-3-3 completed successfully.'),
    });
    expect(await replicasOf()).toEqual([[1], [2], [3], [3]]);
    expect(await run('--execute', ...fileFlag(stdout))).toMatchObject(failure('has the headings of this tool'));
  });

  test('--all-topics takes in the internal ones, and --save-plan writes the plan', async () => {
    const { run, json, createTopic, admin, broker } = await rigged();
    const all = ['--generate', '--all-topics', '--broker-list', '1,2,3'];
    expect(await run(...all)).toMatchObject(failure('has no topics'));
    await createTopic('orders', [[1], [1], [1]]);
    await admin.alterGroupOffsets('billing', [{ topic: 'orders', partition: 0, offset: 0 }]);
    const path = join(temporaryFolder(), 'plan.json');
    expect((await run(...all, '--save-plan', path)).stdout.split('\n')).toEqual([
      'BROKER     REPLICAS         PREFERRED-LEADERS',
      '1          6 -> 4           4 -> 2',
      '2          3 -> 4           1 -> 2',
      '3          3 -> 4           1 -> 2',
      '',
      `Saved the plan to ${path}. It moves 2 replicas and changes 2 preferred leaders.`,
      '',
    ]);
    const saved = JSON.parse(readFileSync(path, 'utf8')).partitions;
    const { current, proposed, ...counts } = await json(...all);
    expect(saved).toMatchObject(proposed);
    expect(saved[0]).toMatchObject({ topic: '__consumer_offsets', log_dirs: ['any', 'any', 'any'] });
    expect(current[3]).toEqual({ topic: 'orders', partition: 0, replicas: [1], logDirs: [broker(1).folder] });
    expect(counts).toEqual({ movedReplicaCount: 2, changedLeaderCount: 2 });
    expect(await run(...all, '--save-plan', join(path, 'below'))).toMatchObject(failure("Can't write the plan"));
  });

  test('it respects racks unless told not to, and names what stands in the way', async () => {
    const settingsOf = (id: number) => (id === 4 ? {} : { 'broker.rack': id === 3 ? 'b' : 'a' });
    const { run, json, createTopic } = await rigged({ brokers: 4, settingsOf });
    await createTopic('orders', [[1, 2]]);
    const onto = (ids: string) => ['--generate', ...topicsFile('orders'), '--broker-list', ids];
    expect(await json(...onto('1,2,3'))).toMatchObject({ proposed: [{ replicas: [1, 3] }] });
    expect(await json(...onto('1,2,3,4'), '--disable-rack-aware')).toMatchObject({ proposed: [{ replicas: [1, 2] }] });
    expect(await run(...onto('1,2,3,4'))).toMatchObject(failure('Broker 4 has no broker.rack'));
    expect(await run(...onto('1,9'))).toMatchObject(failure(/No broker 9 is running.*\n.*orders-0 has 2 replicas/));
    expect(await run('--generate', ...topicsFile('typo'), '--broker-list', '1')).toMatchObject(
      failure('There is no topic "typo"'),
    );
  });
});

describe('a move', () => {
  test('is throttled, listed and verified, and keeps its throttle until it is cancelled', async () => {
    const { run, json, createHeavyTopic, throttles, replicasOf } = await rigged();
    await createHeavyTopic();
    const plan = planFor('orders', [1, 3]);
    const partition = { topic: 'orders', partition: 0 };
    expect(await json('--execute', ...plan, ...SLOWLY)).toMatchObject({
      previous: [{ ...partition, replicas: [1, 2] }],
      started: [{ ...partition, replicas: [1, 3] }],
      verification: null,
    });
    expect(await json('--list')).toEqual([
      { ...partition, replicas: [1, 3, 2], addingReplicas: [3], removingReplicas: [2] },
    ]);
    expect(await json('--verify', ...plan)).toEqual({
      partitions: [{ ...partition, state: 'moving', replicas: [1, 3, 2], targetReplicas: [1, 3] }],
      throttlesCleared: false,
    });
    const rates = { 'leader.replication.throttled.rate': '1000', 'follower.replication.throttled.rate': '1000' };
    const lists = {
      'leader.replication.throttled.replicas': '0:1,0:2',
      'follower.replication.throttled.replicas': '0:3',
    };
    expect(await run('--execute', ...plan)).toMatchObject(failure('Add --additional'));
    expect(await run('--generate', '--all-topics', '--broker-list', '1,3')).toMatchObject({
      stdout: expect.stringContaining('"replicas":[1,3],'),
      stderr: expect.stringContaining('are moving'),
    });

    expect(await json('--cancel', ...plan, '--preserve-throttles')).toEqual({
      cancelled: [partition],
      throttlesCleared: false,
    });
    expect(await replicasOf()).toEqual([[1, 2]]);
    expect(await json('--verify', ...plan, '--preserve-throttles')).toMatchObject({
      partitions: [{ state: 'different' }],
    });
    expect(await throttles()).toEqual([lists, rates, rates, rates]);
    expect(await json('--cancel', ...plan)).toEqual({ cancelled: [], throttlesCleared: true });
    expect(await throttles()).toEqual([{}, {}, {}, {}]);
  });

  test('shows its progress on a terminal, outlives Ctrl-C and a timeout, and is waited for to its end', async () => {
    const { run, start, createHeavyTopic, throttles, replicasOf } = await rigged();
    await createHeavyTopic();
    const plan = planFor('orders', [1, 3]);
    const watched = start(['--execute', ...plan, ...SLOWLY, '--wait'], { isTerminal: true });
    const erase = '\r\x1b[K';
    const partly = /^\[#+\.+\] [\d.]+ [KM]iB of 2\.0 MiB copied, 0 of 1 partition done\n?$/;
    await expect.poll(() => watched.output().stderr.split(erase).at(-1)).toMatch(partly);
    watched.interrupt();
    const { exitCode, stderr } = await watched.ended;
    expect([exitCode, stderr.split(erase).at(-1)]).toEqual([1, expect.stringMatching(/^millrace: Stopped waiting/)]);
    for (const args of [['--list'], ['--verify', ...plan]]) {
      expect((await start(args, { isTerminal: true }).ended).stderr).toMatch(partly);
    }
    const late = await run('--execute', '--additional', ...plan, '--wait', '--timeout', '60', '--json');
    expect(late).toMatchObject(
      failure(/both the old and the new replicas.*\nmillrace: Not over within the --timeout of 60 ms.*\n$/),
    );
    expect(JSON.parse(late.stdout)).toMatchObject({ previous: [{ topic: 'orders' }], verification: null });

    const waiting = run('--verify', ...plan, '--wait', '--preserve-throttles');
    expect(await run('--execute', ...plan, ...QUICKLY, '--wait')).toMatchObject({
      exitCode: 0,
      stderr: expect.stringMatching(/^millrace: warning: The current assignment has both .*\n$/),
    });
    expect(await waiting).toEqual({
      exitCode: 0,
      stdout: 'Status of partition reassignment:\nReassignment of partition orders-0 is completed.\n\n',
      stderr: '',
    });
    expect(await replicasOf()).toEqual([[1, 3]]);
    expect(await throttles()).toEqual([{}, {}, {}, {}]);
  });

  test("that ends leaves another's throttle, and one that is cancelled fails the wait for it", async () => {
    const { run, createHeavyTopic, createTopic, throttles } = await rigged();
    await Promise.all([createHeavyTopic(), createTopic('light', [[1, 2]])]);
    const plan = planFor('orders', [1, 3]);
    await run('--execute', ...plan, ...SLOWLY);
    const before = await throttles();
    expect(await run('--execute', '--additional', ...planFor('light', [2, 3]), '--wait')).toMatchObject({
      exitCode: 0,
      stderr: expect.stringContaining('Other partitions are still moving'),
    });
    expect(await throttles()).toEqual(before);
    const wider = [...planFor('light', [1, 2, 3]), '--disallow-replication-factor-change'];
    expect(await run('--execute', '--additional', ...wider, ...SLOWLY)).toMatchObject(failure('may have been set'));
    expect(await throttles()).toEqual(before);

    const waiting = run('--verify', ...plan, '--wait');
    await run('--cancel', ...plan);
    expect(await waiting).toMatchObject(failure('orders-0 is on 1,2, and the plan has it on 1,3'));
  });

  test("that is cancelled says that it takes another's throttle with it", async () => {
    const { run, createHeavyTopic } = await rigged();
    await createHeavyTopic();
    await run('--execute', ...planFor('orders', [1, 3]), ...SLOWLY);
    const other = planFor('other', [1]);
    expect(await run('--cancel', ...other, '--preserve-throttles')).toMatchObject({ exitCode: 0, stderr: '' });
    expect((await run('--cancel', ...other)).stderr).toContain('still moving, now with no throttle');
  });

  test('that never starts leaves no throttle, be it refused or its throttle set only in part', async () => {
    const { createTopic, throttles, proxied, replicasOf } = await rigged();
    await createTopic('orders', [[1, 2]]);
    const { proxy, run } = await proxied();
    const wider = ['--execute', ...planFor('orders', [1, 2, 3]), ...SLOWLY];
    expect(await run(...wider, '--disallow-replication-factor-change')).toMatchObject(failure('were removed again'));
    await expect.poll(throttles).toEqual([{}, {}, {}, {}]);

    proxy.intercept(incrementalAlterConfigsApi, ({ request: { resources } }) => {
      const isRateOfThird = resources.some((each) => each.resourceName === '3' && each.configs[0]?.value === '1000');
      if (!isRateOfThird) return undefined;
      return { responses: resources.map((each) => ({ ...each, errorCode: ErrorCode.POLICY_VIOLATION })) };
    });
    expect(await run(...wider)).toMatchObject(failure(/were removed again.*\n.*no move was started/));
    await expect.poll(throttles).toEqual([{}, {}, {}, {}]);
    expect(await replicasOf()).toEqual([[1, 2]]);
  });

  test('says so if a replica that is not in its folder keeps the throttles in place', async () => {
    const { run, createTopic } = await rigged();
    await createTopic('orders', [[1]]);
    const plan = fileFlag({ partitions: [{ topic: 'orders', partition: 0, replicas: [2], log_dirs: ['/data'] }] });
    expect(await run('--verify', ...plan)).toMatchObject({
      stdout: expect.not.stringContaining('Clearing'),
      stderr: expect.stringContaining('orders-0-2 is missing or moving between folders, so any throttles stay'),
    });
  });

  test('is waited for no longer than the --timeout, though the controller is silent', async () => {
    const { proxy, run } = await (await rigged()).proxied();
    proxy.intercept(listPartitionReassignmentsApi, () => new Promise(() => undefined));
    expect(await run('--verify', ...planFor('orders', [1]), '--wait', '--timeout', '1')).toMatchObject(
      failure(/^millrace: Couldn't list the reassignments within 2000 ms.* The move goes on.*\n$/),
    );
  });

  test('off a broker that is down can be throttled, and its throttles go though a topic was deleted', async () => {
    const { run, createTopic, broker, untilAcquainted, replicasOf, admin, json } = await rigged();
    await createTopic('orders', [[1, 3]]);
    await broker(3).stop();
    await untilAcquainted();
    const plan = planFor('orders', [1, 2]);
    expect(await run('--execute', ...plan, ...QUICKLY, '--wait')).toMatchObject({
      exitCode: 0,
      stderr: 'millrace: warning: Broker 3 is down, so its throttle stays as it is.\n',
    });
    expect(await replicasOf()).toEqual([[1, 2]]);
    await admin.deleteTopics(['orders']);
    expect(await json('--verify', ...plan)).toMatchObject({ partitions: [{ replicas: [] }], throttlesCleared: true });
  });

  test('that is impossible changes nothing, and a refused partition leaves the others to move', async () => {
    const folders = [temporaryFolder(), temporaryFolder()];
    const settingsOf = (id: number) => (id === 3 ? { 'log.dirs': folders.join() } : {});
    const { run, createTopic, throttles, replicasOf } = await rigged({ settingsOf });
    await createTopic('orders', [[1], [1]]);
    const inFolder = (id: number, path: string) =>
      fileFlag({ partitions: [{ topic: 'orders', partition: 0, replicas: [id], log_dirs: [path] }] });
    for (const [plan, problem] of [
      [planFor('orders', [2], [9]), "orders-1 on broker 9, which isn't running"],
      [planFor('orders', [2], [2], [2]), "orders-2, which doesn't exist"],
      [planFor('typo', [2]), "typo-0, which doesn't exist"],
      [inFolder(1, '/elsewhere'), "can't choose or change a replica's folder"],
      [inFolder(2, '/elsewhere'), "can't choose or change a replica's folder"],
      [inFolder(3, folders[0]!), "can't choose or change a replica's folder"],
    ] as const) {
      expect(await run('--execute', ...plan, ...SLOWLY)).toMatchObject({ ...failure(problem), stdout: '' });
    }
    expect(await throttles()).toEqual([{}, {}, {}, {}]);
    expect(await replicasOf()).toEqual([[1], [1]]);

    const plan = planFor('orders', [1, 2], [2]);
    expect(await run('--execute', ...plan, '--disallow-replication-factor-change')).toMatchObject({
      ...failure(/^millrace: .*orders-0.*replication factor would change from 1 to 2.*\n$/),
      stdout: expect.stringContaining('Successfully started partition reassignment for orders-1\n'),
    });
    await expect.poll(replicasOf).toEqual([[1], [2]]);
  });
});

test('a list of throttled replicas that is too long for a setting becomes *', () => {
  const copyings = (length: number) =>
    Array.from({ length }, (_, partition) => ({ topic: 'orders', partition, sources: [1, 2, 3], destinations: [] }));
  expect(throttledReplicas(copyings(1000), 'sources').split(',')).toHaveLength(3000);
  expect(throttledReplicas(copyings(2000), 'sources')).toBe('*');
});

describe('before connecting', () => {
  const refusal = (args: string[]) => runTool(['reassign-partitions', ...NOWHERE, ...args]);

  test.each([
    ['--json', 'Give one of --generate, --execute'],
    ['--list --cancel', "can't be used together"],
    ['--list --throttle 1', "--throttle doesn't go with --list"],
    ['--list --bootstrap-controller host:1', 'is for KRaft controllers'],
    ['--execute', '--execute needs --reassignment-json-file'],
    ['--execute --throttle 50MB', 'must be a whole number'],
    ['--generate --broker-list 1', 'Give one of --topics-to-move-json-file, --all-topics'],
    ['--generate --all-topics', '--generate needs --broker-list'],
    ['--generate --all-topics --broker-list host:9092', 'It takes broker ids'],
    ['--generate --all-topics --broker-list 1,1', 'names a broker twice'],
  ])('%s is refused', async (args, problem) => {
    expect(await refusal(args.split(' '))).toMatchObject(failure(problem));
  });

  test.each([
    ['"replicas":[]', '"replicas" is empty'],
    ['"replicas":[1,1]', '"replicas" names a broker twice'],
    ['"replicas":["1"]', 'an item of "replicas" must be a whole number'],
    ['"replicas":[1,2],"log_dirs":["any"]', '"log_dirs" has 1 items and "replicas" has 2'],
  ])('a plan with %s is refused by its line', async (fields, problem) => {
    const plan = fileFlag(`{"partitions":[\n{"topic":"orders","partition":0,${fields}}]}`);
    expect(await refusal(['--execute', ...plan])).toMatchObject(failure(`input.json:2: ${problem}`));
  });

  test('a name that no topic can have is refused by its line, in either file', async () => {
    const refused = failure('input.json:1: " orders" is no topic name');
    expect(await refusal(['--verify', ...planFor(' orders', [1])])).toMatchObject(refused);
    expect(await refusal(['--generate', '--broker-list', '1', ...topicsFile(' orders')])).toMatchObject(refused);
  });

  test('a list of topics that is empty or has one twice, and too many brokers, are refused', async () => {
    const generate = (ids: string, ...topics: string[]) =>
      refusal(['--generate', '--broker-list', ids, ...topicsFile(...topics)]);
    expect(await generate('1')).toMatchObject(failure('"topics" is empty'));
    expect(await generate('1', 'orders', 'orders')).toMatchObject(failure('"orders" is listed twice'));
    expect(await generate([...Array(501).keys()].join(), 'orders')).toMatchObject(failure('limit is 500 brokers'));
  });
});
