import { expect, test } from 'vitest';
import { filledTopic, NEW_YEAR_MS } from '../../cli/tools/group-steps';
import { uniqueName } from './stage';
import type { Part } from './suite';

export default ((stage) => {
  test('both tools choose the same partitions, and find the same offsets at each time', async () => {
    const { client, admin, cluster, same } = stage();
    const topic = await filledTopic(client, uniqueName('offsets'), 12);
    await filledTopic(client, `${topic}-b`);
    await admin.deleteRecords([{ topic, partition: 0, beforeOffset: 3 }]);
    await cluster.untilWhole();
    const lines = async (...args: string[]) => (await same('get-offsets', args)).split('\n').slice(0, -1);

    expect(await lines('--topic', `${topic}.*`, '--exclude-internal-topics')).toHaveLength(14);
    expect(await lines('--topic', topic, '--partitions', '1,10,99')).toEqual([`${topic}:1:10`, `${topic}:10:0`]);
    expect(
      await lines('--topic-partitions', `${topic}:-2,${topic}:4,${topic}:6-8,${topic}:11-,${topic}-[b]`),
    ).toHaveLength(8);
    const times = { earliest: 3, '-1': 10, '-3': 9, 'earliest-local': 3, [NEW_YEAR_MS + 4 * 3_600_000 + 1]: 5 };
    for (const [time, offset] of Object.entries(times)) {
      expect(await lines('--topic-partitions', `${topic}:0-3`, '--time', time)).toContain(`${topic}:0:${offset}`);
    }
    for (const time of ['latest-tiered', '-6', String(Date.now())]) {
      expect(await lines('--topic-partitions', `${topic}:0`, '--time', time)).toEqual([]);
    }
  });
}) satisfies Part;
