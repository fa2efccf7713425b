import type { NamedPartitions } from '../../protocol/consumer-protocol';
import type { Outcome } from '../api/admin';
import type { PartitionSelection } from '../api/admin-topics';
import type { TopicPartition } from '../api/common';
import { checkPartition, checkTopic, invalidArgument } from '../arguments';
import { comparePartitions, nameOf } from '../partitions';
import { checkItems } from './admin-arguments';
import type { Call } from './call';
import { runErrand, type Refusal, type Reply } from './errand';
import { flatOutcomes } from './outcomes';
import { metadataAt, toAnyBroker, topicsByName, type TopicMetadata } from './routes';

export function checkSelection(caller: string, given: PartitionSelection): PartitionSelection {
  const selection = checkItems(
    caller,
    'partitions',
    given,
    (each) => (typeof each === 'string' ? checkTopic(caller, each) : checkPartition(caller, each)),
    (each) => (typeof each === 'string' ? each : `partition ${nameOf(each)}`),
  );
  const all = new Set(selection);
  for (const each of selection) {
    if (typeof each === 'string' || !all.has(each.topic)) continue;
    throw invalidArgument(caller, `partitions has both all of ${each.topic} and ${nameOf(each)}.`);
  }
  return selection;
}

export function partitionsIn(topic: string, { partitions }: TopicMetadata): TopicPartition[] {
  return partitions.map(({ partitionIndex }) => ({ topic, partition: partitionIndex })).sort(comparePartitions);
}

/** Puts each topic's partitions in its place. A topic that can't be found stays one item, which has failed. */
export async function select(call: Call, given: PartitionSelection): Promise<Outcome<TopicPartition>[]> {
  const selection = checkSelection(call.name, given);
  const topics = selection.filter((each) => typeof each === 'string').map((topic) => ({ topic }));
  const found = await runErrand(call, topics, {
    doing: 'find the partitions of',
    nameOf: ({ topic }) => topic,
    route: toAnyBroker,
    async ask(link, asked) {
      const names = asked.map(({ topic }) => topic);
      return Array.from(topicsByName(await metadataAt(link, names)), ([name, topic]) => ({
        name,
        errorCode: topic.errorCode,
        value: partitionsIn(name, topic),
      }));
    },
  });
  let index = 0;
  return selection.flatMap((each) =>
    typeof each === 'string' ? flatOutcomes(found.slice(index, ++index)) : { ok: true, value: each },
  );
}

/** The reply for one partition, whose value is the partition with these fields. */
export function partitionReply<Fields extends object>(
  topic: string,
  partition: number,
  { errorCode, errorMessage }: Refusal,
  fields: Fields,
): Reply<TopicPartition & Fields> {
  return { name: nameOf({ topic, partition }), errorCode, errorMessage, value: { topic, partition, ...fields } };
}

/** For an error that is the whole request's. */
export function refusedAll(
  partitions: readonly TopicPartition[],
  { errorCode, errorMessage }: Refusal,
): Reply<never>[] {
  return partitions.map((each) => ({ name: nameOf(each), errorCode, errorMessage }));
}

/** From the shape that most replies have. */
export function flatPartitions(topics: readonly NamedPartitions[]): TopicPartition[] {
  const all = topics.flatMap(({ topic, partitions }) => partitions.map((partition) => ({ topic, partition })));
  return all.sort(comparePartitions);
}

/** The protocol writes −1 for a number that isn't there. */
export function orNull(value: number): number | null {
  return value < 0 ? null : value;
}
