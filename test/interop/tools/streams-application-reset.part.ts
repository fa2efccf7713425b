import { expect, test } from 'vitest';
import { filledTopic, joinGroup, offsetsIn } from '../../cli/tools/group-steps';
import { uniqueName } from './stage';
import type { Part } from './suite';

export default ((stage) => {
  test('each tool removes a stopped member, moves the same offsets and deletes the same topics', async () => {
    const { client, admin, kafkas, ours } = stage();
    const input = await filledTopic(client, uniqueName('input'));
    for (const run of [kafkas, ours]) {
      const id = uniqueName('app');
      const topics = ['sums-changelog', 'sums-repartition', 'output'].map((name) => ({ topic: `${id}-${name}` }));
      await admin.createTopics(topics);
      await admin.alterGroupOffsets(id, [...offsetsIn(input, [4, 7]), ...offsetsIn(`${id}-sums-repartition`, [0])]);
      await (
        await joinGroup(client, id, 2, [{ topics: [input], groupProtocol: 'classic', groupInstanceId: 'one' }])
      )();
      const args = ['--application-id', id, '--input-topics', input, '--shift-by', '-2', '--force'];
      const { exitCode, stdout, stderr } = await run('streams-application-reset', args);
      expect(exitCode, stderr).toBe(0);
      expect(stdout.match(/^Topic: .*$/gm)?.sort()).toEqual(
        [2, 5].map((offset, index) => `Topic: ${input} Partition: ${index} Offset: ${offset}`),
      );
      await expect.poll(() => admin.listGroupOffsets(id)).toMatchObject(offsetsIn(input, [2, 5]));
      const left = async () =>
        (await admin.listTopics()).map(({ topic }) => topic).filter((topic) => topic.startsWith(id));
      await expect.poll(left).toEqual([`${id}-output`]);
    }
  });
}) satisfies Part;
