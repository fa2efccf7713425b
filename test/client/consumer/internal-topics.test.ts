import { expect, test } from 'vitest';
import { Client } from '../../../src/entry/client';
import { startCluster } from '../../../src/testing/start-cluster';

test.each([
  [undefined, ['__own']],
  [false, ['__consumer_offsets', '__own', '__transaction_state']],
])(
  'with exclude.internal.topics %s, a pattern that fits every topic takes %j',
  async (excludeInternalTopics, topics) => {
    const settings = { 'offsets.topic.num.partitions': 1, 'transaction.state.log.num.partitions': 1 };
    await using cluster = await startCluster({ topics: ['__own'], settings });
    await Promise.all([cluster.coordinatorOf({ groupId: 'any' }), cluster.coordinatorOf({ transactionalId: 'any' })]);
    await using client = new Client({ bootstrapServers: cluster.bootstrapServers });
    const consumer = client.consumer({ topics: [/.*/], excludeInternalTopics });

    await consumer.ready();

    expect(
      consumer
        .assignment()
        .map(({ topic }) => topic)
        .sort(),
    ).toEqual(topics);
  },
);
