import type { TopicPartition } from '../../../client/api/common';
import type { Connection } from '../../connection/connect';
import { reportingFailures } from '../../shell/failures';
import type { Terminal } from '../../shell/terminal';

export interface Scope {
  readonly topic?: string;
  readonly partition?: number;
  readonly brokerId?: number;
}

/** A broker that is asked about a partition which it doesn't hold would be asked again until the timeout. */
export async function partitionsIn(
  { topic, partition, brokerId }: Scope,
  { admin, cluster }: Connection,
  terminal: Terminal,
): Promise<TopicPartition[]> {
  const liveIds = cluster.brokers.map(({ id }) => id);
  if (brokerId !== undefined && !liveIds.includes(brokerId)) {
    throw new Error(`--broker-id ${brokerId} is no live broker. Those are ${liveIds.join(', ')}.`);
  }
  const everyTopic = async (): Promise<string[]> =>
    (await admin.listTopics({ includeInternal: true })).map((each) => each.topic);
  const topics = await (topic === undefined
    ? reportingFailures(terminal, admin.describeTopics(await everyTopic()))
    : admin.describeTopics([topic]));
  const all = topics.flatMap(({ partitions }) => partitions);
  const isHeld = ({ replicas }: (typeof all)[number]): boolean => brokerId === undefined || replicas.includes(brokerId);
  if (partition === undefined)
    return all.filter(isHeld).map((each) => ({ topic: each.topic, partition: each.partition }));
  const named = all.find((each) => each.partition === partition);
  if (named === undefined) throw new Error(`${topic} has no partition ${partition}. Its last is ${all.length - 1}.`);
  if (isHeld(named)) return [{ topic: named.topic, partition }];
  throw new Error(
    `Broker ${brokerId} has no replica of ${topic}-${partition}. These have: ${named.replicas.join(', ')}.`,
  );
}
