import { expect, test } from 'vitest';
import { fileWith } from '../../cli/run-tool';
import { isInSync } from '../peers/broker-cluster';
import { uniqueName } from './stage';
import type { Part } from './suite';

const TOOL = 'leader-election';
const PARTITIONS = [0, 1, 2, 3];

/** Kafka's tool lists partitions in the order of a hash set. */
const sorted = (text: string) => text.replace(/(?<=partitions ).*/g, (list) => list.split(', ').sort().join(', '));

export default ((stage) => {
  test('both tools elect in one partition, in those of a file, and in all', async () => {
    const { cluster, admin, kafkas, ours, same } = stage();
    const preferred = ['--election-type', 'preferred'];
    // Other topics then add nothing to the output.
    await cluster.untilWhole();
    await admin.electLeaders('preferred');
    const transcripts: string[][] = [];
    for (const tool of [kafkas, ours]) {
      const topic = uniqueName('led');
      const untilLedBy = (leaders: number[]) =>
        cluster.untilSeen(`${leaders.join()} lead`, (view) => {
          const partitions = view.partitions.filter((each) => each.topic === topic && each.replicas[0] === 2);
          return partitions.every(isInSync) && partitions.map(({ leader }) => leader).join() === leaders.join();
        });
      await cluster.createTopic(topic, { assignment: PARTITIONS.map(() => [1, 2]) });
      await admin.alterReassignments(PARTITIONS.map((partition) => ({ topic, partition, replicas: [2, 1] })));
      await untilLedBy([1, 1, 1, 1]);

      const file = fileWith({ partitions: [0, 1, 2].map((partition) => ({ topic, partition })) });
      const transcript: string[] = [];
      for (const [choice, leaders] of [
        [`--topic ${topic} --partition 0`.split(' '), [2, 1, 1, 1]],
        [
          ['--path-to-json-file', file],
          [2, 2, 2, 1],
        ],
        [['--all-topic-partitions'], [2, 2, 2, 2]],
      ] as const) {
        const { exitCode, stdout } = await tool(TOOL, [...preferred, ...choice]);
        expect([exitCode, stdout]).toEqual([0, expect.stringContaining('Successfully completed')]);
        await untilLedBy([...leaders]);
        transcript.push(sorted(stdout.replaceAll(topic, 'TOPIC')));
      }
      transcripts.push(transcript);
      await same(TOOL, [...preferred, '--all-topic-partitions']);
      await same(TOOL, ['--election-type', 'UNCLEAN', '--path-to-json-file', file], sorted);
      expect(await tool(TOOL, [...preferred, '--topic', topic, '--partition', '9'])).toMatchObject({ exitCode: 1 });
    }
    expect(transcripts[1]).toEqual(transcripts[0]);
  });
}) satisfies Part;
