import { expect, test } from 'vitest';
import { uniqueName } from './stage';
import type { Part } from './suite';

/** Kafka lists a folder's partitions in the order of a hash map. */
const sorted = (stdout: string) =>
  stdout.replace(/(?<="partitions":\[)[^\]]*/g, (list) => (list.match(/\{.*?\}/g) ?? []).sort().join());

export default ((stage) => {
  test('shows the same folders and sizes', async () => {
    const { cluster, client, same } = stage();
    const [topic, empty] = [uniqueName('sized'), uniqueName('empty')];
    await cluster.createTopic(topic, { partitions: 3 });
    await cluster.createTopic(empty, { assignment: [[2]] });
    await using producer = client.producer();
    await producer.sendBatch([0, 1, 2].map((partition) => ({ topic, partition, value: 'x'.repeat(partition) })));

    const all = await same('log-dirs', ['--describe', '--topic-list', `${topic},${empty}`], sorted);
    expect(all.match(/"size":\d+/g)?.sort()).toEqual(
      [0, 68, 68, 68, 69, 69, 69, 70, 70, 70].map((size) => `"size":${size}`),
    );
    expect(await same('log-dirs', ['--describe', '--broker-list', '3,2', '--topic-list', empty])).toContain(
      'brokers 2,3\n',
    );
  });
}) satisfies Part;
