import { outcomesOf } from '../../../client/admin/outcomes';
import type { TopicDescription } from '../../../client/api/admin-topics';
import type { ConsumerRecord } from '../../../client/api/common';
import { partitionOfKey } from '../../../client/producer/murmur2';
import { Refusal } from '../../server/refusal';
import { originOf } from '../origin';
import type { TimedCluster } from '../record-times';

/** Each topic's description, or why the console won't write to it. `source` is the topic that is being redriven. */
export async function targetsOf(
  { admin, times }: TimedCluster,
  topics: readonly string[],
  source?: string,
): Promise<Map<string, TopicDescription | Refusal>> {
  const names = [...new Set(topics)];
  if (names.length === 0) return new Map();
  const outcomes = await outcomesOf(admin.describeTopics(names, { timeoutMs: times.describeMs }));
  return new Map(
    outcomes.map((outcome): [string, TopicDescription | Refusal] => {
      if (outcome.ok) return [outcome.value.topic, refusalOf(outcome.value, source) ?? outcome.value];
      const { item: topic, error } = outcome;
      if (error.code === 'TOPIC_AUTHORIZATION_FAILED') {
        return [topic, new Refusal('FORBIDDEN', `The ACLs hide ${topic} from the console.`)];
      }
      if (error.code !== 'UNKNOWN_TOPIC_OR_PARTITION') throw error;
      return [topic, new Refusal('NOT_FOUND', `There is no topic ${topic}. Create it first.`)];
    }),
  );
}

export async function targetOf(cluster: TimedCluster, topic: string, source?: string): Promise<TopicDescription> {
  const target = (await targetsOf(cluster, [topic], source)).get(topic);
  if (target === undefined || target instanceof Refusal) throw target ?? new Error(`${topic} wasn't described.`);
  return target;
}

/**
 * A dead letter goes back to the partition that it came from, since its producer may have had a partitioner of its own.
 * Records without a key stay together, and so in order.
 */
export function partitionForCopy(record: ConsumerRecord, { topic, partitionCount }: TopicDescription): number {
  if (record.topic === topic) return record.partition;
  const origin = originOf(record);
  if (origin?.topic === topic && origin.partition !== undefined && origin.partition < partitionCount) {
    return origin.partition;
  }
  const { key, partition } = record;
  return key === null ? partition % partitionCount : partitionOfKey(key, key.length, partitionCount);
}

/** The producer would wait for a leader, and then be unable to say that nothing was stored. */
export function leaderlessRefusal({ topic, partitions }: TopicDescription, partition: number): Refusal | undefined {
  if (partitions[partition]?.leader !== null) return undefined;
  return new Refusal('CONFLICT', `Partition ${partition} of ${topic} has no leader, so it can't be written to now.`);
}

function refusalOf({ topic, isInternal }: TopicDescription, source: string | undefined): Refusal | undefined {
  if (isInternal) return new Refusal('FORBIDDEN', `Only the brokers write to ${topic}.`);
  return topic === source ? new Refusal('INVALID_REQUEST', `${topic} can't be redriven into itself.`) : undefined;
}
