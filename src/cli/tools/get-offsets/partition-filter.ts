import { quoted } from '../../../base/settings/quoted';
import type { TopicPartition } from '../../../client/api/common';
import { namePattern } from '../../shell/options';

/** A topic pattern, then perhaps a colon and `3`, `3-5`, `3-` or `-5`. */
const RULE = /^(?<topic>[^:]*)(?::\s*(?:(?<only>\d*)|(?<from>\d*)-(?<below>\d*)))?$/;

export interface FilterFlags {
  readonly topic?: string;
  readonly partitions?: string;
  readonly topicPartitions?: string;
}

type PartitionFilter = (partition: TopicPartition) => boolean;

export function partitionFilter({ topic, partitions, topicPartitions }: FilterFlags): PartitionFilter {
  if (topicPartitions !== undefined) {
    // An empty rule would match everything, which a comma at the end isn't meant to.
    const rules = topicPartitions
      .replace(/[,\s]+$/, '')
      .split(',')
      .map(ruleFilter);
    return (each) => rules.some((matches) => matches(each));
  }
  const pattern = namePattern('--topic', topic ?? '.*');
  const numbers = partitions ? partitionNumbers(partitions) : undefined;
  return (each) => pattern.test(each.topic) && (numbers?.has(each.partition) ?? true);
}

function ruleFilter(rule: string): PartitionFilter {
  const parts = RULE.exec(rule.trim())?.groups;
  if (parts === undefined) {
    throw new Error(`--topic-partitions ${quoted(rule)} must be like orders, orders:1, orders:0-3, orders:2- or :-4.`);
  }
  const pattern = namePattern('--topic-partitions', parts.topic || '.*');
  const from = Number(parts.only || parts.from || 0);
  const below = parts.only ? from + 1 : Number(parts.below || Infinity);
  return ({ topic, partition }) => partition >= from && partition < below && pattern.test(topic);
}

function partitionNumbers(list: string): Set<number> {
  const items = list.replace(/,$/, '').split(',');
  if (items.every((item) => /^\d+$/.test(item.trim()))) return new Set(items.map(Number));
  throw new Error(`--partitions ${quoted(list)} must be numbers, like 0,1,2. --topic-partitions takes ranges.`);
}
