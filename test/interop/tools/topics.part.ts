import { expect, test } from 'vitest';
import { uniqueName, type Stage } from './stage';
import type { Part } from './suite';

/** Java lists a topic's settings, and the topics, in the order of a hash map. */
const sorted = (stdout: string) =>
  stdout
    .replace(/(?<=Configs: ).*/g, (list) =>
      list
        .split(/,(?=[\w.]+=)/)
        .sort()
        .join(),
    )
    .split(/^(?=Topic: )/m)
    .sort()
    .join('');

const untilPartitionCount = ({ cluster }: Stage, name: string, count: number) =>
  cluster.untilSeen(`${name} has ${count} partitions`, ({ partitions }) => {
    return partitions.filter(({ topic, leader }) => topic === name && leader >= 0).length === count;
  });

export default ((stage) => {
  test('each tool creates, grows and deletes a topic, with the same output and result', async () => {
    const transcripts: string[][] = [];
    for (const tool of [stage().kafkas, stage().ours]) {
      const topic = uniqueName('life');
      const transcript: string[] = [];
      const step = async (line: string, partitionCount: number) => {
        const { exitCode, stdout } = await tool('topics', ['--topic', topic, ...line.split(' ')]);
        await untilPartitionCount(stage(), topic, partitionCount);
        // Kafka's tool prints its errors on stdout.
        transcript.push(`${line} -> ${exitCode} ${exitCode === 0 ? sorted(stdout) : ''}`);
      };
      await step(
        '--create --replica-assignment 1:2,2:3 --config cleanup.policy=compact,delete --config retention.ms=9',
        2,
      );
      await step('--create', 2);
      await step('--create --if-not-exists', 2);
      await step('--alter --partitions 3 --replica-assignment 1:2,2:3,3:1', 3);
      await step('--alter --partitions 2', 3);
      await step('--describe', 3);
      await step('--delete', 0);
      for (const action of ['--delete', '--describe', '--alter --partitions 5']) {
        await step(action, 0);
        await step(`${action} --if-exists`, 0);
      }
      await step('--create --partitions 4 --replication-factor 4', 0);
      await step('--create --partitions 4 --replication-factor 3', 4);
      transcripts.push(transcript.map((line) => line.replaceAll(topic, 'T').replace(/TopicId: \S+/, 'TopicId')));
    }
    expect(transcripts[1]).toEqual(transcripts[0]);
    expect(transcripts[1]![0]).toContain('-> 0 Created topic T.');
    expect(transcripts[1]![5]).toContain('\tTopic: T\tPartition: 2\tLeader: 3\tReplicas: 3,1\tIsr: 3,1\t');
  });

  test('both list and describe topics alike', async () => {
    const { admin, cluster, same } = stage();
    const prefix = uniqueName('shown');
    const [plain] = await admin.createTopics([
      { topic: `${prefix}-plain`, partitionCount: 12, replicationFactor: 3 },
      { topic: `${prefix}-tight`, partitionCount: 2, replicationFactor: 2, configs: { 'min.insync.replicas': 2 } },
      { topic: `${prefix}-short`, replicationFactor: 1, configs: { 'min.insync.replicas': 2 } },
    ]);
    await admin.alterGroupOffsets(prefix, [{ topic: `${prefix}-plain`, partition: 0, offset: 0 }]);
    await cluster.untilWhole();
    const ours = ['--topic', `${prefix}.*`];
    const partitionCount = async (...args: string[]) =>
      (await same('topics', ['--describe', ...args], sorted)).match(/\tPartition: /g)?.length ?? 0;

    expect(await same('topics', ['--list'])).toContain('__consumer_offsets\n');
    expect(await same('topics', ['--list', '--exclude-internal'])).not.toContain('__consumer_offsets');
    expect(await same('topics', ['--list', '--topic', `${prefix}-plain, ${prefix}-t.*`])).toMatch(/plain\n.*tight\n$/);
    expect(await same('topics', ['--list', '--topic', 'none'])).toBe('\n');
    expect(await partitionCount()).toBeGreaterThan(15);
    expect(await partitionCount(...ours, '--partition-size-limit-per-response', '100')).toBe(15);
    // By id, Java's tool asks in a way that doesn't tell the eligible leaders.
    const byId = await same('topics', ['--describe', '--topic-id', plain!.topicId!], (text) =>
      text.replaceAll('N/A', ''),
    );
    expect(byId.match(/\tPartition: /g)).toHaveLength(12);
    expect(await partitionCount(...ours, '--topics-with-overrides')).toBe(0);
    expect(await partitionCount(...ours, '--at-min-isr-partitions')).toBe(2);
    expect(await partitionCount(...ours, '--under-min-isr-partitions')).toBe(1);
    expect(await partitionCount(...ours, '--under-replicated-partitions', '--unavailable-partitions')).toBe(0);
  });
}) satisfies Part;
