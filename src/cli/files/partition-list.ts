import { quoted } from '../../base/settings/quoted';
import type { TopicPartition } from '../../client/api/common';
import { topicNameProblem } from '../../protocol/topic-name';
import { MAX_INT32 } from '../shell/options';
import { readJsonFile, type JsonValue } from './json-file';

/** Kafka's tools share this file format: `{"version":1,"partitions":[{"topic":"orders","partition":0,…}]}`. */
export function readPartitionList<More extends object>(
  path: string,
  readMore: (item: JsonValue) => More,
): (TopicPartition & More)[] {
  const list = readVersionedFile(path).field('partitions');
  const seen = new Set<string>();
  const partitions = list.items().map((item) => {
    const topic = topicOf(item);
    const partition = item.field('partition').wholeNumber(0, MAX_INT32);
    const name = `${topic}-${partition}`;
    if (seen.has(name)) throw item.error(`${name} is listed twice.`);
    seen.add(name);
    return { topic, partition, ...readMore(item) };
  });
  if (partitions.length === 0) throw list.error('"partitions" is empty.');
  return partitions;
}

export function topicOf(item: JsonValue): string {
  const field = item.field('topic');
  const problem = topicNameProblem(field.text());
  if (problem !== undefined) throw field.error(`${quoted(field.text())} is no topic name. ${problem}`);
  return field.text();
}

/** Its `version` is 1, or left out. */
export function readVersionedFile(path: string): JsonValue {
  const root = readJsonFile(path);
  const version = root.optionalField('version');
  if (version !== undefined && version.wholeNumber(0) !== 1) throw version.error('only "version": 1 is known.');
  return root;
}
