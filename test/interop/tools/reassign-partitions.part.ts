import { existsSync } from 'node:fs';
import { expect, test } from 'vitest';
import type { ConfigResource } from '../../../src/client/api/admin-topics';
import { fileWith } from '../../cli/run-tool';
import { isInSync, partitionIn } from '../peers/broker-cluster';
import { partitionFolder } from '../peers/stored-log';
import { uniqueName, type Stage } from './stage';
import type { Part } from './suite';

const TOOL = 'reassign-partitions';
const BROKER_IDS = [1, 2, 3];
const ASSIGNMENT = [
  [1, 2],
  [2, 3],
  [3, 1],
];

const planFile = (content: string | object) => ['--reassignment-json-file', fileWith(content)];
const planFor = (topic: string, ...lists: number[][]) =>
  planFile({ version: 1, partitions: lists.map((replicas, partition) => ({ topic, partition, replicas })) });

/** What each of the two tools prints as it does a job on a topic of its own, with that topic's name taken out. */
async function transcriptsOf(
  stage: Stage,
  job: (topic: string, run: (...args: string[]) => Promise<string>, note: (fact: unknown) => void) => Promise<void>,
) {
  const transcripts: string[][] = [];
  for (const tool of [stage.kafkas, stage.ours]) {
    const topic = uniqueName('moved');
    const transcript: string[] = [];
    const run = async (...args: string[]) => {
      const output = await tool(TOOL, args);
      expect(output, args.join(' ')).toMatchObject({ exitCode: 0 });
      transcript.push(output.stdout);
      return output.stdout;
    };
    await job(topic, run, (fact) => transcript.push(JSON.stringify(fact)));
    await stage.admin.deleteTopics([topic]);
    transcripts.push(transcript.map((text) => text.replaceAll(topic, 'TOPIC')));
  }
  return transcripts;
}

async function fill({ client }: Stage, topic: string, batchCount: number) {
  await using producer = client.producer();
  const value = Buffer.alloc(500_000);
  await Promise.all(Array.from({ length: batchCount }, () => producer.send({ topic, partition: 0, value })));
}

/** Until every broker shows these replicas in sync, and they alone have the logs. */
async function untilOn({ cluster, admin }: Stage, topic: string, lists: readonly (readonly number[])[]) {
  await cluster.untilSeen(`${topic} is on ${lists.join(' ')}`, (view) =>
    lists.every((replicas, index) => {
      const partition = partitionIn(view, topic, index);
      return partition?.replicas.join() === replicas.join() && isInSync(partition);
    }),
  );
  const holdersOf = (index: number) =>
    BROKER_IDS.filter((id) => existsSync(partitionFolder(cluster.broker(id), topic, index)));
  await expect.poll(() => lists.map((_, index) => holdersOf(index))).toEqual(lists.map((list) => list.toSorted()));
  const reported = async () =>
    (await admin.describeLogDirs({ partitions: [topic] })).flatMap(({ replicas }) => replicas);
  await expect.poll(reported).toHaveLength(lists.flat().length);
}

/** The topic's and each broker's, once there are so many. */
async function untilThrottles({ admin, cluster }: Stage, topic: string, count: number) {
  const resources: ConfigResource[] = [{ type: 'topic', name: topic }];
  resources.push(...BROKER_IDS.map((id) => ({ type: 'broker' as const, id })));
  return cluster.until(`${count} throttles are set`, async () => {
    const throttles = (await admin.describeConfigs(resources)).flatMap(({ resource, configs }) =>
      Object.values(configs)
        .filter(({ name, source }) => source === resource.type && /throttled|alter\.log\.dirs/.test(name))
        .map(({ name, value }) => `${JSON.stringify(resource)} ${name}=${value}`),
    );
    return throttles.length === count && throttles.sort();
  });
}

export default ((stage) => {
  test("each tool's plan has the same form, and the other's carries it out", async () => {
    const { cluster, kafkas, ours, same } = stage();
    for (const [planner, mover] of [
      [kafkas, ours],
      [ours, kafkas],
    ]) {
      const topic = uniqueName('planned');
      await cluster.createTopic(topic, { assignment: ASSIGNMENT });
      await untilOn(stage(), topic, ASSIGNMENT);
      await fill(stage(), topic, 2);
      const topics = fileWith({ version: 1, topics: [{ topic }] });
      const generate = ['--generate', '--topics-to-move-json-file', topics, '--broker-list', '1,2'];
      await same(TOOL, generate, (text) => text.replace(/Proposed.*/s, (plan) => plan.replaceAll('[2,1]', '[1,2]')));

      const proposal = (await planner(TOOL, generate)).stdout.trim().split('\n').at(-1)!;
      const plan = planFile(proposal);
      expect(await mover(TOOL, ['--execute', ...plan, '--throttle', '50000000'])).toMatchObject({ exitCode: 0 });
      const lists = JSON.parse(proposal).partitions.map(({ replicas }: { replicas: number[] }) => replicas);
      expect(lists.flat().sort()).toEqual([1, 1, 1, 2, 2, 2]);
      await untilOn(stage(), topic, lists);
      const verdict = await same(TOOL, ['--verify', ...plan]);
      expect(verdict.match(/is completed/g)).toHaveLength(3);
      expect(verdict).toContain('Clearing broker-level throttles');
      await untilThrottles(stage(), topic, 0);
    }
  });

  test('a throttled move stays under way until it is cancelled, or its throttle is raised', async () => {
    const { cluster } = stage();
    const [kafkas, ours] = await transcriptsOf(stage(), async (topic, run, note) => {
      await cluster.createTopic(topic, { assignment: [[1, 2]] });
      await untilOn(stage(), topic, [[1, 2]]);
      await fill(stage(), topic, 20);
      const plan = planFor(topic, [1, 3]);
      const untilMoving = async () => {
        await cluster.untilSeen('it moves', (view) => partitionIn(view, topic)?.replicas.length === 3);
        await expect.poll(() => existsSync(partitionFolder(cluster.broker(3), topic))).toBe(true);
      };
      await run('--execute', ...plan, '--throttle', '1000', '--timeout', '5000');
      await untilMoving();
      note(await untilThrottles(stage(), topic, 8));
      expect(await run('--list')).toContain(`${topic}-0: replicas: 1,3,2. adding: 3. removing: 2.`);
      expect(await run('--verify', ...plan)).toContain('is still in progress');
      expect(await run('--cancel', ...plan, '--preserve-throttles')).toContain('Successfully cancelled');
      await untilOn(stage(), topic, [[1, 2]]);
      expect(await run('--verify', ...plan, '--preserve-throttles')).toContain('1,2 rather than 1,3');
      note(await untilThrottles(stage(), topic, 8));
      expect(await run('--cancel', ...plan)).toContain('Clearing');
      await untilThrottles(stage(), topic, 0);

      await run('--execute', ...plan, '--throttle', '1000', '--disallow-replication-factor-change');
      await untilMoving();
      await run('--execute', '--additional', ...plan, '--throttle', '500000000');
      await untilOn(stage(), topic, [[1, 3]]);
      note(await untilThrottles(stage(), topic, 8));
      await run('--verify', ...plan);
      await untilThrottles(stage(), topic, 0);
      await run('--list');
    });
    expect(ours).toEqual(kafkas);
  });

  test('a plan that names folders is verified alike, and one that changes the replication factor can be refused', async () => {
    const { cluster, kafkas, ours, same } = stage();
    const topic = uniqueName('placed');
    await cluster.createTopic(topic, { assignment: [[1, 2]] });
    await untilOn(stage(), topic, [[1, 2]]);
    const folders = [cluster.broker(1).dataFolder, '/elsewhere', cluster.broker(3).dataFolder];
    const plan = planFile({ partitions: [{ topic, partition: 0, replicas: [1, 2, 3], log_dirs: folders }] });
    expect(await same(TOOL, ['--verify', ...plan])).toMatch(/completed successfully.*not being moved.*not found/s);

    const wider = ['--execute', ...planFor(topic, [1, 2, 3])];
    for (const tool of [kafkas, ours]) {
      const { exitCode, stdout, stderr } = await tool(TOOL, [...wider, '--disallow-replication-factor-change']);
      expect([exitCode, stdout + stderr]).toEqual([1, expect.stringContaining('replication factor')]);
    }
    expect(await ours(TOOL, [...wider, '--wait'])).toMatchObject({ exitCode: 0, stderr: '' });
    await untilOn(stage(), topic, [[1, 2, 3]]);
  });
}) satisfies Part;
