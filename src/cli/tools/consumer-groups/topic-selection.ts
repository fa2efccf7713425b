import { quoted } from '../../../base/settings/quoted';
import type { PartitionSelection } from '../../../client/api/admin-topics';
import type { TopicPartition } from '../../../client/api/common';
import { comparePartitions } from '../../../client/partitions';
import { topicNameProblem } from '../../../protocol/topic-name';
import { MAX_INT32 } from '../../shell/options';

/** From values like `orders` and `orders:0,1`, which may overlap. It is sorted. */
export function topicSelection(values: readonly string[]): PartitionSelection {
  const numbersByTopic = new Map<string, number[] | 'all'>();
  for (const value of values) {
    const [, topic = '', list] = /^([^:]*)(?::(.*))?$/s.exec(value) ?? [];
    const problem = topicNameProblem(topic);
    if (problem !== undefined)
      throw new Error(`--topic ${quoted(value)}: ${problem}${topic.includes(',') ? ' Repeat --topic for each.' : ''}`);
    const numbers = list?.split(',').map((item) => partitionNumber(item, value));
    const earlier = numbersByTopic.get(topic) ?? [];
    numbersByTopic.set(topic, numbers === undefined || earlier === 'all' ? 'all' : [...earlier, ...numbers]);
  }
  return [...numbersByTopic]
    .sort(([left], [right]) => (left < right ? -1 : 1))
    .flatMap(([topic, numbers]): PartitionSelection =>
      numbers === 'all'
        ? [topic]
        : Array.from(new Set(numbers), (partition) => ({ topic, partition })).sort(comparePartitions),
    );
}

export function isSelected(selection: PartitionSelection, wanted: TopicPartition): boolean {
  return selection.some((each) =>
    typeof each === 'string' ? each === wanted.topic : comparePartitions(each, wanted) === 0,
  );
}

function partitionNumber(item: string, value: string): number {
  if (/^\d+$/.test(item.trim()) && Number(item) <= MAX_INT32) return Number(item);
  throw new Error(`--topic ${quoted(value)} must have partition numbers after its colon, like orders:0,1.`);
}
