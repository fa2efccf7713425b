import { expect, vi } from 'vitest';
import type { Client, ConsumerOptions } from '../../../src/entry/client';

export const NEW_YEAR_MS = Date.parse('2026-01-01T00:00:00Z');
const HOUR_MS = 3_600_000;

/** Ten records in each of the first two partitions, one an hour from `firstMs` on. */
export async function filledTopic(client: Client, topic: string, partitionCount = 2, firstMs = NEW_YEAR_MS) {
  const [admin, producer] = [client.admin(), client.producer()];
  await admin.createTopics([{ topic, partitionCount, configs: { 'retention.ms': -1 } }]);
  const hours = Array.from({ length: 10 }, (_, hour) => firstMs + hour * HOUR_MS);
  await producer.sendBatch(
    hours.flatMap((timestamp) => [0, 1].map((partition) => ({ topic, partition, value: 'v', timestamp }))),
  );
  await Promise.all([admin.close(), producer.close()]);
  return topic;
}

/** `offsets` are by partition. */
export const offsetsIn = (topic: string, offsets: readonly number[]) =>
  offsets.map((offset, partition) => ({ topic, partition, offset }));

/** Members that commit nothing. It resolves once they own `partitionCount` partitions evenly, to what stops them. */
export async function joinGroup(
  client: Client,
  groupId: string,
  partitionCount: number,
  members: readonly Omit<ConsumerOptions<Buffer, Buffer>, 'key' | 'value'>[],
) {
  const admin = client.admin();
  const [consumers, runs] = [[], []];
  for (const [index, options] of members.entries()) {
    // Kafka has answered UNKNOWN_SERVER_ERROR when members of both protocols raced to found a group.
    if (index > 0 && options.groupProtocol !== members[index - 1].groupProtocol) await consumers[index - 1].ready();
    consumers.push(client.consumer({ groupId, enableAutoCommit: false, ...options }));
    runs.push(consumers[index].run(() => undefined));
  }
  const isSettled = async () => {
    const [group] = await admin.describeGroups([groupId]);
    const counts = group.members.map(({ assignment }) => assignment.length);
    const isEven = Math.max(...counts) - Math.min(...counts) <= 1;
    const total = counts.reduce((sum, count) => sum + count, 0);
    return group.state === 'Stable' && counts.length === members.length && isEven && total === partitionCount;
  };
  await vi.waitFor(async () => expect(await isSettled()).toBe(true), { timeout: 30_000, interval: 20 });
  await admin.close();
  return async () => void (await Promise.all([...consumers.map((consumer) => consumer.close()), ...runs]));
}
