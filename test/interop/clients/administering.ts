import { expect } from 'vitest';
import { ErrorCode } from '../../../src/protocol/error-codes';
import { makeBatch } from '../../support/batches';
import type { Client, ClientKind } from './client';
import { type ArgsOf, type Command, EARLIEST, LATEST, type ResultOf } from './commands';
import type { Scenario } from './scenario';
import { eventually, keysOf, numberedMessages } from './stage';

/** A change is acknowledged before every broker shows it. */
function expectSoon<C extends Command>(client: Client, command: C, args: ArgsOf<C>, expected: ResultOf<C>) {
  return eventually(async () => expect(await client.call(command, args)).toEqual(expected));
}

export function administeringScenarios(kind: ClientKind, scenario: Scenario): void {
  scenario('lists brokers, topics and partitions, and finds offsets by time', async ({ client, stage, topic }) => {
    await stage.createTopic(topic, 3);
    const now = Date.now();
    const records = [-3000, -2000, -1000].map((ageMs) => ({ value: 'v', timestamp: now + ageMs }));
    await stage.append(topic, makeBatch(records, { codec: 'gzip' }));

    const addresses = stage.cluster.brokers.map((broker) => broker.bootstrapServer);
    expect((await client.call('listBrokers', {})).sort()).toEqual(addresses.sort());
    expect(await client.call('listTopics', {})).toContain(topic);
    expect(await client.call('countPartitions', { topic })).toBe(3);
    expect(await client.call('offsetAt', { topic, timestamp: EARLIEST })).toBe(0);
    expect(await client.call('offsetAt', { topic, timestamp: LATEST })).toBe(3);
    expect(await client.call('offsetAt', { topic, timestamp: now - 2500 })).toBe(1);
  });

  if (!kind.hasAdmin) return;

  scenario('creates, grows, trims and deletes a topic', async ({ client, stage, topic }) => {
    await client.call('createTopic', { topic, partitions: 2, configs: {} });
    await expectSoon(client, 'countPartitions', { topic }, 2);
    await stage.awaitLeader(topic, 1);

    await client.call('growTopic', { topic, partitions: 5 });
    await expectSoon(client, 'countPartitions', { topic }, 5);
    await stage.awaitLeader(topic, 4);
    const shrinking = client.call('growTopic', { topic, partitions: 1 });
    await expect(shrinking).rejects.toMatchObject({ code: ErrorCode.INVALID_PARTITIONS });

    await client.call('produce', { topic, partition: 0, messages: numberedMessages('old', 5) });
    await client.call('deleteRecords', { topic, offset: 3 });
    expect(await client.call('offsetAt', { topic, timestamp: EARLIEST })).toBe(3);

    await client.call('deleteTopic', { topic });
    await eventually(async () => expect(await client.call('listTopics', {})).not.toContain(topic));
  });

  scenario('reads and changes configs, and the change takes effect', async ({ client, stage, topic }) => {
    await client.call('createTopic', { topic, partitions: 1, configs: { 'retention.ms': '3600000' } });
    await stage.awaitLeader(topic, 0);
    await expectSoon(client, 'getTopicConfig', { topic, name: 'retention.ms' }, '3600000');
    expect(await client.call('getTopicConfig', { topic, name: 'cleanup.policy' })).toBe('delete');
    expect(await client.call('getBrokerConfig', { name: 'num.partitions' })).toBe('1');

    const name = 'max.message.bytes';
    const nonsense = client.call('setTopicConfig', { topic, name, value: 'plenty' });
    await expect(nonsense).rejects.toMatchObject({ code: ErrorCode.INVALID_CONFIG });
    await client.call('setTopicConfig', { topic, name, value: '200' });
    await expectSoon(client, 'getTopicConfig', { topic, name }, '200');
    await stage.awaitConfig(topic, name, '200');

    const tooLarge = client.call('produce', {
      topic,
      partition: 0,
      messages: numberedMessages('big', 1),
      codec: 'none',
    });
    await expect(tooLarge).rejects.toMatchObject({ code: ErrorCode.MESSAGE_TOO_LARGE });
  });

  scenario('lists, describes, rewinds and deletes a group', async ({ client, stage, topic, group }) => {
    await stage.createTopic(topic, 2);
    const messages = numberedMessages('job', 5);
    await client.call('produce', { topic, partition: 0, messages });
    const consumer = await client.subscribe({ group, topic });
    await eventually(() => expect(consumer.keys).toEqual(keysOf(messages)));

    expect(await client.call('listGroups', {})).toContain(group);
    const { state, assignments } = await client.call('describeGroup', { group });
    expect([state, ...assignments.map((partitions) => partitions.sort())]).toEqual(['Stable', [0, 1]]);
    await expect(client.call('deleteGroup', { group })).rejects.toMatchObject({ code: ErrorCode.NON_EMPTY_GROUP });

    await consumer.close();
    await expectSoon(client, 'describeGroup', { group }, { state: 'Empty', assignments: [] });
    expect(await client.call('getGroupOffset', { group, topic })).toBe(5);
    await client.call('setGroupOffset', { group, topic, offset: 2 });
    const rewound = await client.subscribe({ group, topic });
    await eventually(() => expect(rewound.keys).toEqual(keysOf(messages.slice(2))));

    await rewound.close();
    await expectSoon(client, 'describeGroup', { group }, { state: 'Empty', assignments: [] });
    await client.call('deleteGroup', { group });
    expect(await client.call('listGroups', {})).not.toContain(group);
  });
}
